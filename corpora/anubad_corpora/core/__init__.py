"""What every package shares: errors, files, arrays of words and the engine interface."""
