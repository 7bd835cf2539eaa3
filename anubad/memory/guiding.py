"""Making a close match safe for an engine to copy from.

A guide must not bring what the new sentence lacks. So a match that differs in a negation is
refused, and the translations of its other differences are marked as stale. A name that the match
copied into its translation is simply exchanged for the new one.
"""

import re
from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

from anubad.checks.checker import Checker
from anubad.checks.findings import Translated
from anubad.memory.repair import digits_of
from anubad.memory.words import QUOTES
from anubad_corpora.core.engine import Example
from anubad_corpora.text.polarity import Negators, Sign, fold

_VARIABLE = re.compile(r"[\d%{]")


def as_guides(
    checker: Checker, sentences: Sequence[str], matches: Sequence[Example]
) -> list[Example | None]:
    """Each tokenised sentence's match with its stale words, or None if it may not guide."""
    if not sentences:
        return []
    matches = _with_new_names(checker, sentences, matches)
    targets = [match.target for match in matches]
    (_, (tokens, was_supported)), (_, (_, is_supported)) = (
        checker.evidence(list(map(Translated, sources, targets)))
        for sources in ([match.source for match in matches], sentences)
    )
    has_lost = (was_supported & ~is_supported & tokens.tables.is_content[tokens.stem]).tolist()
    negators, guides = checker.polarity.source, list[Example | None]()
    for sentence, match, first in zip(sentences, matches, tokens.offsets.tolist(), strict=False):
        new, old = (set(map(fold, text.split(" "))) for text in (sentence, match.source))
        numbers = {digits_of(word) for word in new if word[:1].isdecimal()}
        stale = frozenset(
            at
            for at, word in enumerate(map(fold, match.target.split(" ")))
            if word not in new
            and not (_is_number(word) and digits_of(word) in numbers)
            and (has_lost[first + at] or _VARIABLE.search(word) or (word in old and word.isalpha()))
        )
        is_safe = _negations(negators, sentence) == _negations(negators, match.source)
        guides.append(match._replace(stale=stale) if is_safe else None)
    return guides


def _with_new_names(
    checker: Checker, sentences: Sequence[str], matches: Sequence[Example]
) -> list[Example]:
    """A capitalised word is a name if translations hold it about as often as sources do."""
    (source, _), (target, _) = checker.evidence(list(map(Translated, sentences, sentences)))
    is_kept = (2 * target.tables.counts[target.word] >= source.tables.counts[source.word]).tolist()
    renamed = []
    for sentence, match, first in zip(sentences, matches, source.offsets.tolist(), strict=False):
        new, old, translation = (text.split(" ") for text in (sentence, *match[:2]))
        for edit in Levenshtein.editops(new, old):
            tag, at, to = edit.tag, edit.src_pos, edit.dest_pos
            if tag == "replace" and {fold(new[at]), fold(old[to])} <= QUOTES:
                old[to] = new[at]  # the translation keeps its own style
            elif (
                tag == "replace"
                and is_kept[first + at]
                and all(word.isalpha() and word[0].isupper() for word in (new[at], old[to]))
                and translation.count(old[to]) == old.count(old[to]) == 1
            ):
                translation[translation.index(old[to])] = old[to] = new[at]
        renamed.append(match._replace(source=" ".join(old), target=" ".join(translation)))
    return renamed


def _is_number(word: str) -> bool:
    return word[:1].isdecimal() and word[-1].isdecimal()


def _negations(negators: Negators, sentence: str) -> list[Sign]:
    return sorted(filter(None, negators.signs(sentence)))
