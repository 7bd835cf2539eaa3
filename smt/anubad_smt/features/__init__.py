"""The features of the log-linear model (Koehn 2010, section 5.3).

Start with `feature.py`, the interface. `standard.py` has the textbook's features, and
`feature_list.py` lists the others.
"""
