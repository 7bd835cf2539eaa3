"""Paired tags in a line, such as `<b>` and `</b>`, put around the translation of their words.

An engine sees each tag as a mask token that moves like any word, so the words between two tags
can leave them. In a document, `anubad.documents.markup` takes the tags out beforehand instead.
"""

import re
from collections.abc import Iterator, Sequence

from anubad.translation.prose.punctuation import best_run, copied
from anubad_corpora.core.engine import AlignedWord
from anubad_corpora.text.normalise import GLUE

TagPair = tuple[int, int]  # the positions of two mask tokens in the source

_TAG = re.compile(r"<(/?)([\w:-]+)[^<>]*(?<!/)>")


def pair_tags(tags: dict[int, str], tokens: Sequence[str]) -> list[TagPair]:
    """The tags, given by position, that open and close around something. Inner pairs are first."""
    pairs, waiting = [], dict[str, list[int]]()
    for at, text in tags.items():
        if tag := _TAG.fullmatch(text):
            is_open = waiting.setdefault(tag[2].lower(), [])
            if not tag[1]:
                is_open.append(at)
            elif is_open:
                pairs.append((is_open.pop(), at))
    return [(start, stop) for start, stop in pairs if set(tokens[start + 1 : stop]) - {GLUE}]


def placements(
    words: Sequence[AlignedWord], tokens: Sequence[str], pair: TagPair
) -> Iterator[list[AlignedWord]]:
    """The output with the pair in each place that it might take, best first.

    Tags keep their order, so the best may not be allowed. A pair that would then stay empty
    takes a word beside it.
    """
    masks = [tokens[at] for at in pair]
    rest, places = list[AlignedWord](), []
    for at, word in enumerate(words):
        around = {other.text.strip(GLUE) for other in words[max(at - 1, 0) : at + 2]}
        if word.text.strip(GLUE) in masks:
            places.append(len(rest))
        elif word.text != GLUE or around.isdisjoint(masks):  # that glue went with the tag
            rest.append(word)
    first, last = min(places, default=0), max(places, default=0)
    runs = [best_run(rest, range(pair[0] + 1, pair[1])), (first, last)]
    for start, stop in [*runs, (first, first + 1), (first - 1, first)]:
        if start >= 0 and any(any(map(str.isalnum, word.text)) for word in rest[start:stop]):
            opener, closer = copied(masks[0] + GLUE, pair[0]), copied(GLUE + masks[1], pair[1])
            yield [*rest[:start], opener, *rest[start:stop], closer, *rest[stop:]]
