"""A corpus from documents and their translations.

`pairing` finds which files go together, `reading` cuts each into sentences, and `aligning` hands
them to the sentence aligner.
"""
