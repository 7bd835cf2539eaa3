from dataclasses import replace
from itertools import product

import numpy as np
import pytest

import anubad
from anubad.engines import smt
from anubad.model.manifest import Model
from anubad_smt.features.polarity import Role
from tests.smt.fidelity import made_up
from tests.smt.fidelity.made_up import NEVER_NEGATED, NOUNS, SUBJECTS, VERBS, decode, engine_of

# Free translations, which teach the table a positive "not drink"; and one more negative form.
MISLEADING = [
    *[(f"{s} drink {n}.", f"{SUBJECTS[s]} {NOUNS[n]} pie.") for s, n in product(SUBJECTS, NOUNS)],
    *[(f"you do not drink {noun}.", f"tumi {what} pie.") for noun, what in NOUNS.items()],
    *[(f"{subject} do not store it.", f"{who} narakhe.") for subject, who in SUBJECTS.items()],
]
NEGATIVE = {f"na{verb}" for verb in VERBS.values()}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return made_up.train(tmp_path_factory.mktemp("negation"), MISLEADING)


def negations(words):
    return len(NEGATIVE.intersection(words))


def test_the_affix_is_learned_from_the_other_languages_seeds(model):
    assert "na-" in model.stages["fidelity"].summary["negative affixes"].split()


@pytest.mark.parametrize("pattern", ["we do not {} {} .", "they {} no {} .", "you never {} {} ."])
def test_every_negation_reaches_its_own_verb(model, pattern):
    engine = engine_of(model)
    for (verb, does), noun in product(VERBS.items(), NOUNS):
        words = decode(engine, pattern.format(verb, noun))
        assert f"na{does}" in words and negations(words) == 1, (verb, noun, words)


def test_a_form_that_the_table_lacks_is_built(model):
    engine = engine_of(model)
    assert not any("narakhe" in entry.target for entry in engine.look_up(NEVER_NEGATED))
    [trace] = anubad.Translator(model, threads=1).trace([f"we do not {NEVER_NEGATED} rice."])
    assert "negated" in {piece.origin for piece in trace.pieces}


def test_a_negation_outweighs_phrases_that_drop_it(model):
    assert negations(decode(engine_of(model), "you do not drink tea .")) == 1


def test_a_positive_sentence_stays_positive(model):
    engine = engine_of(model)
    assert any(negations(entry.target.split()) for entry in engine.look_up("eat"))
    eager = replace(engine.decoder, weights=engine.decoder.weights.copy())
    eager.weights_of("translation")[:] *= -1  # the least likely phrases now win
    for verb in VERBS:
        assert not negations(decode(replace(engine, decoder=eager), f"we {verb} rice ."))


def test_each_clause_keeps_its_own_polarity(model):
    words = decode(engine_of(model), "we do not eat fish , they sell rice")
    assert {"nakhai", "bese"} <= set(words) and negations(words) == 1


def test_two_close_negators_are_one_negation(model):
    [sentence] = engine_of(model).preprocess(["we do not eat no fish ."])
    assert list(sentence.source.negation_roles).count(Role.CARRIER) == 1


def test_a_new_negative_form_is_read_through_its_positive_one(tmp_path):
    engine = engine_of(made_up.train(tmp_path, is_reversed=True))
    source = engine.preprocessor._negation._negation.polarity.source
    source.words["narakhe"] = 2  # a negative form that no phrase has
    assert {"not", "keep"} <= set(decode(engine, "ami bhat narakhe ."))


def test_the_features_add_up_to_the_search_score(model):
    engine = engine_of(model)
    lines = ["we do not keep no ( rice ) .", "they never see tea ; you eat ?"]
    decoded = engine.decoder.decode([one.source for one in engine.preprocess(lines)], nbest=50)
    assert decoded.features()[:, decoded.feature_index.columns["polarity"]].any()
    assert np.allclose(decoded.features() @ decoded.weights, decoded.derivations.scores, atol=1e-3)


@pytest.mark.parametrize("is_cached", [False, True])
def test_a_model_without_the_stage_gets_the_guarantees(tmp_path, monkeypatch, is_cached):
    older = made_up.train(tmp_path, MISLEADING, fidelity=False)
    sentence = "you do not drink tea ."
    assert not negations(decode(engine_of(older), sentence))
    del older.settings["fidelity"]
    older.save()
    monkeypatch.setattr(smt, "_LINKS_WORTH_KEEPING", 0 if is_cached else np.inf)
    for load in range(3):
        assert negations(decode(engine_of(Model.open(older.folder)), sentence)) == 1
        caches = list(older.folder.glob(".fidelity.*"))
        assert len(caches) == is_cached
        if caches and load:
            caches[0].write_bytes(caches[0].read_bytes()[:-9])  # a damaged one is learned again
    anubad.train("smt", "en-la", corpus=tmp_path / "corpus", model=older.folder, threads=1)
    assert not list(older.folder.glob(".fidelity.*"))
