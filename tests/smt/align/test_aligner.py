import random

import numpy as np
import pytest

from anubad_corpora.core.bitext import encode_bitext
from anubad_corpora.core.errors import AnubadError
from anubad_smt.align import cells, posteriors, translation_table
from anubad_smt.align.aligner import (
    AlignerSettings,
    align,
    load_aligner,
    save_aligner,
    train_aligner,
)
from anubad_smt.align.links import link_pairs
from anubad_smt.align.posteriors import MODEL_1
from anubad_smt.kernels import spill
from tests.smt.align import naive

SOURCE = ["house", "houses", "Housing", "book", "books", "red", "taxi", "go"]
TARGET = ["ghor", "ghorbor", "ghorot", "kitap", "kitapbor", "ronga", "taxi", "ja"]


def toy_pairs(count, longest, seed=0):
    """Word-for-word translations, in any order."""
    draw = random.Random(seed)
    picks = [draw.sample(range(len(SOURCE)), draw.randint(1, longest)) for _ in range(count)]
    return [([SOURCE[w] for w in p], [TARGET[w] for w in draw.sample(p, len(p))]) for p in picks]


def encode(pairs):
    return encode_bitext(*([" ".join(pair[side]) for pair in pairs] for side in range(2)))


def as_sets(links):
    return [set(link_pairs(links, row)) for row in range(links.rows)]


@pytest.fixture(scope="module")
def slow_training():
    pairs = [(source, target[: 2 + n % 2]) for n, (source, target) in enumerate(toy_pairs(30, 3))]
    return pairs, *naive.train(pairs, AlignerSettings(2, 2))


@pytest.mark.parametrize("threshold", [0.02, 0.2, 0.5, 0.9])
def test_training_equals_plain_em(slow_training, threshold):
    pairs, means, jumps = slow_training
    aligner, links = train_aligner(encode(pairs), AlignerSettings(2, 2, threshold=threshold))
    assert aligner.jumps == pytest.approx(jumps, rel=1e-3)
    assert as_sets(links) == [set(map(tuple, np.argwhere(mean > threshold))) for mean in means]


@pytest.mark.parametrize("links", ["posterior", "grow-diag-final-and"])
@pytest.mark.parametrize("hmm_rounds", [0, 3])
def test_the_true_links_are_found(links, hmm_rounds):
    pairs = toy_pairs(400, 6)
    settings = AlignerSettings(6, hmm_rounds, (translation_table.WHOLE_WORD,), links)
    truth = [{(i, t.index(TARGET[SOURCE.index(e)])) for i, e in enumerate(s)} for s, t in pairs]
    found = as_sets(train_aligner(encode(pairs), settings)[1])
    assert all(map(set.issubset, found, truth))
    assert sum(map(len, found)) >= (0.8 if hmm_rounds else 1) * sum(map(len, truth))


def test_threads_sections_and_the_disk_change_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(posteriors, "_BLOCK_ROWS", 50)
    monkeypatch.setattr(translation_table, "_PAIRS_AT_ONCE", 10)
    bitext, results = encode(toy_pairs(3000, 8)), set()
    for threads in (1, 2, 5):
        aligner, links = train_aligner(bitext, AlignerSettings(2, 1), threads)
        save_aligner(tmp_path / "aligner", aligner)
        results.add(((tmp_path / "aligner").read_bytes(), links.values.tobytes()))
        monkeypatch.setattr(cells, "_CELLS_AT_ONCE", 9000 // threads)
        monkeypatch.setattr(spill, "IN_MEMORY", 50_000)
    assert len(results) == 1


def test_a_saved_aligner_links_old_text_alike_and_new_words_by_their_stems(tmp_path):
    pairs, settings = toy_pairs(300, 5), AlignerSettings()
    aligner, links = train_aligner(encode(pairs), settings)
    save_aligner(tmp_path / "aligner", aligner)
    aligner = load_aligner(tmp_path / "aligner", standalone=True)
    assert as_sets(align(aligner, encode(pairs[::-1]), settings)) == as_sets(links)[::-1]
    new = encode_bitext(["go bookish", "bookish go", "go Ram"], ["ja kitapkhon"] * 2 + ["ja Raam"])
    straight, crossed = {(0, 0), (1, 1)}, {(0, 1), (1, 0)}
    assert as_sets(align(aligner, new, settings)) == [straight, crossed, straight]


def test_a_saved_model1_aligner_stays_model1(tmp_path):
    bitext, settings = encode(toy_pairs(300, 5)), AlignerSettings(hmm_rounds=0)
    aligner, links = train_aligner(bitext, settings)
    save_aligner(tmp_path / "aligner", aligner)
    aligner = load_aligner(tmp_path / "aligner", standalone=True)
    assert aligner.model == MODEL_1
    assert as_sets(align(aligner, bitext, AlignerSettings())) == as_sets(links)


@pytest.mark.parametrize("source", [[], [""], ["a " * 1001]])
def test_nothing_to_align_gives_no_links(source):
    bitext = encode_bitext(source, ["b"] * len(source))
    aligner, links = train_aligner(bitext, AlignerSettings())
    assert (
        links.tolist() == align(aligner, bitext, AlignerSettings()).tolist() == [[]] * len(source)
    )


@pytest.mark.parametrize(
    "bad", [{"links": "union"}, {"threshold": 1}, {"model1_rounds": 0}, {"stem_lengths": ()}]
)
def test_bad_settings_are_refused(bad):
    with pytest.raises(AnubadError):
        AlignerSettings(**bad)
