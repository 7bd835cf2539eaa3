"""Small random corpora with links, and their phrase tables."""

import random
from itertools import product

import numpy as np

from anubad_corpora.core.bitext import encode_bitext
from anubad_corpora.core.ragged import from_rows
from anubad_smt.align.links import pack_links
from anubad_smt.phrases.building import PhraseSettings, build_table
from anubad_smt.phrases.table import load_table, unpad

SPANS = ["source_start", "target_start", "source_length", "target_length", "backward", "forward"]


def random_corpus(seed, size=60):
    """(source words, target words, links). Few words, so that pairs repeat with other links."""
    rng = random.Random(seed)
    corpus = []
    for _ in range(size):
        source, target = (rng.choices(words, k=rng.randint(0, 9)) for words in ("abc", "XYZ"))
        cells = product(range(len(source)), range(len(target)))
        links = {(i, j) for i, j in cells if rng.random() < (0.45 if i == j else 0.07)}
        corpus.append((source, target, links))
    return corpus


def encode(corpus):
    bitext = encode_bitext(*([" ".join(pair[side]) for pair in corpus] for side in range(2)))
    links = [np.array(sorted(pair[2]), np.int32).reshape(-1, 2) for pair in corpus]
    return bitext, from_rows([pack_links(*pair.T).tolist() for pair in links])


def built(tmp_path, corpus, **settings):
    """(source phrase, target phrase) -> entry, in the table's order."""
    path = tmp_path / "-".join(["table", *map(str, settings.values())])
    build_table(path, *encode(corpus), PhraseSettings(**settings))
    table = load_table(path)
    nodes = np.repeat(np.arange(len(table.keys)), np.diff(table.offsets))
    sources = map(table.source_words.decode, table.source_phrases(nodes).tolist())
    targets = map(table.target_words.decode, unpad(table.entries["target"]).tolist())
    pairs = [(tuple(s.split()), tuple(t.split())) for s, t in zip(sources, targets, strict=True)]
    assert len(set(pairs)) == len(pairs)
    return dict(zip(pairs, table.entries, strict=True))
