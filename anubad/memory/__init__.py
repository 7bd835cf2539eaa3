"""The translation memory: the user's own translations, found again for the same or a similar text.

words.py       what a sentence is compared by
index.py       which sentences are similar
stored.py      the pairs of a model's corpus and corrections
vetting.py     which pairs look misaligned
guiding.py     which words of a close match an engine may copy
repair.py      changing a number, a bullet or a final mark
typography.py  keeping a match's apostrophes and spacing
search.py      `Memory`: the look-ups, built on all of these
"""
