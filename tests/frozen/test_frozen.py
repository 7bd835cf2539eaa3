"""Models that every later version must open, and translate with as the version that made them did.

Never rebuild or edit a `format-N` folder: a new format gets a new one, from `freeze.py`.
The models of format 2 learned from the starter corpus's first 25 pairs and 120 made-up names, which
give the phrase-based ones a transliterator. They are far too small to translate well. The hybrid's
weights are set rather than tuned, so that its network changes some translations.
"""

import json
import shutil
from pathlib import Path

import pytest

import anubad
from anubad.model.manifest import FORMAT
from anubad_corpora.core.files import read_lines


@pytest.mark.parametrize("engine", ["smt", "ctx-nmt", "hybrid"])
def test_a_model_of_format_2_translates_as_it_did_and_still_learns(engine, tmp_path):
    if engine != "smt":
        pytest.importorskip("torch")
    frozen = Path(__file__).parent / "format-2"
    shutil.unpack_archive(frozen / "models.tar.xz", tmp_path)
    glossary, lines = tmp_path / "glossary.tsv", read_lines(frozen / "input.txt")
    assert anubad.Translator(tmp_path / engine, 1).translate(lines[1]) == "মই ভালে আছোঁ, ধন্যবাদ।"
    translator = anubad.Translator(tmp_path / engine, 1, glossary=glossary, memory="none")
    assert translator.translate(lines) == read_lines(frozen / f"{engine}.txt")
    translator.learn([(lines[0], "নমস্কাৰ")])
    assert translator.translate(lines[0]) == "নমস্কাৰ"
    if engine != "ctx-nmt":  # the correction's phrases reach other sentences too
        translator.learn([("zebra", "জেব্ৰা")])
        assert "জেব্ৰা" in translator.translate("my zebra")


@pytest.mark.parametrize("engine", ["smt", "ctx-nmt", "hybrid", "pretrained"])
@pytest.mark.parametrize("number", range(3, FORMAT + 1))
def test_a_later_model_translates_as_it_did_and_keeps_its_corpus(number, engine, tmp_path):
    if engine != "smt":
        pytest.importorskip("ctranslate2" if engine == "pretrained" else "torch")
    frozen = Path(__file__).parent / f"format-{number}"
    shutil.unpack_archive(frozen / "models.tar.xz", tmp_path)
    lines, expected = zip(
        *json.loads((frozen / "translations.json").read_bytes())[engine], strict=True
    )
    translator = anubad.Translator(tmp_path / engine, 1, memory="none")
    assert translator.translate(lines) == list(expected)
    assert translator.corrections() == [(lines[-1], expected[-1])]
    source = translator.source.decode(translator.model.corpus.sentences("train").source[:1])
    assert anubad.Translator(tmp_path / engine, 1).matches(source)
