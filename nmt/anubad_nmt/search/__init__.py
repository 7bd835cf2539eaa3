"""Using a trained network: beam search, its constraints, and scoring."""
