"""Input that breaks other toolkits."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from anubad import AnubadError, Translator
from anubad_corpora.prepare.prepared import Prepared


def test_empty_lines_stay_empty(either_model):
    output = Translator(either_model, 1).translate("tea\n\n   \nrice\n\u200b").split("\n")
    assert list(map(bool, output)) == [True, False, False, True, False]


def test_hidden_breaks_are_spaces(either_model):
    translator = Translator(either_model, 1)
    (output,) = translator.translate(["\ufeffwe\u2028eat\x85rice\x0chere\x00today\r"])
    assert output == translator.translate("we eat rice here today")
    assert len(output.splitlines()) == 1


def test_reserved_symbols_come_back(either_model):
    output = Translator(either_model, 1).translate("a ||| b < 3 & [c] &amp; <s> <unk>")
    for symbol in ["|||", "3", "&amp;", "<s>", "<unk>", "[", "]"]:
        assert output.count(symbol) == 1


def test_a_paragraph_is_translated_by_sentence(trained_starter):
    translator = Translator(trained_starter, 1)
    sentences = ["Dr. Bora paid Rs. 40.", "He left.", "It rained."]
    (trace,) = translator.trace([" ".join(sentences)])
    assert [trace.source[slice(*own.source)] for own in trace.sentences] == sentences
    assert trace.text == " ".join(translator.translate(sentences))


@pytest.mark.parametrize("words", [63, 64, 65, 2000])
def test_a_long_line_is_not_cut(trained_starter, words):
    line = " ".join((["we", "eat", "rice"] * words)[: words - 1]) + " ZX9"
    output = Translator(trained_starter, 1).translate(line)
    assert output.count("ZX9") == 1
    assert output.count("ভাত") >= words // 4


def test_a_long_line_reaches_the_end_of_a_neural_model(trained_neural):
    assert Translator(trained_neural, 1).translate("we eat rice " * 70 + "ZX9").count("ZX9") == 1


def test_company_and_threads_change_nothing(trained_starter):
    one, four = Translator(trained_starter, 1), Translator(trained_starter, 4)
    lines = Prepared(one.model.stages["prepare"].folder).raw("dev").source[:48]
    lines += ["Copy %s to %s", "Pay 2,45,000 by 12/05/2020"]
    together = four.translate(lines)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(one.translate, lines)) == together


def test_the_hash_seed_changes_nothing(starter_model):
    translator = Translator(starter_model, 1)
    translator.learn([("Open the gate", "গেটখন খোলক"), ("The gate is shut", "গেটখন বন্ধ")])
    line = "Open the gate for %s and %d friends on 12 May"
    done = subprocess.run(
        [sys.executable, "-m", "anubad", "translate", "--model", starter_model],
        input=line.encode(),
        capture_output=True,
        check=True,
        env=os.environ | {"PYTHONHASHSEED": "7"},
    )
    assert done.stdout.decode().strip() == translator.translate(line)


def test_search_settings_reach_the_engine(trained_starter):
    translator = Translator(trained_starter, 1, settings={"beam": 3, "distortion-limit": "0"})
    assert translator.engine.decoder.settings.beam == 3
    assert translator.engine.decoder.settings.distortion_limit == 0
    with pytest.raises(AnubadError, match="lm_order"):
        Translator(trained_starter, settings={"lm_order": 2})


def test_tokenised_text_is_taken_as_it_is(toy_models):
    output = Translator(toy_models["de-hi"], 1).translate("wir essen _Reis &apos; { $x } ২")
    assert sorted(output.split()) == sorted(["हम", "खाते", "_Reis", "&apos;", "{", "$x", "}", "২"])


def test_an_endless_sentence_is_refused_before_the_search(trained_starter):
    with pytest.raises(AnubadError, match="over 100,000 tokens"):
        Translator(trained_starter, 1).translate("tea " * 100_001)
