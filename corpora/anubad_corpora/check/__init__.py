"""Looking a corpus over before any time is spent on training."""
