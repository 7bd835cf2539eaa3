"""Between our tokens and a pretrained model's subwords.

The model was trained on natural text, so tokens are detokenised and capitalised before they are
cut into its subwords, and what it writes is tokenised and truecased again:

    it 's well ￭-￭ known .  ->  It's well-known.  ->  ▁It ' s ▁well - known .
"""

import json
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import regex

from anubad_corpora.core.memo import Memo
from anubad_corpora.text import languages
from anubad_corpora.text.normalise import GLUE, normalise
from anubad_corpora.text.processor import TextProcessor
from anubad_corpora.text.sentences import boundary_pattern

Pieces = list[str]  # subwords

WORD_START = "▁"

_LONGEST_SENTENCE = 128  # subwords; published models have seen few that are longer
_PROMPT = "prompt.json"
_REMEMBERED_TOKENS = 1 << 16
_LONGEST_WORD = 64  # subwords; anything longer is no word, and is copied
# Several vocabularies lack typographic marks. The plain ones mean the same.
_PLAIN_MARKS = {
    **dict.fromkeys("“”„«»", '"'),
    **dict.fromkeys("‘’‚ʼ", "'"),
    **dict.fromkeys("‐‑–—−", "-"),
}
_BYTES = re.compile(r"(?:<0x[0-9A-F]{2}>)+")  # how a vocabulary with byte fallback spells
_DIGIT = re.compile(r"\d")
_WORD_END = regex.compile(r"\w$")  # `re` would not count a vowel sign


@dataclass(frozen=True)
class Prompt:
    """How one model is asked for one language pair."""

    source_prefix: Pieces
    target_prefix: Pieces
    end: str
    reserved: Pieces  # control symbols, which no text may turn into
    subword_files: list[str]  # the source's and the target's
    positions: int  # the longest sequence that the network takes

    def save(self, folder: Path) -> None:
        """Write the prompt into a model's folder."""
        (folder / _PROMPT).write_text(json.dumps(asdict(self)), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read what `save` wrote."""
        return cls(**json.loads((folder / _PROMPT).read_bytes()))


class Subwords:
    """One language's way into a model's vocabulary, and out of it."""

    def __init__(self, processor: TextProcessor, file: Path, known: Collection[str]) -> None:
        self.processor = processor
        self._known, self._cut = known, _load_cutter(file)
        self._boundary = boundary_pattern(processor.language)
        self._plain = {ord(m): plain for m, plain in _PLAIN_MARKS.items() if not self._knows(m)}
        self._lengths = Memo(self._length, _REMEMBERED_TOKENS)
        code = languages.base(processor.language)
        stop = "।" if code in languages.DANDA else "。" if code in languages.UNSPACED else "."
        self._stop = stop if stop in known else "."

    def length(self, token: str) -> int:
        """About how many subwords a token takes; 0 if the vocabulary cannot spell it."""
        return self._lengths[token]

    def natural(self, tokens: Sequence[str]) -> str:
        """The tokens as running text, in the case that they have."""
        return self.processor.decode([" ".join(tokens)], "small")

    def encode(self, tokens: Sequence[str]) -> Pieces:
        """The subwords of a line, each of whose sentences gets its capital back."""
        line = " ".join(tokens)
        cuts = [0, *(space.end() for space in self._boundary.finditer(line)), len(line)]
        sentences = [line[cuts[n] : cuts[n + 1]].strip() for n in range(len(cuts) - 1)]
        pieces = self._cut(self.processor.decode(sentences).translate(self._plain))
        if all(piece in self._known for piece in pieces):
            return pieces
        # The vocabulary lacks a capital, or tokens have joined into a control symbol.
        pieces = self._cut(self.natural(tokens).translate(self._plain))
        return [part for piece in pieces for part in ([piece] if piece in self._known else piece)]

    def decode(self, pieces: Pieces) -> str:
        """The normalised text that the model wrote."""
        text = "".join(piece for piece in pieces if piece in self._known)
        text = _BYTES.sub(_from_bytes, text).replace(WORD_START, " ").strip()
        if self.processor.tokenized:
            return text
        return _DIGIT.sub(
            lambda digit: str(int(digit[0])), normalise(text, self.processor.language)
        )

    def tokenise(self, text: str) -> list[str]:
        """One translation's tokens. Only its first capital will be restored, so only that goes."""
        return self.processor.truecase(" ".join(self.processor.split(text))).split()

    def closed(self, pieces: Pieces) -> Pieces:
        """A context with a full stop if it has no mark, or it would run into the next sentence."""
        return [*pieces, self._stop] if pieces and _WORD_END.search(pieces[-1]) else pieces

    def _length(self, token: str) -> int:
        text = token.strip(GLUE).translate(self._plain)
        if not text:
            return 1
        pieces = self._cut(text)
        is_spelled = len(pieces) <= _LONGEST_WORD and all(piece in self._known for piece in pieces)
        return len(pieces) if is_spelled else 0

    def _knows(self, text: str) -> bool:
        return all(piece in self._known for piece in self._cut(text))


class Codec:
    """The whole of a model's input and output for a sentence and the one before it.

        encoder reads     source prefix   previous source        source        end
        decoder writes    target prefix   previous translation   translation   end

    No symbol parts the two sentences, so a model reads this without being trained to.
    """

    def __init__(
        self,
        folder: Path,
        prompt: Prompt,
        vocabulary: Sequence[str],
        processors: tuple[TextProcessor, TextProcessor],
    ) -> None:
        self.prompt = prompt
        # In subwords. A longer sentence is translated in fragments, and is not trained on.
        self.longest_sentence = min(_LONGEST_SENTENCE, prompt.positions // 4)
        self.longest_context = self.longest_sentence // 2
        known = set(vocabulary).difference(prompt.reserved)
        self.source, self.target = (
            Subwords(processor, folder / Path(name).name, known)
            for processor, name in zip(processors, prompt.subword_files, strict=True)
        )

    def encoder_input(self, source: Pieces, previous: Pieces) -> Pieces:
        """The first row of the table above."""
        return [*self.prompt.source_prefix, *self.source.closed(previous), *source, self.prompt.end]

    def decoder_prefix(self, previous: Pieces) -> Pieces:
        """The second row, up to the translation."""
        return [*self.prompt.target_prefix, *self.target.closed(previous)]


def _load_cutter(file: Path) -> Callable[[str], Pieces]:
    """The function that cuts text into subwords, from a file of SentencePiece or `tokenizers`."""
    if file.suffix == ".json":
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(file))
        tokenizer.no_truncation()
        tokenizer.no_padding()
        return lambda text: tokenizer.encode(text, add_special_tokens=False).tokens
    from sentencepiece import SentencePieceProcessor

    model = SentencePieceProcessor(model_proto=file.read_bytes())
    return lambda text: model.encode(text, out_type=str)


def _from_bytes(match: re.Match[str]) -> str:
    return bytes.fromhex(match[0].replace("<0x", "").replace(">", "")).decode(errors="ignore")
