"""Word alignment (Koehn 2010, chapter 4)."""
