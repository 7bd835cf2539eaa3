"""Merging by key: the existing output stays as it is, and gains the members that it lacks.

These formats cannot mark a text as a draft, so every text that is there counts as a person's.
"""

from collections import defaultdict
from collections.abc import Iterator

from anubad.offsets import Edit, Rewrite
from anubad_corpora.formats.keyed.resource import Key, Resource, Span, space_before


def filled_members(existing: Resource, source: Resource) -> set[Key]:
    """The members to keep: all but the empty ones, or none if the file only copies the source."""
    texts = {(value.key, value.text) for value in existing.values() if value.text.strip()}
    if texts and texts <= {(value.key, value.text) for value in source.values()}:
        return set()
    blank = {prefix for value in existing.values() for prefix in _prefixes(value.key)}
    blank -= {prefix for key, _ in texts for prefix in _prefixes(key)}
    groups = {key[:-1] for key in existing.members}
    return existing.members.keys() - blank - groups


def is_kept(key: Key, filled: set[Key]) -> bool:
    """Whether the value with this key is in one of the members that stay."""
    return not filled.isdisjoint(_prefixes(key))


def merged(existing: Resource, draft: Resource, filled: set[Key]) -> str:
    """The existing text, with the draft's members in place of those that are empty or missing."""
    if not existing.members:
        return draft.text
    with_text = {prefix for value in draft.values() for prefix in _prefixes(value.key)}
    # For each group, the member after which the next new one goes. None is before the first.
    previous: dict[Key, Key | None] = {key[:-1]: None for key in existing.members}
    first = {key[:-1]: key for key in reversed(existing.members)}
    edits: dict[Span, str] = defaultdict(str)  # several members may be added at one place
    for key, (start, stop) in draft.members.items():
        group, new = key[:-1], draft.text[start:stop]
        if key in existing.members:
            previous[group] = key
            if key in with_text and key not in filled and key not in first:
                edits[existing.members[key]] = new
        elif key in with_text and group in first:
            start, stop = existing.members[previous[group] or first[group]]
            between = existing.separator + space_before(existing.text, start)
            if previous[group] is None:
                edits[start, start] += new + between
            else:
                edits[stop, stop] += between + new
    return Rewrite(existing.text, (Edit(*span, new) for span, new in edits.items())).text


def _prefixes(key: Key) -> Iterator[Key]:
    return (key[:length] for length in range(1, len(key) + 1))
