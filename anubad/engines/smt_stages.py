"""What each stage of the phrase-based recipe does. Each fills its folder and returns a summary."""

import random
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from anubad.engines import TrainingJob
from anubad.engines.back_translation import back_translate
from anubad.engines.smt import (
    ALIGNER,
    BITEXT,
    CHOICE,
    FORMS,
    KENLM,
    LINKS,
    ORDER,
    TABLE,
    assemble,
    kenlm_judge,
    with_judge,
)
from anubad.model.manifest import BuiltStage
from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import line_batches, read_lines
from anubad_corpora.core.progress import say
from anubad_corpora.core.ragged import Array, Ragged, concatenate
from anubad_corpora.core.vocabulary import Vocabulary, split_tokens
from anubad_corpora.formats.readers import read_pairs
from anubad_corpora.prepare.cleaning import MAX_TOKENS
from anubad_corpora.prepare.prepared import Prepared
from anubad_corpora.sets.corpus import Parallel
from anubad_smt.align.aligner import save_aligner, train_aligner
from anubad_smt.align.bitext_files import read_two_files
from anubad_smt.align.links import Links
from anubad_smt.features.word_choice.model import save_choice_model, train_choice_model
from anubad_smt.features.word_order.model import save_order_model, train_order_model
from anubad_smt.kernels.storage import load_arrays, load_bitext, save_arrays, save_bitext
from anubad_smt.lm.arpa import open_language_model
from anubad_smt.lm.ensemble import add_foreign_model, train_ensemble
from anubad_smt.morphology.segmentation import load_segmenter, train_segmenter
from anubad_smt.phrases.domain_weights import domain_weights, find_parts
from anubad_smt.phrases.scoring import build_table
from anubad_smt.reranking import RerankingEngine
from anubad_smt.settings import CHOSEN_ON_DEV, LIMITS, Settings
from anubad_smt.tune.tuner import DevSet, Score, tune
from anubad_smt.unknown.training import train_unknown_word_handler

Summary = dict[str, Any]

_MADE_UP_RELEVANCE = 0.1  # of a back-translated pair
_LINES_AT_ONCE = 20_000


@dataclass(frozen=True)
class Stages:
    job: TrainingJob
    settings: Settings
    done: Mapping[str, BuiltStage]

    def back(self, folder: Path) -> Summary:
        return back_translate(self.job, self.settings, self._mono_sentences(), folder)

    def words(self, folder: Path) -> Summary:
        """The text as the tables will hold it: the corpus, the lexicon, the back-translations."""
        source_file, target_file = (
            self._prepared.folder / f"train.{side}" for side in ("source", "target")
        )
        bitext = read_two_files(source_file, target_file, self.job.threads)
        entries = list(self._lexicon())
        bitext = _extended(bitext, *([entry[side] for entry in entries] for side in (0, 1)))
        summary: Summary = {"lexicon": len(entries)}
        forms = None
        if self.settings.word_forms:
            forms = train_segmenter(bitext.source, bitext.source_words, self.settings.suffixes)
            forms.save(folder / FORMS)
            summary["suffixes"] = " ".join(forms.suffixes)
        if made := self.done.get("back-translate"):
            bitext = _extended(bitext, *(read_lines(made.folder / n) for n in ("source", "target")))
        if forms:
            source, pieces = forms.cut(bitext.source, bitext.source_words)
            bitext = bitext._replace(source=source, source_words=pieces)
        save_bitext(folder / BITEXT, bitext)
        return summary

    def align(self, folder: Path) -> Summary:
        aligner, links = train_aligner(self._bitext, self.settings.aligner, self.job.threads)
        save_aligner(folder / ALIGNER, aligner)
        save_arrays(folder / LINKS, "links", links._asdict())
        return {"links": len(links.values)}

    def phrases(self, folder: Path) -> Summary:
        weights = self._relevance if self.settings.enriched else None
        inputs = self._bitext, self._links, self.settings.phrases, self.job.threads, weights
        return {"entries": build_table(folder / TABLE, *inputs)}

    def order(self, folder: Path) -> Summary:
        model, accuracy = train_order_model(*self._real, self._relevance[: self._real_pairs])
        save_order_model(folder / ORDER, model)
        return {"word pairs ordered rightly": round(accuracy, 3)}

    def choice(self, folder: Path) -> Summary:
        model, loss = train_choice_model(self._bitext, self._links, self._relevance)
        save_choice_model(folder / CHOICE, model)
        return {"loss": round(loss, 3)}

    def guesses(self, folder: Path) -> Summary:
        wanted = self.settings.variants, self.settings.transliteration
        return train_unknown_word_handler(folder, *self._real, *wanted, self.job.threads)

    def lm(self, folder: Path) -> Summary:
        # The vocabulary extends the phrase table's, so the two share their word ids.
        words, settings, threads = self._bitext.target_words.copy(), self.settings, self.job.threads
        foreign = open_language_model(self.job.lm, threads) if self.job.lm else None
        texts = [self._bitext.target.between(0, self._real_pairs)]
        texts += [self._mono(words)] if self.job.mono else []
        train_ensemble(
            folder, texts, words, settings.language_model, settings.word_classes, threads
        )
        if foreign:
            add_foreign_model(folder, words, *foreign)
        return {"words": [len(text.values) for text in texts], "vocabulary": words.size}

    def tune(self, folder: Path) -> Summary:
        settings, dev = self.settings, self._dev
        engine = assemble(self.done, settings, self.job.threads)
        decoder = engine.decoder
        history: list[Score] = []
        if settings.tuning_rounds and dev.source:
            sources = [analysed.source for analysed in engine.analyse(dev.source)]
            dev_set = DevSet(decoder, sources, dev.target, self.job.threads)
            others = LIMITS[1:] if settings.distortion_limit == CHOSEN_ON_DEV else ()
            decoder, history = tune(decoder, dev_set, settings.tuning_rounds, others)
        elif settings.tuning_rounds:
            say("The corpus is too small to spare a dev set, so the weights are not tuned")
        return {
            "weights": decoder.layout.named(decoder.weights),
            "distortion_limit": decoder.settings.distortion_limit,
            "rounds": _curve(history),
        }

    def kenlm(self, folder: Path) -> Summary:
        """The model folder gets its own copy, so that it can be moved."""
        assert self.job.rescore
        judge = kenlm_judge(shutil.copyfile(self.job.rescore, folder / KENLM))
        return self.rescore(with_judge(self.done, self.settings, self.job.threads, judge))

    def rescore(self, engine: RerankingEngine) -> Summary:
        dev = self._dev
        history: list[Score] = []
        if dev.source:
            lines = groupby(zip(dev.documents, dev.source, strict=True), itemgetter(0))
            documents = [[sentence for _, sentence in members] for _, members in lines]
            engine, history = engine.tuned(documents, dev.target)
        if not any(engine.weights):
            say("Rescoring gained nothing on dev, so it has no say in the translations")
        return {"weights": list(engine.weights), "rounds": _curve(history)}

    @cached_property
    def _prepared(self) -> Prepared:
        return Prepared(self.job.prepared.folder, self.job.prepared.files)

    @cached_property
    def _bitext(self) -> Bitext:
        return load_bitext(self.done["words"].folder / BITEXT)

    @cached_property
    def _links(self) -> Links:
        return Links(**load_arrays(self.done["align"].folder / LINKS, "links"))

    @property
    def _real_pairs(self) -> int:
        made = self.done.get("back-translate")
        return self._bitext.source.rows - (made.summary["pairs"] if made else 0)

    @property
    def _real(self) -> tuple[Bitext, Links]:
        """Without the back-translations, whose word order and spellings are our own guesses."""
        source, target, links = (
            rows.between(0, self._real_pairs) for rows in (*self._bitext[:2], self._links)
        )
        return self._bitext._replace(source=source, target=target), links

    @cached_property
    def _dev(self) -> Parallel:
        """A seeded sample, without the lines that are too long to train on."""
        dev = self._prepared.sentences("dev")
        pairs = enumerate(zip(dev.source, dev.target, strict=True))
        usable = [at for at, pair in pairs if max(s.count(" ") for s in pair) < 2 * MAX_TOKENS]
        size = min(len(usable), self.settings.tuning_sentences)
        return dev.select(sorted(random.Random(self.settings.seed).sample(usable, size)))

    def _lexicon(self) -> Iterator[tuple[str, str]]:
        source, target = self._prepared.processors()
        job = self.job
        for entry in read_pairs(job.lexicon, job.pair, job.reading) if job.lexicon else ():
            pair = source.encode(entry.source), target.encode(entry.target)
            if all(side and side.count(" ") < MAX_TOKENS for side in pair):
                yield pair

    def _mono(self, words: Vocabulary) -> Ragged:
        sentences = self._mono_sentences()
        batches = iter(lambda: list(islice(sentences, _LINES_AT_ONCE)), [])
        return concatenate(list(map(words.add, batches)))

    def _mono_sentences(self) -> Iterator[str]:
        """The extra target text, without the sentences that we tune or are scored on."""
        prepared, (_, target) = self._prepared, self._prepared.processors()
        held_out = (line for name in prepared.held_out() for line in prepared.raw(name).target)
        reserved = {sentence for line in held_out for sentence in target.sentences(line)}
        count = 0
        for path in self.job.mono:
            for batch in line_batches(path, self.job.reading.encoding):
                sentences = (sentence for line in batch for sentence in target.sentences(line))
                kept = [sentence for sentence in sentences if sentence not in reserved]
                count += len(kept)
                yield from kept
        if not count:
            raise AnubadError(f"{' and '.join(map(str, self.job.mono))}: no text to learn from")

    @cached_property
    def _relevance(self) -> Array:
        """Dev is read whole, so that the table does not depend on the sample for tuning."""
        bitext, dev = self._bitext, self._prepared.sentences("dev")
        weights = np.ones(bitext.source.rows, np.float32)  # the lexicon's stay at 1
        weights[self._real_pairs :] = _MADE_UP_RELEVANCE
        if self.settings.relevance and dev.source:
            source, target = (list(map(split_tokens, side)) for side in dev[:2])
            if self.settings.word_forms:
                forms = load_segmenter(self.done["words"].folder / FORMS)
                source = [[p for t in line for p in forms.split(forms.fold(t))] for line in source]
            wanted = bitext.source_words.encode(source), bitext.target_words.encode(target)
            origins = self._prepared.origins()
            corpus = [text.between(0, len(origins)) for text in bitext[:2]]
            weights[: len(origins)] = domain_weights(
                find_parts(origins, corpus[0].lengths), corpus, wanted
            )
        return weights


def _extended(bitext: Bitext, sources: list[str], targets: list[str]) -> Bitext:
    source = concatenate([bitext.source, bitext.source_words.add(sources)])
    target = concatenate([bitext.target, bitext.target_words.add(targets)])
    return bitext._replace(source=source, target=target)


def _curve(history: list[Score]) -> list[dict[str, float]]:
    return [{"chrf": score.chrf, "bleu": score.bleu} for score in history]
