"""From a raw line to its translation: all that happens around an engine."""
