"""Translating streams of lines, locally or on a cluster, and telling them from documents."""
