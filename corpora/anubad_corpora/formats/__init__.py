"""The files that sentence pairs come in. `anubad_corpora.formats.readers` chooses among them."""
