import random
from dataclasses import replace

import numpy as np
import pytest

from anubad.checks import confidence, stored
from anubad.checks.checker import Checker
from anubad.checks.confidence import Calibration
from anubad.checks.findings import Translated
from anubad.checks.lexicon import Side
from anubad.model.manifest import Model
from anubad_corpora.text.languages import Pair
from tests.checks.conftest import NOUNS, VERBS


def without(model, *names):
    return replace(model, stages={n: stage for n, stage in model.stages.items() if n not in names})


def test_each_word_is_supported_by_its_translation_alone(trained):
    words = NOUNS | VERBS
    pairs = [Translated(source, target) for source in words for target in words.values()]
    expected = [words[pair.source] == pair.output for pair in pairs]
    for side in Checker(trained).evidence(pairs):
        assert side.is_supported.tolist() == expected


def test_seen_ngrams_are_found_and_end_with_their_sentence(trained):
    sentences = trained.corpus.sentences("train").source
    tokens = Side(stored.statistics_of(trained.stages, trained.pair).tables[0], "en").look_up(
        sentences
    )
    expected = [len(sentence.split()) - 2 for sentence in sentences]
    assert tokens.total(tokens.starts_seen_ngram(3)).tolist() == expected


def test_a_sample_still_counts_every_word(trained, monkeypatch):
    files = trained.corpus.training_paths()
    whole = stored.learn_statistics(files, trained.pair).tables[0]
    monkeypatch.setattr(stored, "_SAMPLED_BYTES", 1000)
    part = stored.learn_statistics(files, trained.pair).tables[0]
    assert part.counts.tolist() == whole.counts.tolist()
    assert 0 < part.sampled.sum() < whole.sampled.sum() / 2


def test_a_model_without_the_stage_learns_once_and_survives_a_damaged_cache(model, monkeypatch):
    monkeypatch.setattr(stored, "_CACHED_BYTES", 0)
    older = without(Model.open(model), "checks", "confidence")
    expected = stored.learn_statistics(older.corpus.training_paths(), older.pair).to_bytes()

    def load():
        stored._learn_once.cache_clear()
        return stored.statistics_of(older.stages, older.pair).to_bytes()

    assert load() == expected
    cache = older.corpus.folder / ".checks.npz"
    for damaged in b"", expected[:-100], b"text":
        cache.write_bytes(damaged)
        assert load() == expected
    monkeypatch.setattr(stored, "learn_statistics", None)
    assert load() == expected


def test_a_model_without_text_has_the_seeds(trained):
    bare = replace(trained, pair=Pair("en", "ru"), stages={})
    bare.stages["prepare"] = trained.stages["prepare"].only("text.*")
    lost, copied, sound = Checker(bare).check(
        [Translated("do not go", "иди"), Translated("go qqq", "иди qqq"), Translated("go", "иди")]
    )
    assert [finding.kind for finding in (*lost.findings, *copied.findings)] == [
        "negation",
        "copied",
    ]
    assert not sound.findings
    assert 0 < lost.confidence < sound.confidence < 1


def test_a_pretrained_model_may_know_what_its_corpus_lacks(trained):
    sentence = Translated("child sees zebra", "bimbo vidat sebro")
    assert not Checker(trained, is_pretrained=True).check([sentence])[0].findings


def test_calibration_learns_which_translations_score_well(trained, tmp_path):
    chance, pairs, scores = random.Random(0), [], []
    for _ in range(400):
        source = chance.sample(list(NOUNS), 4)
        target = [NOUNS[word] if chance.random() < 0.7 else "zzz" for word in source]
        pairs.append(Translated(" ".join(source), " ".join(target)))
        scores.append(0.7 - target.count("zzz") / 8 + 0.2 * ("river" in source))
    checker, truth = Checker(trained), np.array(scores)
    fitted = Calibration.default(True).fitted(checker.evidence(pairs[:300]), truth[:300])
    fitted.save(tmp_path / confidence.FILE)
    predicted = Calibration.load(tmp_path / confidence.FILE).predict(checker.evidence(pairs[300:]))
    assert predicted == pytest.approx(truth[300:], abs=0.12)
    assert np.corrcoef(predicted, truth[300:])[0, 1] > 0.9


def test_a_word_from_one_pair_is_marked_in_a_large_corpus(trained, monkeypatch):
    files, extra = trained.corpus.training_paths(), [("child sees pond", "bimbo vidat temza")]
    statistics = stored.learn_statistics(files, trained.pair, extra)
    monkeypatch.setattr("anubad.checks.checker.statistics_of", lambda *_: statistics)
    checker = Checker(without(trained, "confidence"))
    sentences = [Translated("doctor likes pond", "kurata lubet temza")]
    assert not checker.check(sentences)[0].findings
    monkeypatch.setattr("anubad.checks.words._LARGE_CORPUS", 1000)
    assert [finding.kind for finding in checker.check(sentences)[0].findings] == ["rare"]


def test_a_negator_that_became_a_privative_is_marked_but_not_a_privative_spelled_out(trained):
    stages = {"prepare": trained.stages["prepare"].only("text.*")}
    weakened, spelled_out = Checker(replace(trained, pair=Pair("en", "de"), stages=stages)).check(
        [Translated("not useless", "nutzlos"), Translated("unsafe", "nicht sicher")]
    )
    assert [finding.kind for finding in weakened.findings] == ["negation"]
    assert not spelled_out.findings
