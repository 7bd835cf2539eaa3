"""The files that sentence pairs come in. `anubad_corpora.pairs` chooses among them."""
