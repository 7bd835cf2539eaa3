"""N-gram language models (Koehn 2010, chapter 7)."""
