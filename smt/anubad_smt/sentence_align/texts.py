"""One language's documents, reduced to what the sentence aligner looks at."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import regex

from anubad_corpora.core.memo import Memo
from anubad_corpora.core.ragged import Array, Ragged, offsets_of
from anubad_corpora.core.vocabulary import Vocabulary
from anubad_corpora.text.normalise import GLUE

Paragraph = Sequence[str]  # tokenised sentences
Document = Sequence[Paragraph]

STEM = 5  # characters; a document is too short to teach each form of a word
_MARKS = (".।॥。۔", "?？؟", "!！", ":：", ";；,")  # and any other ending is one more class
ENDINGS = 2 * (len(_MARKS) + 1)  # each inside a paragraph, and at its end
_CLOSERS = f" {GLUE}\"'’”»«“)]」』"
_PIECE = regex.compile(rf"\d+|[\p{{L}}\p{{M}}]+|[^\s{GLUE}]")
_ACCENT = regex.compile(r"[\u0300-\u036f]")


class Text(NamedTuple):
    """The sentences of all the documents of one language, end to end."""

    stems: Ragged  # row = sentence
    vocabulary: Vocabulary
    lengths: Array  # int64 [sentence]: characters, without spaces
    endings: Array  # int64 [sentence]: below ENDINGS
    starts: Array  # int64 [document + 1]: its first sentence


def encode_text(documents: Sequence[Document]) -> Text:
    """The documents as arrays."""
    paragraphs = [paragraph for document in documents for paragraph in document]
    sentences = [sentence for paragraph in paragraphs for sentence in paragraph]
    endings = [
        2 * _final_mark(sentence) + (number == len(paragraph))
        for paragraph in paragraphs
        for number, sentence in enumerate(paragraph, 1)
    ]
    lengths = [len(line) - line.count(" ") - line.count(GLUE) for line in sentences]
    starts = offsets_of([sum(map(len, document)) for document in documents])
    vocabulary = Vocabulary()
    stems = encode_stems(sentences, vocabulary)
    return Text(stems, vocabulary, np.array(lengths), np.array(endings), starts)


def encode_stems(sentences: Sequence[str], vocabulary: Vocabulary) -> Ragged:
    """The ids of the sentences' stems, which are added to the vocabulary."""
    stems = Memo(_stems).__getitem__
    return vocabulary.add([" ".join(map(stems, sentence.split())) for sentence in sentences])


def _stems(token: str) -> str:
    """Case, accents and the script of digits are dropped, so that more stems match as they are."""
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", token.casefold()))
    return " ".join(
        "".join(str(unicodedata.decimal(digit, digit)) for digit in piece)
        if piece.isdecimal()
        else unicodedata.normalize("NFC", piece)[:STEM]
        for piece in _PIECE.findall(plain)
    )


def _final_mark(sentence: str) -> int:
    last = sentence.rstrip(_CLOSERS)[-1:]
    return next((n for n, marks in enumerate(_MARKS) if last and last in marks), len(_MARKS))
