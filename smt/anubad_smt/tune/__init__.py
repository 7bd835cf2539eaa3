"""Tuning the feature weights on a dev set (Koehn 2010, chapter 9)."""
