"""Scoring translations and models (Koehn 2010, chapter 8)."""
