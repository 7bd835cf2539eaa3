"""Finding a corpus's train, dev and test sets among the user's files."""
