"""Checks on a finished translation, for any engine: its marks, and its confidence."""
