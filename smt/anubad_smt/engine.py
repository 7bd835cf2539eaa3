"""The phrase-based engine as its callers see it: token strings in, token strings out."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple, Self, TypeVar

import numpy as np

from anubad_corpora.core.engine import AlignedPair, Hypothesis, Request, Terms
from anubad_smt.decode.decoder import Decoded, Decoder, plan_runs
from anubad_smt.decode.derivation import as_hypothesis, describe
from anubad_smt.decode.options import Source
from anubad_smt.kernels.parallel import Shard, in_order
from anubad_smt.online.phrase_table import DynamicTable
from anubad_smt.phrases.table import unpad
from anubad_smt.unknown.source import Preprocessed, SourcePreprocessor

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
    analyser: SourcePreprocessor
    memory: DynamicTable
    threads: int

    forces_numbers = False

    def translate(self, request: Request) -> list[list[Hypothesis]]:
        """Each sentence's best different translations. This engine reads no context."""
        sentences, terms = request.sentences, request.terms
        if request.nbest == 1 and not request.with_links:
            texts = self.decode(sentences, lambda decoded, _: decoded.texts(), terms)
            return [[Hypothesis(text)] for text in chain.from_iterable(texts)]
        runs = self.decode(sentences, describe, terms, request.nbest, distinct=True)
        return [list(map(as_hypothesis, derivations)) for derivations in chain.from_iterable(runs)]

    @property
    def phrase_engine(self) -> Self:
        """Itself. An engine that is built on a phrase table names the inner engine here."""
        return self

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

    def align(self, pairs: Sequence[tuple[str, str]]) -> list[AlignedPair] | None:
        """Word-align corrected (source, target) pairs, with each source as the decoder sees it."""
        sources = [" ".join(a.source.words) for a in self.analyse([pair[0] for pair in pairs])]
        return self.memory.align(sources, [pair[1] for pair in pairs])

    def adapted(self, pairs: Sequence[AlignedPair]) -> Self:
        """An engine that also knows the words and phrases of these pairs."""
        return replace(self, memory=replace(self.memory, lessons=pairs, table=self.decoder.table))

    def analyse(self, sentences: Sequence[str], terms: Terms = None) -> list[Preprocessed]:
        analysed = self.analyser.analyse(sentences, terms)
        return list(map(self._remind, analysed)) if self.memory.phrases else analysed

    def _remind(self, sentence: Preprocessed) -> Preprocessed:
        """Add the learned phrases. A word that was learned is no longer guessed at."""
        words, given = sentence.source
        learned = self.memory.suggest(words, self.decoder.table.score_count)
        spans = {(own.start, own.stop) for own in learned}
        kept = [own for own in given if own.is_forced or (own.start, own.stop) not in spans]
        return Preprocessed(Source(words, kept + learned), sentence.tokens)

    def decode(
        self,
        sentences: Sequence[str],
        read: Callable[[Decoded, list[Preprocessed]], Result],
        terms: Terms = None,
        nbest: int = 1,
        distinct: bool = False,
    ) -> Iterator[Result]:
        """Decode the sentences in runs, and yield what `read` makes of each run, in order.

        A run is analysed on its own thread, so Python's share overlaps with the search.

        Threads take turns at that. If they shared the GIL they would all finish it together, and
        no search would be running meanwhile.
        """
        turn = threading.Lock()

        def work(run: Shard) -> Result:
            with turn:
                analysed = self.analyse(sentences[slice(*run)], terms and terms[slice(*run)])
            sources = [sentence.source for sentence in analysed]
            return read(self.decoder.decode(sources, nbest, distinct), analysed)

        runs = plan_runs([sentence.count(" ") + 1 for sentence in sentences], self.threads, nbest)
        return in_order(work, runs, max(1, min(self.threads, len(runs))))
