"""Translating streams of lines, locally or on a cluster."""
