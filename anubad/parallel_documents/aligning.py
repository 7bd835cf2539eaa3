"""Aligning documents with their translations, into sentence pairs."""

import os
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from anubad.parallel_documents.pairing import FilePair, pair_files
from anubad.parallel_documents.reading import Sentence, read_document
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.progress import say
from anubad_corpora.core.threads import count_threads
from anubad_corpora.formats.aligned_pairs import AlignedPair
from anubad_corpora.text.languages import Pair, base, parse_pair
from anubad_corpora.text.processor import TextProcessor
from anubad_corpora.text.scripts import side_of_most
from anubad_smt.sentence_align.aligner import align_sentences
from anubad_smt.sentence_align.alignment import Bead

if TYPE_CHECKING:
    from anubad.translator import ModelSource

MIN_SCORE = 0.4
_TRANSLATED_SENTENCES = 5000  # by a model; more would teach the aligner little that is new

Document = list[list[Sentence]]
_PathLike = str | os.PathLike[str]


def align_documents(
    source: _PathLike,
    target: _PathLike,
    pair: str = "en-as",
    *,
    model: "ModelSource | None" = None,
    tokenized: bool = False,
    encoding: str | None = None,
    min_score: float = MIN_SCORE,
    threads: int | None = None,
) -> list[AlignedPair]:
    """The sentence pairs of two files, or of two folders whose files are paired by name.

    A pair's score is the probability that it is aligned exactly. `model` is a trained model of
    either direction, which lends the aligner its words.
    """
    languages = parse_pair(pair)
    files = pair_files(Path(source), Path(target), languages)
    return align_files(files, languages, model, tokenized, encoding, min_score, threads)


def align_files(
    files: Sequence[FilePair],
    pair: Pair,
    model: "ModelSource | None",
    tokenized: bool,
    encoding: str | None,
    min_score: float,
    threads: int | None,
) -> list[AlignedPair]:
    """`align_documents` for files that are already paired."""
    read = list(_read_all(files, pair, tokenized, encoding))
    sides = [[documents[side] for _, documents in read] for side in (0, 1)]
    known = [] if model is None else _known_words(model, pair, sides, threads)
    sources, targets = (
        [[[sentence.tokens for sentence in paragraph] for paragraph in text] for text in side]
        for side in sides
    )
    alignments = align_sentences(sources, targets, known, count_threads(threads))
    pairs: list[AlignedPair] = []
    for (file, documents), beads in zip(read, alignments, strict=True):
        pairs += _pairs(file, documents, beads, min_score)
    if not pairs:
        raise AnubadError("found no sentences that translate each other")
    counts = [sum(len(paragraph) for text in side for paragraph in text) for side in sides]
    say(f"{len(pairs):,} pairs from {counts[0]:,} {pair[0]} and {counts[1]:,} {pair[1]} sentences")
    return pairs


def _read_all(
    files: Sequence[FilePair], pair: Pair, tokenized: bool, encoding: str | None
) -> Iterator[tuple[FilePair, list[Document]]]:
    processors = [TextProcessor(language, tokenized) for language in pair]
    for file in files:
        paths = file.source, file.target
        documents = [read_document(paths[n], pair, n, processors[n], encoding) for n in (0, 1)]
        texts = [[sentence.tokens for sentence in chain(*document)] for document in documents]
        if not all(texts):
            say(f"Skipped {paths[bool(texts[0])]}: it has no text")
        elif (scripts := [side_of_most(lines, pair) for lines in texts]) == [1, 0]:
            raise AnubadError(
                f"{file.source} is in {pair.target} and {file.target} in {pair.source}; "
                f"swap them, or give --pair {pair.reversed()}"
            )
        elif texts[0] == texts[1] or scripts[0] == 1 or scripts[1] == 0:
            say(f"Skipped {file.source} and {file.target}: they are in one language")
        else:
            yield file, documents


def _known_words(
    model: "ModelSource", pair: Pair, sides: list[list[Document]], threads: int | None
) -> list[tuple[str, str]]:
    """The words that the model links as it translates sentences from all over the documents."""
    from anubad.translator import Translator

    translator = Translator(model, threads)
    own, wanted = list(map(base, translator.pair)), list(map(base, pair))
    if wanted not in (own, own[::-1]):
        raise AnubadError(f"the model is {translator.pair}, and the documents are {pair}")
    side = int(own != wanted)
    lines = [_text([sentence]) for document in sides[side] for sentence in chain(*document)]
    lines = lines[:: len(lines) // _TRANSLATED_SENTENCES + 1]
    words = [
        (line[slice(*source)], trace.text[slice(*target)])
        for line, trace in zip(lines, translator.trace(lines), strict=True)
        for source, target in trace.links
    ]
    return [(second, first) for first, second in words] if side else words


def _pairs(
    file: FilePair, documents: list[Document], beads: list[Bead], min_score: float
) -> list[AlignedPair]:
    source, target = (list(chain(*document)) for document in documents)
    if not beads:
        say(f"Skipped {file.source} and {file.target}: they do not look like translations")
        return []
    return [
        AlignedPair(
            _text([source[n] for n in bead.source]),
            _text([target[n] for n in bead.target]),
            bead.probability,
            file.name,
        )
        for bead in beads
        if bead.probability >= min_score
    ]


def _text(sentences: list[Sentence]) -> str:
    return " ".join("".join(sentence.text for sentence in sentences).split())
