"""What each stage of the phrase-based recipe does. Each fills its folder and returns a summary."""

import random
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from anubad.model import Stage
from anubad.recipes import Job
from anubad.recipes.smt import (
    ALIGNER,
    BITEXT,
    FORMS,
    KENLM,
    LINKS,
    ORDER,
    TABLE,
    assemble,
    kenlm_judge,
    with_judge,
)
from anubad_corpora.bitext import Bitext
from anubad_corpora.cleaning import MAX_TOKENS
from anubad_corpora.corpus import Parallel
from anubad_corpora.errors import AnubadError
from anubad_corpora.lines import line_batches
from anubad_corpora.pairs import read_pairs
from anubad_corpora.prepare import Prepared
from anubad_corpora.progress import say
from anubad_corpora.ragged import Array, Ragged, concatenate, from_rows
from anubad_corpora.vocabulary import Vocabulary, split_tokens
from anubad_smt.align.aligner import save_aligner, train_aligner
from anubad_smt.align.links import Links
from anubad_smt.formats.arpa import open_language_model
from anubad_smt.formats.pairs import read_two_files
from anubad_smt.lm.ensemble import add_foreign_model, train_ensemble
from anubad_smt.order.model import save_order_model, train_order_model
from anubad_smt.phrases.relevance import find_parts, relevance
from anubad_smt.phrases.scoring import build_table
from anubad_smt.rescoring import RescoringEngine
from anubad_smt.settings import CHOSEN_ON_DEV, LIMITS, Settings
from anubad_smt.storage import load_arrays, load_bitext, save_arrays, save_bitext
from anubad_smt.tune.tuner import DevSet, Score, tune
from anubad_smt.words.forms import learn_forms, load_forms
from anubad_smt.words.learning import learn_guesses

Summary = dict[str, Any]


@dataclass(frozen=True)
class Stages:
    job: Job
    settings: Settings
    done: Mapping[str, Stage]

    def words(self, folder: Path) -> Summary:
        """The training text as the tables will hold it, with the lexicon's entries at its end."""
        source_file, target_file = (
            self._prepared.folder / f"train.{side}" for side in ("source", "target")
        )
        bitext = read_two_files(source_file, target_file, self.job.threads)
        entries = list(self._lexicon())
        sides = [
            concatenate([text, words.add([entry[side] for entry in entries])])
            for side, (text, words) in enumerate(zip(bitext[:2], bitext[2:], strict=True))
        ]
        bitext = bitext._replace(source=sides[0], target=sides[1])
        summary: Summary = {"lexicon": len(entries)}
        if self.settings.word_forms:
            forms = learn_forms(bitext.source, bitext.source_words, self.settings.suffixes)
            forms.save(folder / FORMS)
            source, pieces = forms.cut(bitext.source, bitext.source_words)
            bitext = bitext._replace(source=source, source_words=pieces)
            summary["suffixes"] = " ".join(forms.suffixes)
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
        model, accuracy = train_order_model(self._bitext, self._links, self._relevance)
        save_order_model(folder / ORDER, model)
        return {"word pairs ordered rightly": round(accuracy, 3)}

    def guesses(self, folder: Path) -> Summary:
        wanted = self.settings.variants, self.settings.transliteration
        return learn_guesses(folder, self._bitext, self._links, *wanted, self.job.threads)

    def lm(self, folder: Path) -> Summary:
        # The vocabulary extends the phrase table's, so the two share their word ids.
        words, settings, threads = self._bitext.target_words.copy(), self.settings, self.job.threads
        foreign = open_language_model(self.job.lm, threads) if self.job.lm else None
        texts = [self._bitext.target, *([self._mono(words)] if self.job.mono else [])]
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

    def rescore(self, engine: RescoringEngine) -> Summary:
        dev = self._dev
        history: list[Score] = []
        if dev.source:
            lines = groupby(zip(dev.documents, dev.source, strict=True), itemgetter(0))
            documents = [[sentence for _, sentence in members] for _, members in lines]
            engine, history = engine.tuned(documents, dev.target)
        if not engine.weights[0]:
            say("Rescoring gained nothing on dev, so it has no say in the translations")
        return {"weights": list(engine.weights), "rounds": _curve(history)}

    @cached_property
    def _prepared(self) -> Prepared:
        return Prepared(self.job.prepared.folder)

    @cached_property
    def _bitext(self) -> Bitext:
        return load_bitext(self.done["words"].folder / BITEXT)

    @cached_property
    def _links(self) -> Links:
        return Links(**load_arrays(self.done["align"].folder / LINKS, "links"))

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
        """The extra target text, without the sentences that we tune or are scored on."""
        prepared, (_, target) = self._prepared, self._prepared.processors()
        held_out = (line for name in prepared.held_out() for line in prepared.raw(name).target)
        reserved = {sentence for line in held_out for sentence in target.sentences(line)}
        parts = [from_rows([])]
        for path in self.job.mono:
            for batch in line_batches(path, self.job.reading.encoding):
                sentences = (sentence for line in batch for sentence in target.sentences(line))
                parts.append(words.add([own for own in sentences if own not in reserved]))
        if not (text := concatenate(parts)).rows:
            raise AnubadError(f"{' and '.join(map(str, self.job.mono))}: no text to learn from")
        return text

    @cached_property
    def _relevance(self) -> Array:
        """Dev is read whole, so that the table does not depend on the sample for tuning."""
        bitext, dev = self._bitext, self._prepared.sentences("dev")
        weights = np.ones(bitext.source.rows, np.float32)  # the lexicon's stay at 1
        if self.settings.relevance and dev.source:
            source, target = (list(map(split_tokens, side)) for side in dev[:2])
            if self.settings.word_forms:
                forms = load_forms(self.done["words"].folder / FORMS)
                source = [[p for t in line for p in forms.split(forms.fold(t))] for line in source]
            wanted = bitext.source_words.encode(source), bitext.target_words.encode(target)
            origins = self._prepared.origins()
            corpus = [text.between(0, len(origins)) for text in bitext[:2]]
            weights[: len(origins)] = relevance(
                find_parts(origins, corpus[0].lengths), corpus, wanted
            )
        return weights


def _curve(history: list[Score]) -> list[dict[str, float]]:
    return [{"chrf": score.chrf, "bleu": score.bleu} for score in history]
