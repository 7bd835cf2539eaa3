"""Translation options for words that the phrase table lacks."""
