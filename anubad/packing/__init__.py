"""A model as one small file, to send to others. docs/packing.md describes it."""
