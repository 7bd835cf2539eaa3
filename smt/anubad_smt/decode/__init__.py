"""Decoding: the search for the best translation (Koehn 2010, chapter 6).

`decoder.py` runs the steps in order, and docs/decoding.md follows a sentence through them.
"""
