"""Transliteration of names (Koehn 2010, section 10.1)."""
