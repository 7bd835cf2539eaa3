"""The keyed formats, and what they share: drafting values and plurals, and merging by key."""
