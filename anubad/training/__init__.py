"""Training a model from a corpus, and reporting on it."""
