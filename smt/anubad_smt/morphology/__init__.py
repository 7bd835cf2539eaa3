"""Morphology: splitting words into stems and suffixes, and variant forms of unknown words."""
