"""A trained network behind an interface of token strings. It keeps nothing between calls."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from anubad_corpora.progress import say
from anubad_nmt.context import Example, after_break, compose
from anubad_nmt.corpus import sorted_batches
from anubad_nmt.documents import in_waves
from anubad_nmt.hardware import choose_device, choose_precision
from anubad_nmt.loss import log_probabilities
from anubad_nmt.model import Transformer
from anubad_nmt.pieces import carry_through, split_long
from anubad_nmt.search import Search
from anubad_nmt.settings import Settings
from anubad_nmt.store import load_network
from anubad_nmt.subwords import Subwords

_SCORE_TOKENS = 2000

Previous = tuple[str, str]  # the sentence before: its source and its translation
NO_PREVIOUS: Previous = ("", "")


class Translation(NamedTuple):
    text: str
    context: str  # what the network was given with the sentence; empty if nothing
    cut: bool  # the length limit ended it


class Engine:
    def __init__(self, model: Transformer, subwords: Subwords, settings: Settings) -> None:
        """`score` runs in float32. The search uses bfloat16 on a CPU that has it, where a row of a
        product does not depend on the other rows, so batching cannot change a translation.

        A setting can rule out the GPU or bfloat16 but not demand it: models move between machines.
        """
        device = choose_device("cpu" if settings.device == "cpu" else "auto")
        exact = settings.precision == "float32" or device.type == "cuda"
        self._model, self._config, self._subwords = model.to(device), model.config, subwords
        searched = model.frozen(choose_precision("float32" if exact else "auto", device))
        self._search = Search(searched, settings.beam, settings.length_penalty)

    @classmethod
    def load(cls, network: Path, subwords: Path, settings: Settings) -> "Engine":
        return cls(load_network(network), Subwords.load(subwords), settings)

    def translate(
        self, documents: Sequence[Sequence[str]], previous: Previous | None = None
    ) -> list[list[str]]:
        """Translate documents; `previous` comes just before the first one's first sentence."""
        translated = self.translate_with_details(documents, previous)
        if cut := sum(sentence.cut for document in translated for sentence in document):
            say(f"Warning: {cut} translation(s) reached the length limit and may be incomplete.")
        return [[sentence.text for sentence in document] for document in translated]

    def translate_with_details(
        self, documents: Sequence[Sequence[str]], previous: Previous | None = None
    ) -> list[list[Translation]]:
        sources = [sentence for document in documents for sentence in document]
        follows = [place > 0 for document in documents for place in range(len(document))]
        previous_source, previous_output = previous or NO_PREVIOUS
        translations: dict[int, Translation] = {}

        def translate(numbers: list[int], contexts: list[str]) -> list[str]:
            wave = self._translate([sources[number] for number in numbers], contexts)
            translations.update(zip(numbers, wave, strict=True))
            return [translation.text for translation in wave]

        if self._config.side == "target":
            in_waves(follows, translate, previous_output)
        else:
            before = [sources[i - 1] if follows[i] else "" for i in range(1, len(sources))]
            translate(list(range(len(sources))), [previous_source, *before][: len(sources)])
        in_order = (translations[number] for number in range(len(sources)))
        return [list(islice(in_order, len(document))) for document in documents]

    def translate_in_contexts(
        self, sources: Sequence[str], contexts: Sequence[Previous | None]
    ) -> list[Translation]:
        """Translate each sentence after a given one. With references, this is for evaluation."""
        return self._translate(sources, [self._side(context) for context in contexts])

    def score(
        self, sources: Sequence[str], contexts: Sequence[Previous | None], targets: Sequence[str]
    ) -> list[float]:
        """log P(target | source, context) for each triple, the end of the sentence included."""
        examples, lengths = [], []
        for source, previous, target in zip(sources, contexts, targets, strict=True):
            texts = source, self._side(previous), target, (previous or NO_PREVIOUS)[1]
            encoded = self._subwords.encode(texts)
            examples.append(compose(self._config, *encoded))
            lengths.append(len(encoded[2]) + 1)
        scores = [0.0] * len(examples)
        for numbers in sorted_batches(examples, _SCORE_TOKENS):
            batch = [examples[number] for number in numbers]
            tokens = log_probabilities(self._model, batch).cpu()
            parts = tokens.split_with_sizes([len(example.target) for example in batch])
            for number, part in zip(numbers, parts, strict=True):
                # A 2-to-2 target begins with the previous sentence, which is not scored.
                scores[number] = float(part[-lengths[number] :].sum())
        return scores

    def _side(self, previous: Previous | None) -> str:
        source, target = previous or NO_PREVIOUS
        return {"none": "", "source": source, "target": target}[self._config.side]

    def _translate(self, sources: Sequence[str], contexts: Sequence[str]) -> list[Translation]:
        """A sentence longer than any in training goes in pieces, each with its context."""
        contexts = [self._usable(context) for context in contexts]
        split = [self._pieces(source) for source in sources]
        pairs = [
            (piece, context)
            for pieces, context in zip(split, contexts, strict=True)
            for piece in pieces
        ]
        found = self._search_all(pairs)
        translations = []
        for pieces, context in zip(split, contexts, strict=True):
            parts = [found[piece, context] for piece in pieces]
            text = " ".join(part.text for part in parts if part.text)
            translations.append(Translation(text, parts[0].context, any(p.cut for p in parts)))
        return translations

    def _usable(self, context: str) -> str:
        if self._config.side == "none":
            return ""
        # 2-to-2 translates its context too, so that cannot be shortened a subword at a time.
        return self._pieces(context)[-1] if self._config.translates_context else context

    def _pieces(self, sentence: str) -> list[str]:
        longest = self._config.longest_source
        if len(self._subwords.encode([sentence])[0]) <= longest:
            return [sentence]
        return split_long(sentence, self._subwords, longest)

    def _search_all(self, pairs: list[tuple[str, str]]) -> dict[tuple[str, str], Translation]:
        """The translation of each distinct (source, context)."""
        pairs = list(dict.fromkeys(pairs))
        examples: list[Example] = [
            compose(self._config, *self._subwords.encode(pair)) for pair in pairs
        ]
        found, without_break = {}, []
        for numbers in sorted_batches(examples, self._search.batch_tokens):
            hypotheses = self._search([examples[number] for number in numbers])
            for number, (ids, _, cut) in zip(numbers, hypotheses, strict=True):
                source, context = pairs[number]
                if self._config.translates_context and context:
                    ids = after_break(ids)
                    if len(ids) == 0:
                        without_break.append((source, context))
                text = carry_through(source, self._subwords.decode(ids), self._subwords)
                found[source, context] = Translation(text, context, cut)
        if without_break:
            alone = self._search_all([(source, "") for source, _ in without_break])
            found |= {pair: alone[pair[0], ""] for pair in without_break}
        return found
