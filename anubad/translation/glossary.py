"""Terms that must always be translated one way."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from anubad_corpora.core.engine import Term
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.text.languages import Pair
from anubad_corpora.text.normalise import GLUE
from anubad_corpora.text.processor import TextProcessor

GlossarySource = str | os.PathLike[str] | Mapping[str, str]


def read_glossary(glossary: GlossarySource, pair: Pair) -> dict[str, str]:
    """Terms from a mapping or any file of pairs. A term may not have two translations."""
    if isinstance(glossary, Mapping):
        name, entries = "the glossary", list(glossary.items())
    else:
        from anubad_corpora.formats.readers import read_pairs

        name = os.fspath(glossary)
        entries = [(entry.source, entry.target) for entry in read_pairs(Path(name), pair)]
        if not entries:
            raise AnubadError(f"the glossary {name} has no term with a translation")
    terms: dict[str, str] = {}
    for entry in entries:
        source, target = (" ".join(side.split()) for side in entry)
        if not source or not target:
            raise AnubadError(f"{name} has a term with an empty side: '{source or target}'")
        if terms.setdefault(source, target) != target:
            raise AnubadError(
                f"{name} translates '{source}' as both '{terms[source]}' and '{target}'; keep one"
            )
    return terms


class Glossary:
    """Finds terms in a sentence: whole tokens, longest first. Small letters match capitals too."""

    def __init__(self, terms: Iterable[tuple[str, str]], processor: TextProcessor) -> None:
        self._entries: dict[tuple[str, ...], list[tuple[list[str], str]]] = {}
        self._longest: dict[str, int] = {}
        for source, target in terms:
            if words := _bare(processor.encode(source).split(" ")):
                key = tuple(word.lower() for word in words)
                self._entries.setdefault(key, []).append((words, target))
                self._longest[key[0]] = max(len(key), self._longest.get(key[0], 0))

    def __bool__(self) -> bool:
        return bool(self._entries)

    def find(self, tokens: Sequence[str]) -> Iterator[Term]:
        """The terms in a sentence, each with its target as the user spelled it."""
        words = _bare(tokens)
        keys, start = [word.lower() for word in words], 0
        while start < len(words):
            longest = min(self._longest.get(keys[start], 0), len(words) - start)
            for stop in range(start + longest, start, -1):
                entries = self._entries.get(tuple(keys[start:stop]))
                if entries and (target := _choose(entries, words[start:stop])):
                    yield Term(start, stop, target)
                    start = stop - 1
                    break
            start += 1


def _bare(tokens: Iterable[str]) -> list[str]:
    return [token.strip(GLUE) or token for token in tokens if token]


def _choose(entries: list[tuple[list[str], str]], words: list[str]) -> str | None:
    """The entry spelled as in the text, or else any that is no acronym: `US` is not `us`."""
    exact = (target for term, target in entries if term == words)
    loose = (target for term, target in entries if not (len(term) == 1 and term[0].isupper()))
    return next(exact, None) or next(loose, None)
