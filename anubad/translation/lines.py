"""One model's share of a translation. Pivoting joins several legs; most translators have one.

mask -> plan -> draft -> check -> unmask
"""

import threading
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby, islice
from typing import TYPE_CHECKING, Any

from anubad.engines import recipe_for
from anubad.model.manifest import Model
from anubad.tracing import Trace
from anubad.translation import digits
from anubad.translation.constraints import Checker
from anubad.translation.corrections import Correction, Corrections
from anubad.translation.drafts import Draft, Drafter, Previous
from anubad.translation.glossary import Glossary
from anubad.translation.source import Preprocessor, SourceLine
from anubad.translation.traces import trace_line
from anubad_corpora.prepare.prepared import Prepared

if TYPE_CHECKING:
    from anubad.translation.adaptation import Adapter

Line = tuple[str, Hashable]  # text, and the id of its document
Batches = Iterable[Sequence[Line]]


class LineTranslator:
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
            self.source, self.target = Prepared(model.stages["prepare"].folder).processors()
            self._untaught = recipe_for(model.engine).load(model, threads)
        plain = None if self.target.tokenized else digits.ASCII
        numerals = digits.native_digits(model.pair.target) if native_digits else plain
        terms = Glossary(glossary.items(), self.source)
        self.planner = Preprocessor(self.source, self.target, terms, numerals)
        self._corrections = corrections
        self._taught: tuple[Mapping[str, Correction], Any] = {}, self._untaught
        self._lock = threading.Lock()

    @property
    def engine(self) -> Any:
        """The engine, with the phrases of the corrections that are now on file."""
        return self._refresh()[1]

    def plan(self, lines: Iterable[str]) -> list[SourceLine]:
        known = self._refresh()[0]
        corrected = self._corrections.finder(known) if self._corrections and known else None
        return [self.planner.plan(line, corrected) for line in lines]

    def translate(self, batches: Batches) -> Iterator[list[str]]:
        for lines in self._draft(batches, None):
            yield [self._text(*line) for line in lines]

    def score(self, batches: Batches) -> Iterator[list[tuple[float, str]]]:
        """Each line's translation, after the sum of its sentences' phrase-based scores."""
        for lines in self._draft(batches, 0):
            yield [(_total_score(*line), self._text(*line)) for line in lines]

    def trace(self, batches: Batches, alternatives: int) -> Iterator[list[Trace]]:
        for lines in self._draft(batches, alternatives):
            yield [trace_line(self.planner, *line) for line in lines]

    def _text(self, plan: SourceLine, drafts: list[list[Draft]]) -> str:
        return self.planner.finish(plan, [own[0].text for own in drafts])[1][-1].text

    def _draft(
        self, batches: Batches, alternatives: int | None
    ) -> Iterator[list[tuple[SourceLine, list[list[Draft]]]]]:
        """Translate batch after batch, carrying a document's context across them."""
        previous: Previous = None
        open_document: Hashable = None
        for batch in batches:
            plans = self.plan(text for text, _ in batch)
            ids, documents = _gather_documents(plans, [document for _, document in batch])
            tasks, drafts = [task for plan in plans for task in plan.tasks], []
            if tasks:
                drafter = Drafter(self.engine)
                terms = list(map(drafter.first_terms, tasks))
                before = previous if ids[0] == open_document else None
                given = {at: task.given for at, task in enumerate(tasks) if task.correction}
                drafts = drafter.draft(documents, before, terms, alternatives, given)
                open_document, previous = ids[-1], (tasks[-1].tokens, drafts[-1][0].text)
                drafts = Checker(self.planner, drafter).settle(tasks, drafts, alternatives)
            in_order = iter(drafts)
            yield [(plan, list(islice(in_order, len(plan.tasks)))) for plan in plans]

    def _refresh(self) -> tuple[Mapping[str, Correction], Any]:
        if self._corrections is None:
            return self._taught
        with self._lock:
            known = self._corrections.in_force()
            if known is not self._taught[0]:
                engine = self._untaught
                if known and Drafter(engine).is_phrase_based:
                    engine = self._teacher.teach(engine, list(known.values()))
                self._taught = known, engine
            return self._taught

    @cached_property
    def _teacher(self) -> "Adapter":
        from anubad.translation.adaptation import Adapter  # a neural model has no use for numba

        assert self._corrections is not None
        return Adapter(self.model, self.source, self.target, self._corrections)


def _total_score(plan: SourceLine, drafts: list[list[Draft]]) -> float:
    best = (own[0] for task, own in zip(plan.tasks, drafts, strict=True) if not task.correction)
    return sum(draft.derivation.score for draft in best if draft.derivation)


def _gather_documents(
    plans: Sequence[SourceLine], ids: Sequence[Hashable]
) -> tuple[list[Hashable], list[list[str]]]:
    """Join the sentences of neighbouring lines that share a document id."""
    kept, documents = [], []
    for document, members in groupby(zip(plans, ids, strict=True), key=lambda pair: pair[1]):
        if sentences := [task.tokens for plan, _ in members for task in plan.tasks]:
            kept.append(document)
            documents.append(sentences)
    return kept, documents
