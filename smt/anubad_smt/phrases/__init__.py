"""Phrase extraction and scoring (Koehn 2010, chapter 5).

`scoring.build_table` runs the steps: extract.py, counting.py, and then the scores of lexical.py,
reordering.py and count_features.py. table.py holds the result.
"""
