"""Small random translation models, and the search done slowly, from its definition."""

import random
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.ragged import from_rows, offsets_of
from anubad_corpora.core.vocabulary import UNKNOWN, Vocabulary
from anubad_smt.decode.decoder import MAX_BEAM, Decoder, SearchSettings
from anubad_smt.decode.options import Source
from anubad_smt.engine import PhraseEngine
from anubad_smt.lm.automaton import compile_automaton, score_sentences
from anubad_smt.lm.estimate import LanguageModelSettings, estimate
from anubad_smt.online.phrase_table import DynamicTable
from anubad_smt.phrases.table import NO_WORD, PhraseTable, entry_type
from anubad_smt.unknown.source import SourcePreprocessor

SOURCE_WORDS, TARGET_WORDS = "abcd", "STUVWXYZ"
TABLE_SCORES = 2
UNPRUNED = {"beam": MAX_BEAM, "table_limit": 0, "optimism": 1.0}  # the last makes bounds safe


class Translation(NamedTuple):
    target: tuple[str, ...]
    scores: tuple[float, ...] = (0.0,) * TABLE_SCORES
    reordering: tuple[float, ...] = (0.0,) * 6
    is_unknown: bool = False
    links: tuple[tuple[int, int], ...] = ()  # (source, target)


class Toy(NamedTuple):
    phrases: dict[tuple[str, ...], list[Translation]]
    decoder: Decoder


def make_toy(seed, models=1, translations=2, **settings):
    """Some targets are empty. Every language model but the first sees classes of words."""
    rng = random.Random(seed)

    def logs(count):
        return tuple(float(np.float32(-3 * rng.random())) for _ in range(count))

    def translation():
        target = tuple(rng.choices(TARGET_WORDS, k=rng.choice([0, 1, 1, 1, 2, 2, 3])))
        return Translation(target, logs(TABLE_SCORES), logs(6))

    sources = [(word,) for word in SOURCE_WORDS]
    sources += [tuple(rng.choices(SOURCE_WORDS, k=rng.randint(2, 3))) for _ in range(16)]
    phrases = {s: [translation() for _ in range(rng.randint(1, translations))] for s in sources}
    words = Vocabulary(TARGET_WORDS)
    text = words.encode([rng.choices(TARGET_WORDS, k=rng.randint(1, 6)) for _ in range(40)])
    maps = [None] + [
        np.array([0, 1, 2, *rng.choices(range(3, 7), k=len(TARGET_WORDS))], np.int32)
        for _ in range(models - 1)
    ]
    lms = tuple(
        language_model(text if ids is None else text._replace(values=ids[text.values]), order)
        for ids, order in zip(maps, (3, 4, 2, 1), strict=False)
    )
    weights = [1, rng.uniform(-2, 0), rng.uniform(-1, 1)]
    weights += [rng.uniform(-0.1, 0.6) for _ in range(7 + models + TABLE_SCORES)]
    settings = SearchSettings(**settings)
    return Toy(
        phrases, Decoder(table_of(phrases), words, lms, tuple(maps), np.array(weights), settings)
    )


def with_feature(decoder, feature, weights):
    weights = np.append(decoder.weights, weights)
    return replace(decoder, features=[*decoder.features, feature], weights=weights)


def engine_of(decoder, threads):
    return PhraseEngine(decoder, SourcePreprocessor(), DynamicTable(), threads)


def language_model(text, order):
    size = Vocabulary(TARGET_WORDS).size
    return compile_automaton(estimate(text, size, LanguageModelSettings(order=order)))


def table_of(phrases):
    source_words, target_words = Vocabulary(), Vocabulary(TARGET_WORDS)
    ids = {tuple(source_words[word] for word in phrase): phrase for phrase in phrases}
    prefixes = {phrase[:n] for phrase in ids for n in range(1, len(phrase) + 1)}
    nodes = sorted(prefixes, key=lambda prefix: (len(prefix), prefix))
    keys = [(nodes.index(node[:-1]) + 1 if node[1:] else 0) << 32 | node[-1] for node in nodes]
    runs = [phrases[ids[node]] if node in ids else [] for node in nodes]
    entries = np.zeros(sum(map(len, runs)), entry_type(TABLE_SCORES, 3))
    for entry, one in zip(entries, (one for run in runs for one in run), strict=True):
        entry["scores"], entry["reordering"] = one.scores, one.reordering
        entry["target"] = [*map(target_words.get, one.target), *[NO_WORD] * 3][:3]
        entry["links"] = sum(1 << 8 * target + source for source, target in one.links)
    offsets = offsets_of(list(map(len, runs)))
    return PhraseTable(np.array(keys, np.int64), offsets, entries, source_words, target_words)


def random_sentences(seed, count, longest):
    """One word in nine is unknown."""
    rng = random.Random(seed)
    words = SOURCE_WORDS * 2 + "?"
    return [Source(rng.choices(words, k=rng.randint(0, longest))) for _ in range(count)]


def options_of(toy, source):
    """Every (start, stop, translation) that a derivation may use."""
    words = tuple(source.words)
    spans = [(i, j) for i in range(len(words)) for j in range(i + 1, len(words) + 1)]
    options = [(i, j, one) for i, j in spans for one in toy.phrases.get(words[i:j], [])]
    forced = []
    for s in source.extra_options:
        one = Translation(tuple(s.target), tuple(s.scores), is_unknown=s.is_unknown)
        (forced if s.is_forced else options).append((s.start, s.stop, one))
    for i, word in enumerate(words):
        if all(option[:2] != (i, i + 1) for option in options):
            options.append((i, i + 1, Translation((word,), is_unknown=True)))
    return forced + [o for o in options if all(o[1] <= i or j <= o[0] for i, j, _ in forced)]


def derivations(options, free, limit, previous_stop=0):
    """No jump exceeds the limit, and neither would the jump back to the first free word."""
    if not free:
        yield []
    for start, stop, one in options:
        span = set(range(start, stop))
        is_near = span <= free and abs(start - previous_stop) <= limit
        if is_near and (start == min(free) or stop - min(free) <= limit):
            for rest in derivations(options, free - span, limit, stop):
                yield [(start, stop, one), *rest]


def features_of(decoder, steps):
    reordering, distortion, previous = np.zeros(6), 0, (None, 0, None)
    for start, stop, one in steps:
        orientation = 0 if start == previous[1] else 1 if stop == previous[0] else 2
        reordering[orientation] += one.reordering[orientation]
        reordering[3 + orientation] += previous[2].reordering[3 + orientation] if previous[2] else 0
        distortion -= abs(start - previous[1])
        previous = start, stop, one
    ids = [decoder.target_words.get(word, UNKNOWN) for *_, one in steps for word in one.target]
    named = {
        "unknown_word": -100 * sum(one.is_unknown for *_, one in steps),
        "word_penalty": -len(ids),
        "phrase_penalty": len(steps),
        "distortion": distortion,
        "reordering": reordering,
        "language_model": [
            score_sentences(model, from_rows([ids if classes is None else classes[ids]]))[0]
            for model, classes in zip(decoder.models, decoder.word_maps, strict=True)
        ],
        "translation": sum(np.array(one.scores) for *_, one in steps),
    }
    return decoder.feature_index.vector({name: np.atleast_1d(v) for name, v in named.items()})


def exhaustive_search(toy, source):
    """The (score, text) of every derivation, best first."""
    decoder, free = toy.decoder, set(range(len(source.words)))
    found = [
        (
            features_of(decoder, steps) @ decoder.weights,
            " ".join(word for *_, one in steps for word in one.target),
        )
        for steps in derivations(options_of(toy, source), free, decoder.settings.distortion_limit)
    ]
    return sorted(found, reverse=True)


def lists_of(decoded):
    """Each sentence's (score, text) pairs."""
    pairs = list(zip(decoded.derivations.scores.tolist(), decoded.texts(), strict=True))
    first = decoded.derivations.first
    return [pairs[first[n] : first[n + 1]] for n in range(len(first) - 1)]
