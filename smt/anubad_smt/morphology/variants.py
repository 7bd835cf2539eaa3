"""Small changes of spelling or ending that leave a word's translation as it was.

Two words that differ in a few letters and share their commonest translation are evidence for a
rule that rewrites those letters. The rules then lead from an unknown word to a known one.
For example, "colour" and "color" are evidence for dropping a "u" inside a word.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import permutations, takewhile
from operator import eq

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_smt.align.links import Links, link_ends
from anubad_smt.morphology.segmentation import LETTERS

RewriteRule = tuple[str, str]  # letters and their replacement; a final space is the end of the word

_SHORTEST_WORD = 5
_LONGEST_ENDING, _LONGEST_INSIDE = 3, 2
_LARGEST_GROUP = 12
_SHORTEST_SHARED, _SHARE_OF_LETTERS = 6, 0.7
_MOST_RULES, _FEWEST_EXAMPLES = 200, 3


def learn_rules(bitext: Bitext, links: Links) -> list[RewriteRule]:
    """The rewrite rules that an aligned corpus attests, best attested first."""
    groups = defaultdict(list)
    for source, target in _commonest_translations(bitext, links):
        word = bitext.source_words.words[source]
        if len(word) >= _SHORTEST_WORD and LETTERS.fullmatch(word):
            groups[target].append(word)
    rules = Counter(
        rule
        for words in groups.values()
        for pair in permutations(words[:_LARGEST_GROUP], 2)
        if (rule := _difference(*pair))
    )
    return [rule for rule, count in rules.most_common(_MOST_RULES) if count >= _FEWEST_EXAMPLES]


def variants(word: str, rules: Sequence[RewriteRule]) -> Iterator[str]:
    """What each rule makes of the word at each place where it applies."""
    if len(word) < _SHORTEST_WORD:
        return
    word += " "
    # Few rules apply to a word, and `in` rejects the rest faster than `find` does.
    for old, new in [rule for rule in rules if rule[0] in word]:
        at = word.find(old, 1)
        while at >= 0:
            yield (word[:at] + new + word[at + len(old) :])[:-1]
            at = word.find(old, at + 1)


def relatives(word: str, known: Sequence[str]) -> list[str]:
    """Of the sorted `known` words, those that start with most of the same letters as it."""
    at = bisect_left(known, word)
    near = [(_shared_start(word, other), other) for other in known[max(at - 3, 0) : at + 3]]
    return [
        other
        for shared, other in sorted(near, key=lambda pair: (-pair[0], len(pair[1])))
        if shared >= max(_SHORTEST_SHARED, _SHARE_OF_LETTERS * max(len(word), len(other)))
    ]


def _commonest_translations(bitext: Bitext, links: Links) -> Iterator[tuple[int, int]]:
    """Each linked source word, with the target word that it is most often linked to."""
    source_positions, target_positions = link_ends(bitext, links)
    source = bitext.source.values[source_positions].astype(np.int64)
    target = bitext.target.values[target_positions]
    pairs, counts = np.unique(source << 32 | target, return_counts=True)
    pairs = pairs[np.lexsort((-counts, pairs >> 32))]
    pairs = pairs[np.unique(pairs >> 32, return_index=True)[1]]
    return zip((pairs >> 32).tolist(), (pairs & 0xFFFFFFFF).tolist(), strict=True)


def _shared_start(word: str, other: str) -> int:
    return sum(takewhile(bool, map(eq, word, other)))


def _difference(word: str, other: str) -> RewriteRule | None:
    """The rule that turns `word` into `other`, if they differ in one short stretch."""
    start = _shared_start(word, other)
    end = _shared_start(word[start:][::-1], other[start:][::-1])
    if end and start + end == len(word):  # an insertion needs the letter before it as an anchor
        start -= 1
    old, new = word[start : len(word) - end], other[start : len(other) - end]
    longest = _LONGEST_INSIDE if end else _LONGEST_ENDING
    if start < 1 or start + end < _SHORTEST_WORD - 1 or max(len(old), len(new)) > longest:
        return None
    return (old, new) if end else (old + " ", new + " ")
