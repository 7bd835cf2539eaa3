"""Phrase-based statistical machine translation (Koehn, Och and Marcu 2003), in numba."""
