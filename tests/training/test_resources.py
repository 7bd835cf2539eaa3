"""What can be added to a phrase-based model: more text, a lexicon, and other models' opinions."""

import shutil
from dataclasses import replace

import pytest

import anubad
from anubad import AnubadError, Translator
from anubad.language_model import train_language_model
from anubad_corpora.core.engine import Request, best_texts
from anubad_corpora.core.files import read_lines, write_lines
from anubad_smt.reranking import RerankingEngine

THINGS = ["rice", "fish", "tea", "salt", "milk", "bread"]


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    """ "bank" is "ufer" more often than "kasse"; dev and the extra text prefer "kasse"."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corpus").mkdir()
    train = [(thing, thing.upper()) for thing in THINGS] * 4
    train += [("bank", "ufer")] * 5 + [("bank", "kasse")] * 4
    for name, pairs in {"train": train, "test": [("fish tea", "FISH TEA")]}.items():
        for language, lines in zip(("en", "de"), zip(*pairs, strict=True), strict=True):
            write_lines(tmp_path / "corpus" / f"{name}.{language}", lines)
    write_lines(tmp_path / "mono", ["kasse", "RICE kasse", "kasse TEA"] * 30 + ["FISH TEA"])
    return tmp_path / "corpus"


def trained(engine="smt", **options):
    model = anubad.train(engine, "en-de", corpus="corpus", model=engine, tokenized=True, **options)
    return Translator(model, memory="none")


def test_extra_text_gets_a_model_of_its_own_and_loses_the_test_lines(corpus, tmp_path):
    assert trained().translate("bank") == "ufer"
    translator = trained(mono="mono")
    assert translator.translate("bank") == "kasse"
    assert len(translator.engine.decoder.models) == 3
    assert translator.model.stages["lm"].summary["words"][1] == 150
    write_lines(tmp_path / "mono", ["", " "])
    with pytest.raises(AnubadError, match="mono: no text"):
        trained(mono="mono")


def test_back_translation_brings_in_a_form_that_only_the_extra_text_has(corpus, tmp_path):
    """The corpus shows that "-ot" is "in" and "-or" is "of", but never with this noun."""
    nouns = [first + second + "ka" for first in "bdgmp" for second in "aeiou"]
    train = [(f"see {noun}e", f"sa {noun}") for noun in nouns] * 4
    endings = {"in": "ot", "of": "or"}
    train += [(f"{n}e {w}", n + end) for n in nouns[1:] for w, end in endings.items()] * 2
    for language, lines in zip(("en", "de"), zip(*train, strict=True), strict=True):
        write_lines(corpus / f"train.{language}", lines)
    write_lines(tmp_path / "mono", [f"sa {noun} {nouns[0]}ot sa {noun}" for noun in nouns])
    without = trained(mono="mono", settings={"back_translation": False})
    assert "back-translate" not in without.model.stages
    assert not without.engine.look_up("bakae in")
    translator = trained(mono="mono")
    assert translator.engine.look_up("bakae in")[0].target == "bakaot"
    assert set(translator.model.stages["back-translate"].files) == {"source", "target"}


def test_an_arpa_file_from_elsewhere_has_a_say(corpus, tmp_path):
    train_language_model(tmp_path / "mono", tmp_path / "other.arpa")
    translator = trained(lm="other.arpa")
    (tmp_path / "other.arpa").unlink()
    assert Translator(translator.model.folder, memory="none").translate("bank") == "kasse"


def test_a_lexicon_adds_words(corpus, tmp_path):
    write_lines(tmp_path / "words.csv", ["de;en", "PFEFFER;pepper", "EIS;ice cream"])
    translator = trained(lexicon="words.csv")
    assert translator.translate(["pepper", "ice cream"]) == ["PFEFFER", "EIS"]


def test_several_lexicons_all_count(corpus, tmp_path):
    files = {"a.csv": ["en,de", "pepper,PFEFFER"], "b.de": ["INGWER"], "b.en": ["ginger"]}
    for name, lines in files.items():
        write_lines(tmp_path / name, lines)
    assert trained(lexicon=list(files)).translate(["pepper", "ginger"]) == ["PFEFFER", "INGWER"]


def test_a_reranker_gets_a_weight_only_if_it_helps_and_sees_the_sentence_before(corpus):
    calls = []

    def reranker(sources, contexts, texts):
        calls.extend(zip(sources, contexts, strict=True))
        return [[-5.0 * ("ufer" in text)] for text in texts]

    engine = RerankingEngine(trained().engine, reranker)
    documents = [[f"{thing} bank"] for thing in THINGS] * 30
    helped, scores = engine.tuned(documents, [f"{t.upper()} kasse" for t in THINGS] * 30)
    assert helped.weights[0] > 0 and scores[1].chrf > scores[0].chrf + 20
    assert not any(engine.tuned(documents, [f"{t.upper()} ufer" for t in THINGS] * 30)[0].weights)

    calls.clear()
    documents, sure = [["tea", "bank"], ["rice"]], replace(engine, weights=[1, 0, 0, 0, 0])
    assert best_texts(sure, Request(documents, ("a", "b"))) == ["TEA", "kasse", "RICE"]
    assert dict(calls) == {"tea": ("a", "b"), "bank": ("tea", "TEA"), "rice": None}
    best, other = (one.derivation for one in sure.translate(Request(documents, nbest=2))[1])
    assert (best.text, other.text) == ("kasse", "ufer")
    assert other.score == pytest.approx(sum(phrase.score for phrase in other.phrases) - 5, abs=1e-4)


@pytest.mark.parametrize(("feature", "value"), list(enumerate([-31, 2, 7, -9, 3])))
def test_each_feature_of_a_reranked_translation(corpus, feature, value):
    plain = trained().engine
    weights = [0.001 * (place == feature) for place in range(5)]
    reranked = RerankingEngine(plain, lambda _, __, texts: [[-30, -1, 0]] * len(texts), weights)
    request = Request([["tea rice"]], with_links=True)
    before, after = (engine.translate(request)[0][0].derivation for engine in (plain, reranked))
    assert after.text == "TEA RICE"
    assert after.score - before.score == pytest.approx(0.001 * value, abs=1e-5)


def add_dev(corpus):
    write_lines(corpus / "dev.en", [f"{thing} bank" for thing in THINGS])
    write_lines(corpus / "dev.de", [f"{thing.upper()} kasse" for thing in THINGS])


def test_a_kenlm_model_rescores_from_inside_the_model_folder(corpus, tmp_path):
    pytest.importorskip("kenlm")
    add_dev(corpus)
    with pytest.raises(AnubadError, match="KenLM cannot load"):
        trained(rescore="mono")
    # KenLM reads ARPA as it reads its own binaries, which only its C++ tools can write.
    train_language_model(tmp_path / "mono", tmp_path / "other.arpa")
    trained(rescore="other.arpa", settings={"tuning_rounds": 0})
    (tmp_path / "other.arpa").unlink()
    assert Translator(shutil.move("smt", "moved")).translate("rice bank") == "RICE kasse"


def test_a_hybrid_holds_both_engines_traces_and_learns(corpus):
    pytest.importorskip("torch")
    from tests.nmt.toy import SMALL

    add_dev(corpus)
    neural = trained("ctx-nmt", settings=SMALL | {"epochs": 1}).model
    translator = trained("hybrid", start_from=neural.folder)
    shutil.rmtree(neural.folder)
    assert {"tune", "guided", "selection"} <= set(translator.model.stages)
    assert read_lines(translator.model.stages["evaluate"].folder / "test.output") == ["FISH TEA"]
    lines = ["rice bank", "", "ZX9 tea"]
    assert [trace.text for trace in translator.trace(lines)] == translator.translate(lines)
    translator.learn([("pepper", "PFEFFER")])
    assert "PFEFFER" in Translator("hybrid").translate("pepper tea")
    with pytest.raises(AnubadError, match="not ctx-nmt"):
        trained("hybrid", start_from="hybrid")
