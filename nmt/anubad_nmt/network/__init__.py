"""The Transformer, its loss and its files."""
