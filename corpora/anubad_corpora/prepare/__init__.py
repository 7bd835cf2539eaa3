"""The first stage of training: tokenise, clean and split a corpus."""
