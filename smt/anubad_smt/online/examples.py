"""Translation options from a translation memory's close match (Wang, Zong and Su 2013).

Where a sentence has the same words as its match, the aligned part of the match's translation is
offered as one long phrase. It competes with the table's phrases, with a bonus that grows with the
similarity, so the decoder translates the difference and may still mend the words beside it.
"""

from collections.abc import Iterator, Sequence

from rapidfuzz.distance import LCSseq

from anubad_corpora.core.derivation import Derivation, Phrase
from anubad_corpora.core.engine import AlignedPair, Example
from anubad_smt.decode.options import ExtraOption
from anubad_smt.online.index import unpack
from anubad_smt.phrases.count_features import default_scores
from anubad_smt.phrases.table import DIRECT_PHRASE, INVERSE_PHRASE
from anubad_smt.unknown.source import Preprocessed

MEMORY = "memory"

# Chosen on the dev set of medical English-French.
_BONUS = 5.0  # to both log probabilities, for each pair of words, at a similarity of 1
_NO_BONUS_AT = 0.6  # this similarity; from there it grows as the square
_SLACK = 2  # words by which an option may be shorter than the longest one around it
_SHORTEST = 2  # source words
_LONGEST_FUNCTION_WORD = 3  # characters

_Spans = tuple[int, int, int, int]  # a start and a stop in the match's source, then in its target


def with_example(
    sentence: Preprocessed, example: Example, aligned: AlignedPair, columns: int
) -> Preprocessed:
    """The sentence with options from its match, each with `columns` table scores."""
    if not aligned.source:
        return sentence
    source = sentence.source
    words: list[str | None] = list(source.words)
    for option in source.extra_options:
        if option.is_forced:
            words[option.start : option.stop] = [None] * (option.stop - option.start)
    old, (targets_of, sources_of, target) = aligned.source.split(" "), unpack(aligned)
    blocks = LCSseq.opcodes(words, old).as_matching_blocks()
    shared = {at for block in blocks for at in range(block.b, block.b + block.size)}
    stale = set(example.stale)
    for at, word in enumerate(old):
        if at not in shared:
            stale.update(targets_of[at])
            if not targets_of[at] and len(word) > _LONGEST_FUNCTION_WORD:
                # Its translation may be any word that has no link.
                stale.update(place for place, links in enumerate(sources_of) if not links)
    bonus = _BONUS * (max(0, example.similarity - _NO_BONUS_AT) / (1 - _NO_BONUS_AT)) ** 2
    options = list(source.extra_options)
    for block in blocks:
        begin, end = block.b, block.b + block.size
        # A word with no link that stands beside a difference may be its ending, or its article.
        while begin < end and (block.a or begin) and not targets_of[begin]:
            begin += 1
        while begin < end < len(old) and not targets_of[end - 1]:
            end -= 1
        spans = list(_phrase_pairs(begin, end, targets_of, sources_of, stale))
        for start, stop, first, last in _longest(spans):
            scores = default_scores(columns, target[first:last])
            scores[DIRECT_PHRASE] = scores[INVERSE_PHRASE] = (
                bonus * (stop - start + last - first) / 2
            )
            place = start + block.a - block.b, stop + block.a - block.b
            links = [(at - start, to - first) for at in range(start, stop) for to in targets_of[at]]
            options.append(ExtraOption(*place, target[first:last], scores, MEMORY, links=links))
    return sentence._replace(source=source._replace(extra_options=options))


def with_links(derivation: Derivation, sentence: Preprocessed) -> Derivation:
    """The derivation with word links in its phrases from the match, which the search leaves out."""

    def linked(phrase: Phrase) -> Phrase:
        for one in sentence.source.extra_options if phrase.origin == MEMORY else ():
            if one.links and (one.stop, " ".join(one.target)) == (phrase.span[1], phrase.target):
                links = {(sentence.tokens[one.start + at], to) for at, to in one.links}
                return phrase._replace(links=sorted(links))
        return phrase

    return derivation._replace(phrases=list(map(linked, derivation.phrases)))


def _phrase_pairs(
    begin: int,
    end: int,
    targets_of: Sequence[Sequence[int]],
    sources_of: Sequence[Sequence[int]],
    stale: set[int],
) -> Iterator[_Spans]:
    """Those within a source span that agree with the links and hold no stale word."""

    def is_free(at: int) -> bool:
        return 0 <= at < len(sources_of) and not sources_of[at] and at not in stale

    for start in range(begin, end):
        first = last = -1
        lowest, highest = start, start  # of the source words that the target span is linked to
        for stop in range(start + 1, end + 1):
            if links := targets_of[stop - 1]:
                if first < 0:
                    first = last = links[0]
                added = [*range(min(links), first), *range(last, max(links) + 1)]
                first, last = min(first, *links), max(last, max(links) + 1)
                linked = [word for at in added for word in sources_of[at]]
                lowest, highest = min([lowest, *linked]), max([highest, *linked])
                if lowest < start or not stale.isdisjoint(added):
                    break
            if first >= 0 and highest < stop and stop - start >= _SHORTEST:
                left, right = first, last
                while is_free(left - 1):
                    left -= 1
                while is_free(right):
                    right += 1
                yield from sorted(
                    {(start, stop, a, b) for a in (first, left) for b in (last, right)}
                )


def _longest(spans: list[_Spans]) -> Iterator[_Spans]:
    """Those that no much longer one contains. The table has the short ones already."""
    outermost: list[tuple[int, int]] = []
    for span in sorted(spans, key=lambda span: span[0] - span[1]):
        start, stop, *_ = span
        around = [b - a for a, b in outermost if a <= start and stop <= b]
        if not around:
            outermost.append((start, stop))
        if max(around, default=0) <= stop - start + _SLACK:
            yield span
