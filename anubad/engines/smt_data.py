"""What the phrase-based stages learn from: the prepared corpus, and the earlier stages' files.

Every stage's fingerprint covers this module and all that it imports, so it imports no trainer.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from anubad.model.manifest import BuiltStage
from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import line_batches
from anubad_corpora.core.ragged import Array
from anubad_corpora.core.vocabulary import split_tokens
from anubad_corpora.formats.entries import ReadOptions
from anubad_corpora.prepare.cleaning import MAX_TOKENS
from anubad_corpora.prepare.prepared import Prepared
from anubad_corpora.sets.word_lists import read_word_lists
from anubad_corpora.text.languages import Pair
from anubad_smt.align.links import Links
from anubad_smt.kernels.storage import load_arrays, load_bitext
from anubad_smt.morphology.segmentation import SEGMENTER_FILE, load_segmenter
from anubad_smt.phrases.domain_weights import domain_weights, find_parts

BITEXT_FILE, LINKS_FILE = "bitext.bin", "links.bin"
# The prepared files that `monolingual_sentences` reads.
HELD_OUT_FILES = ("dev.target", "test*.target", "text.target.json")

_SYNTHETIC_WEIGHT = 0.1  # of a back-translated pair


class TrainingData:
    """The training text as the stages so far have left it. Each part is read when first used."""

    def __init__(self, stages: Mapping[str, BuiltStage], threads: int) -> None:
        self.stages, self.threads = stages, threads  # the pipeline adds each stage as it finishes
        self.prepared = Prepared(stages["prepare"].folder, stages["prepare"].files)
        self._weights: dict[bool, Array] = {}

    @cached_property
    def bitext(self) -> Bitext:
        """The corpus, then the lexicon, then the back-translations."""
        return load_bitext(self.stages["words"].folder / BITEXT_FILE)

    @cached_property
    def links(self) -> Links:
        """The word alignment of `bitext`."""
        return Links(**load_arrays(self.stages["align"].folder / LINKS_FILE, "links"))

    @property
    def real_pairs(self) -> int:
        """How many pairs of `bitext` come before the back-translations."""
        synthetic = self.stages.get("back-translate")
        return self.bitext.source.rows - (int(synthetic.summary["pairs"]) if synthetic else 0)

    def real_text(self) -> tuple[Bitext, Links]:
        """Without the back-translations, whose word order and spelling are a model's."""
        source, target = (text.between(0, self.real_pairs) for text in self.bitext.texts)
        bitext = self.bitext._replace(source=source, target=target)
        return bitext, self.links.between(0, self.real_pairs)

    def aligned_inputs(self, with_weights: bool = True) -> list[BuiltStage]:
        """The `needs` of a stage that reads `bitext`, `links` and perhaps `pair_weights`."""
        needs = [self.stages["words"], self.stages["align"].only(LINKS_FILE)]
        if with_weights:
            needs.append(self.stages["prepare"].only(*Prepared.DEV_AND_ORIGIN_FILES))
        return needs

    def pair_weights(self, by_domain: bool) -> Array:
        """float32 [pair]: instance weights. `by_domain` favours the text that resembles dev."""
        if by_domain not in self._weights:
            weights = np.ones(self.bitext.source.rows, np.float32)  # the lexicon's stay at 1
            weights[self.real_pairs :] = _SYNTHETIC_WEIGHT
            if by_domain and (adapted := self._domain_weights()) is not None:
                weights[: len(adapted)] = adapted
            self._weights[by_domain] = weights
        return self._weights[by_domain]

    def _domain_weights(self) -> Array | None:
        """Dev is read whole, so that the table does not depend on the sample for tuning."""
        bitext, dev, words = self.bitext, self.prepared.sentences("dev"), self.stages["words"]
        if not dev.source:
            return None
        source, target = list(map(split_tokens, dev.source)), list(map(split_tokens, dev.target))
        if SEGMENTER_FILE in words.files:
            segmenter = load_segmenter(words.folder / SEGMENTER_FILE)
            source = [
                [piece for token in line for piece in segmenter.split(segmenter.fold(token))]
                for line in source
            ]
        wanted = bitext.source_words.encode(source), bitext.target_words.encode(target)
        origins = self.prepared.origins()
        corpus = [text.between(0, len(origins)) for text in bitext.texts]
        return domain_weights(find_parts(origins, corpus[0].lengths), corpus, wanted)


def lexicon_pairs(
    prepared: Prepared, paths: Sequence[Path], pair: Pair, reading: ReadOptions
) -> list[tuple[str, str]]:
    """A word list's entries, tokenised. With no `paths` there are none."""
    source, target = prepared.processors()
    entries = read_word_lists(paths, pair, reading) if paths else ()
    pairs = ((source.encode(entry.source), target.encode(entry.target)) for entry in entries)
    return [both for both in pairs if all(side and side.count(" ") < MAX_TOKENS for side in both)]


def monolingual_sentences(
    prepared: Prepared, paths: Sequence[Path], encoding: str | None
) -> Iterator[str]:
    """Extra target text, tokenised, without the sentences that we tune or are scored on."""
    _, target = prepared.processors()
    held_out = (line for name in prepared.held_out() for line in prepared.raw(name).target)
    reserved = {sentence for line in held_out for sentence in target.sentences(line)}
    count = 0
    for path in paths:
        for batch in line_batches(path, encoding):
            sentences = (sentence for line in batch for sentence in target.sentences(line))
            kept = [sentence for sentence in sentences if sentence not in reserved]
            count += len(kept)
            yield from kept
    if not count:
        raise AnubadError(f"{' and '.join(map(str, paths))}: no text to learn from")
