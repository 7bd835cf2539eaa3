"""Phrase extraction and scoring (Koehn 2010, chapter 5)."""
