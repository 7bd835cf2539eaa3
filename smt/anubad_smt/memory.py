"""Phrases learned from corrections, usable at once beside the trained table.

A corrected pair is aligned with the model's own aligner, and its phrase pairs are extracted as in
training. They are few, so they live in a dictionary and reach the decoder as suggestions.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from anubad_corpora.bitext import encode_bitext
from anubad_corpora.cleaning import MAX_TOKENS
from anubad_smt.align.aligner import AlignerSettings, align, load_aligner
from anubad_smt.decode.candidates import Suggestion
from anubad_smt.phrases.extract import extract_instances, index_links

LEARNED = "learned"
Words = tuple[str, ...]

_LONGEST = 5
_LINKING = AlignerSettings(threshold=0.3)
_LINKED_WORD, _UNLINKED_WORD = -0.7, -4.0  # stand-ins for a word's log lexical weight
_load_aligner = lru_cache(maxsize=4)(load_aligner)


@dataclass(frozen=True)
class Memory:
    aligner: Path | None = None  # without one, as in an imported model, nothing is learned
    # source -> (target, its unlinked source words, its unlinked target words) -> count
    phrases: dict[Words, Counter[tuple[Words, int, int]]] = field(default_factory=dict)

    def adding(self, sources: Sequence[str], targets: Sequence[str]) -> "Memory":
        """A memory that also holds these pairs. This one stays as it is, for its readers."""
        pairs = [
            pair
            for pair in zip(sources, targets, strict=True)
            if all(side and side.count(" ") < 2 * MAX_TOKENS for side in pair)
        ]
        if self.aligner is None or not pairs:
            return self
        bitext = encode_bitext(*zip(*pairs, strict=True))
        alignment = index_links(bitext, align(_load_aligner(self.aligner), bitext, _LINKING))
        source = [bitext.source_words.words[word] for word in bitext.source.values]
        target = [bitext.target_words.words[word] for word in bitext.target.values]
        source_links, target_links = (links.lengths.tolist() for links in alignment[:2])
        added: dict[Words, Counter[tuple[Words, int, int]]] = {}
        for at, to, length, size, *_ in extract_instances(alignment, _LONGEST, 1).tolist():
            phrase = tuple(source[at : at + length])
            if phrase not in added:
                added[phrase] = Counter(self.phrases.get(phrase))
            unlinked = (
                source_links[at : at + length].count(0),
                target_links[to : to + size].count(0),
            )
            added[phrase][tuple(target[to : to + size]), *unlinked] += 1
        return replace(self, phrases=self.phrases | added)

    def suggest(self, words: Sequence[str], table_scores: int) -> list[Suggestion]:
        suggestions = []
        for start in range(len(words)):
            for stop in range(start + 1, min(start + _LONGEST, len(words)) + 1):
                if seen := self.phrases.get(tuple(words[start:stop])):
                    total = seen.total()
                    for (target, loose_source, loose_target), count in seen.most_common(5):
                        share = math.log(count / (total + 1))
                        inverse = _lexical(stop - start, loose_source)
                        scores = [share, inverse, share, _lexical(len(target), loose_target)]
                        scores += [0.0] * (table_scores - len(scores))
                        suggestions.append(Suggestion(start, stop, target, scores, LEARNED))
        return suggestions


def _lexical(words: int, unlinked: int) -> float:
    return (words - unlinked) * _LINKED_WORD + unlinked * _UNLINKED_WORD
