"""Phrase extraction and scoring (Koehn 2010, chapter 5).

`building.build_table` runs the steps: extract.py into buckets.py, counting.py, scoring.py with the
scores of lexical.py, reordering.py and count_features.py, and pruning.py. The result is table.py.
"""
