"""Decoding: the search for the best translation (Koehn 2010, chapter 6)."""
