"""A generated task that cannot be solved without context, and small random networks.

Each sentence names a noun, and each after a document's first has a pronoun whose translation
agrees with the gender of the noun in the previous target sentence. With `synonyms`, a noun has a
translation of each gender, chosen at random, so the previous source sentence is no help.
"""

import random

import numpy as np
import torch

import anubad
from anubad_nmt.config import NetworkConfig
from anubad_nmt.data.context import compose
from anubad_nmt.data.subwords import SYMBOLS
from anubad_nmt.network.transformer import Transformer

NOUNS = ["cat", "dog", "hen", "fox", "owl", "elk"]
VERBS = ["sees", "hears", "finds", "likes", "feeds", "wakes", "calls", "meets"]
ADVERBS = ["now", "here", "again", "often", "too", "first", "late", "well"]
PRONOUNS = {"o": "il", "a": "ela"}
SMALL = {
    "width": 32,
    "heads": 2,
    "feed_forward": 64,
    "encoder_layers": 1,
    "decoder_layers": 1,
    "subwords": 300,
    "batch_tokens": 300,
    "learning_rate": 0.02,
    "dropout": 0.05,
    "word_dropout": 0.0,
    "epochs": 14,
    "context_share": 0.6,
    "beam": 2,
    "device": "cpu",
    "precision": "float32",
}


def make_set(documents, seed, synonyms=False):
    draw = random.Random(seed)
    source, target, ids = [], [], []
    for document in range(documents):
        gender = None
        for _ in range(5):
            noun, verb, adverb = draw.choice(NOUNS), draw.choice(VERBS), draw.choice(ADVERBS)
            subject, pronoun = ("it", PRONOUNS[gender]) if gender else ("we", "nu")
            gender = draw.choice("oa") if synonyms else "oa"[NOUNS.index(noun) % 2]
            source.append(f"{subject} {verb} {noun} {adverb}")
            target.append(f"{pronoun} {verb[::-1]} {adverb[::-1]} {noun}{gender}")
            ids.append(f"d{document}")
    return source, target, ids


def write_corpus(folder, synonyms=False, documents=240, with_ids=True):
    folder.mkdir()
    for seed, (name, size) in enumerate({"train": documents, "dev": 10, "test": 10}.items()):
        suffixes = ["en", "de", "docs"][: 2 + with_ids]
        for suffix, lines in zip(suffixes, make_set(size, seed, synonyms), strict=False):
            (folder / f"{name}.{suffix}").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return folder


def train(folder, model="model", corpus="corpus", minutes=None, start_from=None, **settings):
    return anubad.train(
        "ctx-nmt",
        "en-de",
        corpus=folder / corpus,
        model=folder / model,
        tokenized=True,
        threads=1,
        minutes=minutes,
        start_from=start_from,
        settings=SMALL | settings,
    )


def agreement(outputs, ids):
    """The share of pronouns that agree with the noun of the output before."""
    later = [i for i in range(1, len(ids)) if ids[i] == ids[i - 1]]
    return np.mean([outputs[i].split()[0] == PRONOUNS.get(outputs[i - 1][-1]) for i in later])


def random_network(vocabulary=40, seed=0, **config):
    """Every weight is disturbed, so that the gate lets context through."""
    torch.manual_seed(seed)
    model = Transformer(
        NetworkConfig(vocabulary, 16, 2, 32, 2, 2, **config), torch.arange(vocabulary)
    )
    with torch.no_grad():
        for weight in model.parameters():
            weight += 0.2 * torch.randn_like(weight)
        if model.config.lexical_prior:
            model.lexical_prior.targets.random_(vocabulary)
            model.lexical_prior.chances.uniform_(0, 0.1)
            model.lexical_prior.rates.uniform_()
    return model


def random_examples(config, count, seed=0, longest=20):
    draw = np.random.default_rng(seed)

    def sentence(shortest):
        length = draw.integers(shortest, longest + 1)
        return draw.integers(SYMBOLS, config.vocabulary, length, dtype=np.int32)

    return [compose(config, *map(sentence, (1, 0, 1, 1, 0))) for _ in range(count)]


_PRIORS = {"position_bias": True, "lexical_prior": True}
SYSTEMS = [
    {"side": "none", **_PRIORS, "length_ratio": 1.3},
    {"side": "target", "architecture": "multi-encoder", "context_layers": 2},
    {"side": "target", "architecture": "concat", **_PRIORS},
    {"side": "source", "architecture": "concat-2to2"},
    {"side": "target", "architecture": "pointer", **_PRIORS},
]
POINTER = SYSTEMS[-1]
