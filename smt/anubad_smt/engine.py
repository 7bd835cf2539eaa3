"""The phrase-based engine as its callers see it: token strings in, token strings out."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np

from anubad_corpora.terms import Term
from anubad_smt.analysis import Analysed, Analyser
from anubad_smt.decode.decoder import Decoded, Decoder
from anubad_smt.derivation import Derivation, describe
from anubad_smt.memory import Memory
from anubad_smt.phrases.table import unpad

Terms = Sequence[Sequence[Term]] | None  # for each sentence; they must not overlap
Result = TypeVar("Result")


class Entry(NamedTuple):
    """One translation in the phrase table."""

    target: str
    seen: float
    probabilities: list[float]  # p(source | target), lex(source | target), and the reverse
    reordering: list[float]  # monotone, swap, discontinuous; backward and then forward


@dataclass(frozen=True)
class PhraseEngine:
    decoder: Decoder
    analyser: Analyser
    memory: Memory
    threads: int

    def translate(
        self,
        documents: Sequence[Sequence[str]],
        previous: tuple[str, str] | None = None,
        terms: Terms = None,
    ) -> list[list[str]]:
        """`terms` counts sentences through all the documents. This engine uses no context."""
        sentences = list(chain.from_iterable(documents))
        translations = chain.from_iterable(self.decode(sentences, Decoded.texts, terms))
        return [[next(translations) for _ in document] for document in documents]

    def decode(
        self,
        sentences: Sequence[str],
        read: Callable[[Decoded], Result],
        terms: Terms = None,
        nbest: int = 1,
        distinct: bool = False,
    ) -> Iterator[Result]:
        """Yield what `read` makes of each run of sentences, in order."""
        sources = [analysed.source for analysed in self.analyse(sentences, terms)]
        return self.decoder.decode_all(sources, read, self.threads, nbest, distinct)

    def derive(
        self, sentences: Sequence[str], terms: Terms = None, nbest: int = 1
    ) -> list[list[Derivation]]:
        """Each sentence's best different translations, phrase by phrase."""
        analysed = self.analyse(sentences, terms)
        sources = [sentence.source for sentence in analysed]
        derivations: list[list[Derivation]] = []
        for decoded in self.decoder.decode_all(sources, lambda d: d, self.threads, nbest, True):
            count = len(decoded.derivations.first) - 1
            derivations += describe(decoded, analysed[len(derivations) : len(derivations) + count])
        return derivations

    def look_up(self, phrase: str) -> list[Entry]:
        entries = self.decoder.table.look_up(self.analyse([phrase])[0].source.words)
        targets = map(self.decoder.target_words.decode, unpad(entries["target"]).tolist())
        probabilities = np.exp(entries["scores"][:, :4]).tolist()
        columns = (
            entries["counts"][:, 2].tolist(),
            probabilities,
            np.exp(entries["reordering"]).tolist(),
        )
        return list(map(Entry, targets, *columns))

    def learning(self, pairs: Sequence[tuple[str, str]]) -> "PhraseEngine":
        """An engine that also knows the words and phrases of these (source, target) pairs."""
        sources = [" ".join(a.source.words) for a in self.analyse([pair[0] for pair in pairs])]
        return replace(self, memory=self.memory.adding(sources, [pair[1] for pair in pairs]))

    def analyse(self, sentences: Sequence[str], terms: Terms = None) -> list[Analysed]:
        scores = self.decoder.layout.table_scores
        analysed = self.analyser.analyse(sentences, terms, scores)
        if self.memory.phrases:
            for index, ((words, given), tokens) in enumerate(analysed):
                learned = self.memory.suggest(words, scores)
                source = analysed[index].source._replace(suggestions=[*given, *learned])
                analysed[index] = Analysed(source, tokens)
        return analysed
