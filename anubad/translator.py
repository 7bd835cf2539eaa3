"""Raw text in, raw text out, over either engine."""

import os
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import groupby, islice, repeat
from operator import itemgetter
from typing import overload

from anubad.model import Model
from anubad.recipes import count_threads, recipe_for
from anubad_corpora.lines import check_aligned
from anubad_corpora.prepare import Prepared

Line = tuple[str, Hashable]  # text, and the id of its document
_LINES_AT_ONCE = 8192


class Translator:
    """A loaded model. It keeps no text between calls, and threads may share it."""

    def __init__(self, model: Model | str | os.PathLike[str], threads: int | None = None) -> None:
        self.model = model if isinstance(model, Model) else Model.open(model)
        self.source, self.target = Prepared(self.model.stages["prepare"].folder).processors()
        self.engine = recipe_for(self.model.engine).load(self.model, count_threads(threads))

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
        if isinstance(text, str):
            return "\n".join(self.translate(text.split("\n"), documents))
        texts = list(text)
        if documents is not None:
            check_aligned("the text", len(texts), "the list of documents", len(documents))
        lines = zip(texts, repeat(0) if documents is None else documents, strict=False)
        batches = iter(lambda: list(islice(lines, _LINES_AT_ONCE)), [])
        return [line for batch in self.stream(batches) for line in batch]

    def stream(self, batches: Iterable[Sequence[Line]]) -> Iterator[list[str]]:
        """Translate batch after batch, carrying a document's context across them."""
        previous: tuple[str, str] | None = None
        open_document: Hashable = None
        for batch in batches:
            lines = [(self.source.sentences(text), document) for text, document in batch]
            ids, documents = _gather_documents(lines)
            translated = []
            if documents:
                continues = ids[0] == open_document
                translated = self.engine.translate(documents, previous if continues else None)
                open_document, previous = ids[-1], (documents[-1][-1], translated[-1][-1])
            sentences = (sentence for document in translated for sentence in document)
            yield [
                self.target.decode(islice(sentences, len(line)), text)
                for (line, _), (text, _) in zip(lines, batch, strict=True)
            ]


def _gather_documents(
    lines: Iterable[tuple[list[str], Hashable]],
) -> tuple[list[Hashable], list[list[str]]]:
    """Join the sentences of neighbouring lines that share a document id."""
    ids, documents = [], []
    for document, members in groupby(lines, key=itemgetter(1)):
        if sentences := [sentence for line, _ in members for sentence in line]:
            ids.append(document)
            documents.append(sentences)
    return ids, documents
