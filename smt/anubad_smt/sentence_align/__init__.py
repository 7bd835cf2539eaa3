"""Sentence alignment: which sentences of a document and its translation go together.

An alignment is a sequence of beads (Brown, Lai and Mercer 1991): a few sentences of each side that
translate each other, or one sentence that the other side lacks. `lengths` and `lexicon` score a
bead, `lattice` finds the best sequence within a `band`, and `aligner` alternates between searching
and learning those models from the documents themselves (Moore 2002).
"""
