"""Raw text in, raw text out, over any engine or a chain of them."""

import os
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice, repeat
from typing import Any, overload

from anubad.engines.search_settings import with_search
from anubad.memory.search import Scope
from anubad.model.manifest import Model
from anubad.packing.opening import open_model
from anubad.tracing import Assessment, Match, Trace
from anubad.translation.choices import ChoiceTranslator
from anubad.translation.corrections import FILE_NAME, Correction, Corrections
from anubad.translation.glossary import GlossarySource, read_glossary
from anubad.translation.icu import Choice, parse_choices
from anubad.translation.lines import Batches, Line, LineTranslator
from anubad.translation.pivot import Pivot, check_chain, mark_terms
from anubad_corpora.core.engine import Engine
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import check_aligned
from anubad_corpora.core.threads import count_threads
from anubad_corpora.text.languages import Pair

__all__ = ["Line", "Translator", "corrections_of", "open_models", "pair_of"]

ModelSource = Model | str | os.PathLike[str]
MAX_ALTERNATIVES = 10_000

_LINES_AT_ONCE = 8192


class Translator:
    """Loaded models. It keeps no text between calls, and threads may share it.

    Several models translate one after another. `settings` changes the search of each that has
    such a setting. With `corrections` false, translations ignore what was learned. `memory` is
    "none" for no translation memory, or "training" for one without the rows that were set aside.
    """

    def __init__(
        self,
        model: ModelSource | Sequence[ModelSource],
        threads: int | None = None,
        *,
        glossary: GlossarySource | None = None,
        native_digits: bool = False,
        settings: Mapping[str, Any] | None = None,
        corrections: bool = True,
        memory: Scope = "all",
    ) -> None:
        self.models = _with_settings(open_models(model), settings or {})
        self.pair = pair_of(self.models)
        self._corrections = corrections_of(self.models)
        terms, count = read_glossary(glossary or {}, self.pair), len(self.models)
        self.glossary: Mapping[str, str] = terms
        files = [corrections_of([one]) for one in self.models] if count > 1 else [self._corrections]
        glossaries, marked = mark_terms(terms, count) if count > 1 else ([terms], {})
        self.steps = [
            LineTranslator(
                one,
                count_threads(threads),
                glossaries[at],
                native_digits and at == count - 1,
                files[at] if corrections else None,
                memory,
            )
            for at, one in enumerate(self.models)
        ]
        self.model = self.models[0]
        self.source, self.target = self.steps[0].source, self.steps[-1].target
        self._uses_corrections = corrections
        in_use = self._corrections if corrections else None
        route = Pivot(self.steps, marked, in_use) if count > 1 else self.steps[0]
        self._route = ChoiceTranslator(route, self.pair.target, self._is_known)

    @property
    def engine(self) -> Engine:
        """The first model's engine, with what it has learned so far."""
        return self.steps[0].adapt()

    @overload
    def translate(self, text: str) -> str: ...  # type: ignore[overload-overlap]

    @overload
    def translate(
        self, text: Iterable[str], documents: Sequence[Hashable] | None = None
    ) -> list[str]: ...

    def translate(
        self, text: str | Iterable[str], documents: Sequence[Hashable] | None = None
    ) -> str | list[str]:
        """Translate a string, keeping its line breaks, or a list of lines, one for one.

        The lines are one document, unless `documents` gives an id for each.
        """
        if not isinstance(text, str):
            return list(chain.from_iterable(self.stream(_batches(text, documents))))
        lines = _lines(text, documents)
        if len(lines) > 1 and documents is None and self._is_known_whole(text, lines):
            lines = [text]
        return "\n".join(self.translate(lines, documents))

    def stream(self, batches: Batches) -> Iterator[list[str]]:
        """Translate batch after batch, carrying a document's context across them."""
        return self._route.translate(batches)

    def assess(
        self, lines: Iterable[str], documents: Sequence[Hashable] | None = None
    ) -> list[Assessment]:
        """Translate as `translate` does, and give each line a confidence and its marks."""
        batches = _batches(_lines(lines, documents) if isinstance(lines, str) else lines, documents)
        return list(chain.from_iterable(self.assess_stream(batches)))

    def assess_stream(self, batches: Batches) -> Iterator[list[Assessment]]:
        """As `stream`, with each line's confidence and marks."""
        return self._route.assess(batches)

    def trace(
        self,
        lines: Iterable[str],
        documents: Sequence[Hashable] | None = None,
        alternatives: int = 0,
    ) -> list[Trace]:
        """Translate as `translate` does, and say which part of each line became what."""
        if not 0 <= alternatives <= MAX_ALTERNATIVES:
            raise AnubadError(f"alternatives must be 0 to {MAX_ALTERNATIVES}, not {alternatives}")
        batches = _batches(_lines(lines, documents) if isinstance(lines, str) else lines, documents)
        return list(chain.from_iterable(self._route.trace(batches, alternatives)))

    def matches(self, line: str, limit: int = 5) -> list[Match]:
        """The translation memory's matches of 70% or more, best first. Nothing is decoded.

        A line of several sentences has up to `limit` as a whole, and then as many for each.
        """
        return self.steps[0].matches(line, max(limit, 0)) if len(self.steps) == 1 else []

    def recall(self, texts: Sequence[str], contexts: Sequence[str] = ()) -> dict[int, str]:
        """By position, the memory's translation of each whole text that has one.

        `contexts` are a catalog's, one for each text, and choose between rival translations.
        """
        return self.steps[0].recall.translations(texts, contexts) if len(self.steps) == 1 else {}

    def learn(self, pairs: Iterable[tuple[str, str]]) -> int:
        """Save (source, translation) pairs as corrections, and return how many were new."""
        added = self._corrections.add(pairs)
        self.adapt()
        return added

    def adapt(self) -> None:
        """Align the new corrections now, so that the next translation does not wait for that."""
        self.steps[0].adapt()

    def corrections(self) -> list[Correction]:
        """Every correction on file, oldest first."""
        return self._corrections.read()

    def undo(self, source: str | None = None) -> list[Correction]:
        """Remove the latest correction, or the latest of `source`, and return what was removed."""
        return self._corrections.undo(source)

    def keep_last_good_corrections(self, earlier: "Translator | None" = None) -> None:
        """Go on translating if the corrections file is damaged, as a server must.

        Until the file is sound again, the corrections are those last read here, or by `earlier`.
        """
        self._corrections.keep_last_good((earlier or self)._corrections)

    def _is_corrected(self, text: str) -> bool:
        known = self._corrections
        return self._uses_corrections and known.key(text) in known.in_force()

    def _is_known(self, text: str) -> bool:
        return self._is_corrected(text) or bool(self.recall([text]))

    def _is_known_whole(self, text: str, lines: list[str]) -> bool:
        """Whether the lines were learned as one, or the corpus has them as one text with breaks."""
        if sum(bool(line.strip()) for line in lines) > 1 and self._is_corrected(" ".join(lines)):
            return True
        found = self.recall([text]).get(0, "")
        # Only an exact match keeps the breaks at its ends.
        ends = [(one.startswith("\n"), one.endswith("\n")) for one in (text, found)]
        return "\n" in found and ends[0] == ends[1] and not any(map(self._is_corrected, lines))


def open_models(model: ModelSource | Sequence[ModelSource]) -> list[Model]:
    """Open one model, or a chain of them whose languages must join up."""
    sources = [model] if isinstance(model, Model | str | os.PathLike) else model
    models = [source if isinstance(source, Model) else open_model(source) for source in sources]
    if not models:
        raise AnubadError("give at least one model")
    check_chain(models)
    return models


def pair_of(models: Sequence[Model]) -> Pair:
    """A chain's first and last languages."""
    return Pair(models[0].pair.source, models[-1].pair.target)


def corrections_of(models: Sequence[Model]) -> Corrections:
    """A chain's corrections are kept with its first model, under the name of its last language."""
    first, last = models[0], models[-1]
    name = FILE_NAME if len(models) == 1 else f"corrections.{last.pair.target}.tsv"
    return Corrections(first.user_file(name), first.pair.source, last.pair.target, first.folder)


def _with_settings(models: list[Model], changes: Mapping[str, Any]) -> list[Model]:
    """Each change goes to the models that have the setting, or else to all, which refuse it."""

    def concerns(key: str, model: Model) -> bool:
        name = key.replace("-", "_")
        return name in model.settings or not any(name in other.settings for other in models)

    return [with_search(m, {k: v for k, v in changes.items() if concerns(k, m)}) for m in models]


def _lines(text: str, documents: Sequence[Hashable] | None) -> list[str]:
    """A string's lines. An ICU message that is laid out over several counts as one."""
    lines = text.split("\n")
    message = parse_choices(text) if len(lines) > 1 and documents is None else None
    choices = (part for part in message or () if isinstance(part, Choice))
    return [text] if any("\n" in text[one.start : one.stop] for one in choices) else lines


def _batches(texts: Iterable[str], documents: Sequence[Hashable] | None) -> Iterator[list[Line]]:
    texts = list(texts)
    if documents is not None:
        check_aligned("the text", len(texts), "the list of documents", len(documents))
    lines = zip(texts, repeat(0) if documents is None else documents, strict=False)
    return iter(lambda: list(islice(lines, _LINES_AT_ONCE)), [])
