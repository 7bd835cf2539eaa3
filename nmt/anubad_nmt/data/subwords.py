"""Joint byte-pair encoding (Sennrich et al., 2016), by sentencepiece.

Encoding loses nothing: a character that training never saw is encoded as its bytes.
"""

import io
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import sentencepiece
from numpy.typing import NDArray

from anubad_corpora.core.errors import AnubadError

Ids = NDArray[np.int32]  # (subwords,) one sentence, with no start or end symbol

# The special symbols have the first ids. BREAK separates a context from its sentence.
UNKNOWN, START, END, BREAK, FIRST_PLACEHOLDER = range(5)
PLACEHOLDERS = 8  # symbols for text that must not be translated; see `search.placeholders`
SYMBOLS = FIRST_PLACEHOLDER + PLACEHOLDERS
EMPTY: Ids = np.zeros(0, np.int32)

_FILE = "subwords.model"
_BYTES = 256
_SPACE = "▁"  # sentencepiece's mark for a space
_SAMPLE = 200_000  # sentences; more only takes longer


class Subwords:
    """A BPE vocabulary that both languages share."""

    def __init__(self, serialized: bytes) -> None:
        self._serialized = serialized
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=serialized)

    @classmethod
    def learn(cls, sentences: Sequence[str], merges: int, threshold: int = 0) -> "Subwords":
        """Learn up to `merges` subwords on top of the alphabet.

        With a threshold, the vocabulary ends before the merges that are rarer than that.
        """
        sample = sentences[:: len(sentences) // _SAMPLE + 1]
        subwords = cls(_train(sample, merges))
        if not threshold:
            return subwords
        counts = np.bincount(np.concatenate(subwords.encode(sentences)), minlength=len(subwords))
        # Merges are numbered in the order learnt, which is by falling frequency.
        first = SYMBOLS + _BYTES
        frequent = [
            number
            for number in np.flatnonzero(counts >= threshold).tolist()
            if number >= first and len(subwords._processor.id_to_piece(number)) > 1
        ]
        return cls(_train(sample, max(frequent, default=first) - first + 1))

    @classmethod
    def load(cls, folder: Path) -> "Subwords":
        """The vocabulary that `save` wrote to `folder`."""
        try:
            return cls((folder / _FILE).read_bytes())
        except (OSError, RuntimeError) as error:
            raise AnubadError(f"{folder / _FILE} is missing or damaged; train again.") from error

    def save(self, folder: Path) -> None:
        """Write sentencepiece's model to `folder`."""
        (folder / _FILE).write_bytes(self._serialized)

    def __len__(self) -> int:
        return int(self._processor.get_piece_size())

    def encode(self, sentences: Sequence[str]) -> list[Ids]:
        """The subword ids of each sentence."""
        return [np.array(self._processor.encode(sentence), np.int32) for sentence in sentences]

    def encode_words(self, words: Sequence[str]) -> list[list[int]]:
        """The subword ids of each word.

        No subword crosses a space, so these join up to the encoding of the sentence.
        """
        return list(map(self._processor.encode, words))

    def word_starts(self, ids: Ids) -> NDArray[np.intp]:
        """The positions of the subwords that begin a word."""
        return np.flatnonzero(self._starts_word[ids])

    def decode(self, ids: Ids) -> str:
        """The tokens that `ids` encode, joined by single spaces, with no special symbols."""
        numbers = ids.tolist()
        if min(numbers, default=0) < SYMBOLS + _BYTES:
            return " ".join(self._processor.decode(numbers).split())
        # Ordinary subwords are just joined, which is several times faster than asking the library.
        pieces = self.pieces
        return " ".join("".join([pieces[n] for n in numbers]).replace(_SPACE, " ").split())

    def has_unseen_character(self, text: str) -> bool:
        """Whether `text` has a character that training never saw.

        sentencepiece reads its own mark for a space as a space, so that is never seen.
        """
        return not self._alphabet.issuperset(text)

    @cached_property
    def pieces(self) -> list[str]:
        """Each subword's string."""
        return list(self._processor.id_to_piece(list(range(len(self)))))

    @cached_property
    def _alphabet(self) -> frozenset[str]:
        return frozenset(piece for piece in self.pieces if len(piece) == 1) - {_SPACE} | {" "}

    @cached_property
    def _starts_word(self) -> NDArray[np.bool_]:
        return np.array([piece.startswith(_SPACE) for piece in self.pieces])


def _train(sentences: Sequence[str], merges: int) -> bytes:
    alphabet = set().union(*sentences, " ")
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences),
        model_writer=model,
        model_type="bpe",
        vocab_size=SYMBOLS + _BYTES + len(alphabet) + merges,
        hard_vocab_limit=False,
        unk_id=UNKNOWN,
        bos_id=START,
        eos_id=END,
        control_symbols=["<break>", *(f"<slot{number}>" for number in range(PLACEHOLDERS))],
        # A number is easier to copy digit by digit.
        split_digits=True,
        # These four make decoding the exact inverse of encoding.
        normalization_rule_name="identity",
        remove_extra_whitespaces=False,
        character_coverage=1.0,
        byte_fallback=True,
        max_sentence_length=1 << 16,
        num_threads=1,
        minloglevel=2,
    )
    return model.getvalue()
