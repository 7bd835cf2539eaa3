"""Word forms: case, suffixes, and guesses at the words that the phrase table lacks."""
