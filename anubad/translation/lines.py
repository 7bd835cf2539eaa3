"""Translating lines with one model. `Pivot` chains several of these.

mask and tokenise -> decode -> enforce the constraints -> check -> detokenise and restore
   (source.py)      (Engine)      (constraints.py)     (checking.py)      (source.py)
"""

import threading
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice
from typing import NamedTuple

import regex

from anubad.checks.checker import Checker
from anubad.checks.findings import Translated, Verdict
from anubad.engines import recipe_for
from anubad.model.manifest import Model
from anubad.tracing import Assessment, Mark, Trace
from anubad.translation import digits
from anubad.translation.adaptation import Adapter, taught_by
from anubad.translation.checking import as_translated, keep_polarity
from anubad.translation.constraints import ConstrainedDecoder
from anubad.translation.corrections import Correction, Corrections
from anubad.translation.glossary import Glossary
from anubad.translation.prose.concordance import Concordance
from anubad.translation.prose.reader import ProseReader
from anubad.translation.source import Preprocessor, SourceLine
from anubad.translation.traces import trace_line
from anubad_corpora.core.engine import Adaptable, Engine, Hypothesis, Previous, Request
from anubad_corpora.text.polarity import fold

Line = tuple[str, Hashable]  # text, and the id of its document
Batches = Iterable[Sequence[Line]]

_WORD = regex.compile(r"\w+(?:['’]\w+)*")


class _Decoded(NamedTuple):
    """A line, and the hypotheses for each of its sentences."""

    line: SourceLine
    lists: list[list[Hypothesis]]


@dataclass
class _Learned:
    """The corrections in force, by their key, and the engine that has been adapted to them."""

    corrections: Mapping[str, Correction]
    engine: Engine

    @cached_property
    def words(self) -> set[str]:
        """Those of both sides of the corrections, folded."""
        return set(_WORD.findall(fold(" ".join(map(" ".join, self.corrections.values())))))


class LineTranslator:
    """One model, with its corrections and a glossary. Threads may share it."""

    def __init__(
        self,
        model: Model,
        threads: int,
        glossary: Mapping[str, str],
        native_digits: bool,
        corrections: Corrections | None,
    ) -> None:
        self.model = model
        with model.loading():
            self.source, self.target = model.corpus.processors()
            recipe = recipe_for(model.engine)
            self._trained = recipe.load(model, threads)
            self.checker = Checker(model, recipe.is_pretrained)
        plain = None if self.target.tokenized else digits.ASCII
        numerals = digits.native_digits(model.pair.target) if native_digits else plain
        terms = Glossary(glossary.items(), self.source)
        concordance = Concordance(model.corpus.training_paths())
        reader = ProseReader(self.source, self.target.language, concordance)
        self.preprocessor = Preprocessor(self.source, self.target, terms, numerals, reader)
        self._corrections = corrections
        self._adapter = None
        if corrections and isinstance(self._trained, Adaptable):
            self._adapter = Adapter(self._trained, model, self.preprocessor, corrections)
        self._learned = _Learned({}, self._trained)
        self._lock = threading.Lock()

    def adapt(self) -> Engine:
        """Catch up with the corrections on file, and return the engine that knows them."""
        return self._refresh().engine

    def read(self, lines: Iterable[str]) -> list[SourceLine]:
        """The lines as tokenised sentences, with their constraints and saved corrections."""
        known = self._refresh().corrections
        corrected = self._corrections.finder(known) if self._corrections and known else None
        is_taught = taught_by(known.values()) if known and self._adapter else None
        return [self.preprocessor.read(line, corrected, is_taught) for line in lines]

    def translate(self, batches: Batches) -> Iterator[list[str]]:
        """The translations of each batch's lines."""
        for batch in self._decode(batches):
            yield list(map(self._text, batch))

    def assess(self, batches: Batches) -> Iterator[list[Assessment]]:
        """The translations of each batch's lines, with their confidences and marks."""
        for batch in self._decode(batches):
            yield list(map(_assessment, map(self._text, batch), self._check(batch)))

    def translate_with_tokens(self, lines: Sequence[Line]) -> list[tuple[str, list[Translated]]]:
        """Each line's translation, and its sentences as the checks read them."""
        (batch,) = self._decode([lines])
        return [(self._text(decoded), _translated(decoded)) for decoded in batch]

    def score(self, batches: Batches) -> Iterator[list[tuple[float, str]]]:
        """Each line's translation, after the sum of its sentences' phrase-based scores."""
        for batch in self._decode(batches, with_links=True):
            yield [(_total_score(decoded), self._text(decoded)) for decoded in batch]

    def trace(self, batches: Batches, alternatives: int) -> Iterator[list[Trace]]:
        """The traces of each batch's lines."""
        for batch in self._decode(batches, 1 + alternatives, with_links=True):
            checked = zip(batch, self._check(batch), strict=True)
            yield [trace_line(self.preprocessor, *one, verdicts) for one, verdicts in checked]

    def _check(self, batch: Sequence[_Decoded]) -> list[list[Verdict]]:
        """For each line, its sentences' verdicts. A correction is beyond doubt."""
        sentences = [sentence for decoded in batch for sentence in _translated(decoded)]
        found = iter(self.checker.check(sentences, self._learned.words))
        return [
            [Verdict() if one.correction else next(found) for one in line.sentences]
            for line, _ in batch
        ]

    def _text(self, decoded: _Decoded) -> str:
        return self.preprocessor.translation(
            decoded.line, [best.text for best, *_ in decoded.lists]
        )

    def _decode(
        self, batches: Batches, nbest: int = 1, with_links: bool = False
    ) -> Iterator[list[_Decoded]]:
        """Decode batch after batch, carrying a document's context across them."""
        previous: Previous = None
        open_document: Hashable = None
        for batch in batches:
            lines = self.read(text for text, _ in batch)
            ids, documents = _gather_documents(lines, [document for _, document in batch])
            sentences, lists = [sentence for line in lines for sentence in line.sentences], []
            if sentences:
                decoder = ConstrainedDecoder(self.preprocessor, self.adapt())
                request = Request(
                    documents,
                    previous if ids[0] == open_document else None,
                    terms=list(map(decoder.terms, sentences)),
                    given={at: one.given for at, one in enumerate(sentences) if one.correction},
                    nbest=nbest,
                    with_links=with_links,
                )
                lists = decoder.engine.translate(request)
                # Within a batch the context is the engine's own text, so it is across batches too.
                open_document, previous = ids[-1], (sentences[-1].tokens, lists[-1][0].text)
                lists = decoder.enforce(sentences, lists, request)
                keep_polarity(decoder, self.checker.polarity, sentences, lists, request)
            in_order = iter(lists)
            yield [_Decoded(line, list(islice(in_order, len(line.sentences)))) for line in lines]

    def _refresh(self) -> _Learned:
        if self._corrections is None:
            return self._learned
        with self._lock:
            known = self._corrections.in_force()
            if known is not self._learned.corrections:
                adapter = self._adapter if known else None
                engine = adapter.adapt(list(known.values())) if adapter else self._trained
                self._learned = _Learned(known, engine)
            return self._learned


def _translated(decoded: _Decoded) -> list[Translated]:
    pairs = zip(decoded.line.sentences, decoded.lists, strict=True)
    return [as_translated(one, listed[0]) for one, listed in pairs if not one.correction]


def _assessment(text: str, verdicts: Sequence[Verdict]) -> Assessment:
    marks = [Mark(found.kind, found.reason) for one in verdicts for found in one.findings]
    return Assessment(text, min((one.confidence for one in verdicts), default=1.0), marks)


def _total_score(decoded: _Decoded) -> float:
    pairs = zip(decoded.line.sentences, decoded.lists, strict=True)
    derivations = (best.derivation for sentence, (best, *_) in pairs if not sentence.correction)
    return sum(derivation.score for derivation in derivations if derivation)


def _gather_documents(
    lines: Sequence[SourceLine], ids: Sequence[Hashable]
) -> tuple[list[Hashable], list[list[str]]]:
    """Join the sentences of neighbouring lines that share a document id."""
    kept, documents = [], []
    for document, members in groupby(zip(lines, ids, strict=True), key=lambda pair: pair[1]):
        if sentences := [sentence.tokens for line, _ in members for sentence in line.sentences]:
            kept.append(document)
            documents.append(sentences)
    return kept, documents
