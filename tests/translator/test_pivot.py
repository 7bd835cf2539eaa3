import shutil

import pytest

from anubad import AnubadError, Translator


@pytest.fixture
def chain(toy_models, tmp_path):
    return [shutil.copytree(toy_models[pair], tmp_path / pair) for pair in ("en-de", "de-as")]


def test_a_pivot_is_one_model_after_the_other(chain):
    lines = ["we eat rice today", "", "they buy 12 fish for { $name }"]
    first, second = (Translator(model, 1) for model in chain)
    pivot = Translator(chain, 1)
    assert str(pivot.pair) == "en-as"
    assert pivot.translate(lines) == second.translate(first.translate(lines))
    assert pivot.translate(lines[0]) == "আমি খাওঁ ভাত আজি"
    assert "১২" in Translator(chain, 1, native_digits=True).translate(lines[2])


def test_a_trace_runs_from_end_to_end(chain):
    (trace,) = Translator(chain, 1).trace(["we  eat rice"], alternatives=1)
    words = {trace.source[slice(*s)]: trace.text[slice(*t)] for s, t in trace.links}
    assert words == {"we": "আমি", "eat": "খাওঁ", "rice": "ভাত"}
    assert [step.text for step in trace.via] == ["wir essen Reis", trace.text]
    assert trace.sentences[0].source == (0, 12)


@pytest.mark.parametrize("last", ["de-as", "de-hi"])
def test_a_glossary_runs_from_end_to_end(toy_models, last):
    pivot = Translator([toy_models["en-de"], toy_models[last]], 1, glossary={"rice": "X y"})
    (trace,) = pivot.trace(["we eat rice"])
    assert trace.text == pivot.translate("we eat rice")
    assert trace.text.count("X y") == 1
    assert "{" not in trace.text
    assert ((7, 11), "X y") in [(s, trace.text[slice(*t)]) for s, t in trace.links]


def test_corrections_of_the_chain_and_of_its_models(chain):
    pivot = Translator(chain, 1)
    pivot.learn([("we eat rice", "আমি ভাত খাওঁ")])
    assert pivot.translate("we eat rice") == pivot.trace(["we eat rice"])[0].text == "আমি ভাত খাওঁ"
    assert Translator(chain[0], 1).translate("we eat rice") == "wir essen Reis"
    Translator(chain[0], 1).learn([("hello", "wir sehen Tee")])
    assert pivot.translate("hello") == "আমি দেখো চাহ"


def test_the_languages_must_meet(chain):
    with pytest.raises(AnubadError, match=r"\(de-as\) to .*\(en-de\)"):
        Translator(chain[::-1])
