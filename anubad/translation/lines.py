"""Translating lines with one model. `Pivot` chains several of these.

mask and tokenise -> look up -> decode -> enforce constraints -> check -> detokenise and restore
   (source.py)    (recall.py)  (Engine)   (constraints.py)  (checking.py)     (source.py)
"""

import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, groupby, islice
from typing import NamedTuple, TypeVar

import regex

from anubad.checks.checker import Checker
from anubad.checks.findings import Translated, Verdict
from anubad.engines import phrase_engine, reads_context, recipe_for
from anubad.memory.search import Memory, Scope
from anubad.memory.vetting import Vetter
from anubad.model.manifest import Model
from anubad.tracing import Assessment, Mark, Match, Trace
from anubad.translation import digits
from anubad.translation.adaptation import Adapter, taught_by
from anubad.translation.checking import as_translated, keep_polarity
from anubad.translation.constraints import ConstrainedDecoder
from anubad.translation.corrections import Correction, Corrections
from anubad.translation.endings import Endings
from anubad.translation.glossary import Glossary
from anubad.translation.overlap import overlapped
from anubad.translation.prose.reader import ProseReader
from anubad.translation.prose.stored_concordance import concordance_of
from anubad.translation.recall import Recall, is_served, least_similarity
from anubad.translation.source import Preprocessor, SourceLine, SourceSentence, examples_of
from anubad.translation.speculation import Context, speculatively
from anubad.translation.traces import trace_line, with_engine_view
from anubad_corpora.core.engine import Adaptable, Engine, Forkable, Hypothesis, Request
from anubad_corpora.text.polarity import fold

Line = tuple[str, Hashable]  # text, and the id of its document
Batches = Iterable[Sequence[Line]]
_Result = TypeVar("_Result")

_WORD = regex.compile(r"\w+(?:['’]\w+)*")
_MATCHES_TRACED = 3


class _Decoded(NamedTuple):
    """A line, and the hypotheses for each of its sentences."""

    line: SourceLine
    lists: list[list[Hypothesis]]


@dataclass
class _Learned:
    """The corrections in force, by their key, and the engine and memory that know them."""

    corrections: Mapping[str, Correction]
    engine: Engine
    recall: Recall

    @cached_property
    def words(self) -> set[str]:
        """Those of both sides of the corrections, folded."""
        return set(_WORD.findall(fold(" ".join(map(" ".join, self.corrections.values())))))


class LineTranslator:
    """One model, with its memory, its corrections and a glossary. Threads may share it."""

    def __init__(
        self,
        model: Model,
        threads: int,
        glossary: Mapping[str, str],
        native_digits: bool,
        corrections: Corrections | None,
        memory: Scope,
    ) -> None:
        self.model = model
        with model.loading():
            self.source, self.target = model.corpus.processors()
            recipe = recipe_for(model.engine)
            self._trained = recipe.load(model, threads)
            self.checker = Checker(model, recipe.is_pretrained)
            self._memory = Memory.of(model, Vetter(self.checker, self.source, self.target), memory)
        plain = None if self.target.tokenized else digits.ASCII
        numerals = digits.native_digits(model.pair.target) if native_digits else plain
        terms = Glossary(glossary.items(), self.source)
        concordance = concordance_of(model)
        reader = ProseReader(self.source, self.target.language, concordance)
        self.preprocessor = Preprocessor(self.source, self.target, terms, numerals, reader)
        self._corrections, self._reads_context = corrections, reads_context(model)
        self._endings = Endings(self.checker, model.pair.target)
        self._threads = threads
        self._adapter = None
        if corrections and isinstance(self._trained, Adaptable):
            self._adapter = Adapter(self._trained, model, self.preprocessor, corrections)
        recall = Recall(self._memory, self.preprocessor, least_similarity(model))
        self._learned = _Learned({}, self._trained, recall)
        self._lock = threading.Lock()

    def adapt(self) -> Engine:
        """Catch up with the corrections on file, and return the engine that knows them."""
        return self._refresh().engine

    @property
    def recall(self) -> Recall:
        """The translation memory, with the corrections on file."""
        return self._refresh().recall

    def read(self, lines: Iterable[str], with_memory: bool = True) -> list[SourceLine]:
        """The lines as tokenised sentences, with their constraints and the user's translations."""
        known = self._refresh().corrections
        corrected = self._corrections.finder(known) if self._corrections and known else None
        is_taught = taught_by(known.values()) if known and self._adapter else None
        read = [self.preprocessor.read(line, corrected, is_taught) for line in lines]
        if with_memory:
            self.recall.serve(read)
        for line in read:
            if line.masked.originals:
                self.preprocessor.keep_if_wordless(line)
        return read

    def matches(self, text: str, limit: int) -> list[Match]:
        """The memory's matches for a line, and then for each of its sentences if it has several."""
        line, recall = self.preprocessor.read(text, None), self.recall
        (found,) = recall.matches([line], limit) if len(line.sentences) > 1 else ([],)
        return list(chain(*recall.memory.matches([text], limit), *found))

    def translate(self, batches: Batches) -> Iterator[list[str]]:
        """The translations of each batch's lines."""
        return self._finish(batches, lambda batch: map(self._text, batch))

    def assess(self, batches: Batches) -> Iterator[list[Assessment]]:
        """The translations of each batch's lines, with their confidences and marks."""
        return self._finish(
            batches, lambda batch: map(_assessment, map(self._text, batch), self._check(batch))
        )

    def translate_with_tokens(self, lines: Sequence[Line]) -> list[tuple[str, list[Translated]]]:
        """Each line's translation, and its sentences as the checks read them."""
        return next(
            self._finish([lines], lambda batch: ((self._text(d), _translated(d)) for d in batch))
        )

    def score(self, batches: Batches) -> Iterator[list[tuple[float, str]]]:
        """Each line's translation, after the sum of its sentences' phrase-based scores."""
        for batch in self._decode(batches, with_links=True):
            yield [(_total_score(decoded), self._text(decoded)) for decoded in batch]

    def trace(self, batches: Batches, alternatives: int) -> Iterator[list[Trace]]:
        """The traces of each batch's lines."""
        for batch in self._decode(batches, 1 + alternatives, with_links=True):
            traces = self._traces(
                batch, self.recall.matches([d.line for d in batch], _MATCHES_TRACED)
            )
            served = [at for at, (line, _) in enumerate(batch) if is_served(line)]
            again = [[(batch[at].line.text, at) for at in served]]
            (unaided,) = self._decode(again, 1 + alternatives, with_links=True, with_memory=False)
            none: list[list[list[Match]]] = [[[] for _ in line.sentences] for line, _ in unaided]
            for at, other in zip(served, self._traces(unaided, none), strict=True):
                trace = with_engine_view(traces[at], other)
                traces[at] = trace._replace(alternatives=trace.alternatives[:alternatives])
            yield traces

    def _traces(self, batch: Sequence[_Decoded], matches: list[list[list[Match]]]) -> list[Trace]:
        rows = zip(batch, self._check(batch), matches, strict=True)
        return [trace_line(self.preprocessor, *one, verdicts, m) for one, verdicts, m in rows]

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

    def _finish(
        self, batches: Batches, finish: Callable[[list[_Decoded]], Iterable[_Result]]
    ) -> Iterator[list[_Result]]:
        """What `finish` makes of each decoded batch."""

        def step(lines: Sequence[Line], context: Context) -> tuple[list[_Result], Context]:
            decoded, context = self._decode_batch(lines, context)
            return list(finish(decoded)), context

        engine = self.adapt()  # here, so that no worker has to
        if phrase_engine(engine) is engine:
            return overlapped(lambda lines: step(lines, Context())[0], batches, self._threads)
        is_forkable = isinstance(engine, Forkable) and engine.survives_fork
        return speculatively(step, batches, self._threads if is_forkable else 1)

    def _decode(
        self, batches: Batches, nbest: int = 1, with_links: bool = False, with_memory: bool = True
    ) -> Iterator[list[_Decoded]]:
        """Decode batch after batch, carrying a document's context across them."""
        context = Context()
        for batch in batches:
            decoded, context = self._decode_batch(batch, context, nbest, with_links, with_memory)
            yield decoded

    def _decode_batch(
        self,
        batch: Sequence[Line],
        context: Context,
        nbest: int = 1,
        with_links: bool = False,
        with_memory: bool = True,
    ) -> tuple[list[_Decoded], Context]:
        """The decoded lines, and the context for the batch after them."""
        lines = self.read((text for text, _ in batch), with_memory)
        if with_memory:
            self.recall.guide(lines)
        ids, documents = _gather_documents(lines, [document for _, document in batch])
        sentences, lists = [sentence for line in lines for sentence in line.sentences], []
        if sentences:
            decoder = ConstrainedDecoder(self.preprocessor, self.adapt())
            request = Request(
                documents,
                context.previous if ids[0] == context.document else None,
                terms=list(map(decoder.terms, sentences)),
                given={at: one.given for at, one in enumerate(sentences) if one.correction},
                examples=examples_of(sentences),
                nbest=nbest,
                with_links=with_links,
            )
            lists = self._ask(decoder.engine, request, sentences)
            # Within a batch the context is the engine's own text, so it is across batches too.
            context = Context(ids[-1], (sentences[-1].tokens, lists[-1][0].text))
            lists = decoder.enforce(sentences, lists, request)
            keep_polarity(decoder, self.checker.polarity, sentences, lists, request)
            self._endings.inflect_terms(decoder, sentences, lists, nbest)
        found = iter(lists)
        return [_Decoded(line, list(islice(found, len(line.sentences)))) for line in lines], context

    def _ask(
        self, engine: Engine, request: Request, sentences: Sequence[SourceSentence]
    ) -> list[list[Hypothesis]]:
        """The engine's answer. One that reads no context is spared the given sentences."""
        if not request.given or self._reads_context:
            return engine.translate(request)
        rest = [sentence for sentence in sentences if not sentence.correction]
        terms = [row for at, row in enumerate(request.terms or ()) if at not in request.given]
        documents, examples = [[one.tokens] for one in rest], examples_of(rest)
        request = replace(request, documents=documents, terms=terms, given={}, examples=examples)
        found = iter(engine.translate(request) if rest else ())
        return [[Hypothesis(one.given)] if one.correction else next(found) for one in sentences]

    def _refresh(self) -> _Learned:
        if self._corrections is None:
            return self._learned
        with self._lock:
            known = self._corrections.in_force()
            if known is not self._learned.corrections:
                adapter = self._adapter if known else None
                engine = adapter.adapt(list(known.values())) if adapter else self._trained
                memory = self._memory.with_corrections(list(known.values()))
                self._learned = _Learned(
                    known, engine, replace(self._learned.recall, memory=memory)
                )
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
