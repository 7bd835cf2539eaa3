"""From raw text to tokens and back, for one language."""
