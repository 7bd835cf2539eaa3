"""Negation in the source: which word carries it, and options that keep it."""
