"""Lexical support: whether the corpus vouches for each content word of a phrase pair."""
