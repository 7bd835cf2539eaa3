"""Packed models as their senders and receivers use them."""

import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import anubad
from anubad.cli import main
from anubad.model.manifest import Model
from anubad.packing.archive import read_records
from anubad.packing.opening import open_model
from anubad.translation.prose.concordance import Concordance
from anubad.translation.prose.stored_concordance import StoredConcordance, save_answers
from anubad_corpora.core.compression import zstd
from anubad_corpora.core.files import read_lines, write_lines
from tests.models import SENTENCES, train

LINES = read_lines(Path(__file__).parents[1] / "frozen/format-2/input.txt")
ZSTD = zstd.compress(b"")[:4]
SECRET = ("the vault code is swordfish", "গোপন কথা")


def run(*arguments, status=0, text=None):
    result = CliRunner().invoke(main, list(map(str, arguments)), input=text)
    assert result.exit_code == status, result.output
    assert result.exception is None or isinstance(result.exception, SystemExit)
    return result.output


def translate(model, lines=LINES):
    return anubad.Translator(model, 1, corrections=False, memory="none").translate(lines)


def everything_in(path):
    records = list(read_records(path))
    arrays = (array.tobytes() for record in records for array in record.arrays.values())
    arrays = (zstd.decompress(one) if one.startswith(ZSTD) else one for one in arrays)
    return repr([record.header for record in records]).encode() + b"".join(arrays)


@pytest.mark.parametrize("engine", ["smt", "moses", "ctx-nmt", "hybrid"])
def test_a_released_model_translates_nearly_alike_when_packed(released, engine, tmp_path):
    if engine in ("ctx-nmt", "hybrid"):
        pytest.importorskip("torch")
    packed = anubad.pack(released / engine, tmp_path / "m.anubad")
    before, after = translate(released / engine), translate(packed.path)
    same = sum(one == other for one, other in zip(before, after, strict=True))
    assert same >= (1 if engine == "ctx-nmt" else 0.7) * len(LINES)  # scores are rounded
    assert packed.trust is None
    stages = open_model(packed.path).stages
    assert ("checks" in stages) == (engine != "moses")
    assert ("fidelity" in stages) == (engine in ("smt", "hybrid"))


def test_the_corpus_and_corrections_travel_only_when_asked_for(starter_model, tmp_path):
    anubad.Translator(starter_model, 1).learn([SECRET])
    model = Model.open(starter_model)
    sentence = max(model.corpus.sentences("train").source, key=len)
    private = [sentence, SECRET[0], *model.stages["prepare"].summary["files"]]
    bare, full = tmp_path / "bare.anubad", tmp_path / "full.anubad"
    assert "whole corpus" not in run("pack", "--model", starter_model, "-o", bare)
    said = run("pack", "--model", starter_model, "-o", full, "--with-corpus", "--with-corrections")
    assert "the whole corpus" in said and "your corrections" in said
    for text in private:
        assert text.encode() not in everything_in(bare) and text.encode() in everything_in(full)
    source = model.corpus.processors()[0].decode([sentence])
    assert not anubad.Translator(bare, 1).matches(source)
    assert anubad.Translator(full, 1).matches(source)
    assert anubad.Translator(full, 1).translate(SECRET[0]) == SECRET[1]
    assert "Corpus" in run("info", "--model", full)


def test_packing_twice_gives_the_same_bytes(trained_starter, packed):
    before = packed.read_bytes()
    assert anubad.pack(trained_starter, packed).path.read_bytes() == before


def test_commands_take_a_packed_model(packed, tmp_path):
    assert run("translate", "--model", packed, text="thank you\n").strip()
    for command in (["info"], ["info", "--html"], ["explain", "thank you"], ["lookup", "you"]):
        assert run(*command, "--model", packed)
    run("export", "--model", packed, "--moses", tmp_path / "moses")


def test_corrections_lie_beside_the_file_and_outlive_the_cache(packed, cache, trained_starter):
    run("learn", "--model", packed, "zebra", "জেব্ৰা")
    assert "zebra" in packed.with_name("starter.en-as.corrections.tsv").read_text(encoding="utf-8")
    shutil.rmtree(cache)
    anubad.pack(trained_starter, packed)
    assert "জেব্ৰা" in anubad.Translator(packed, 1).translate("my zebra")


def test_the_cache_follows_the_file_and_mends_itself(packed, released, cache):
    first = open_model(packed)
    assert open_model(packed).folder == first.folder
    (first.stages["phrases"].folder / "phrases.bin").write_bytes(b"decayed")
    assert translate(packed, ["thank you"])
    anubad.pack(released / "moses", packed)
    assert open_model(packed).engine == "moses"
    assert len(list(cache.glob("*/*/model.json"))) == 1


def test_nothing_overwrites_a_packed_model_but_packing(packed, trained_starter):
    before, corrections = packed.read_bytes(), packed.with_name("starter.en-as.corrections.tsv")
    for output in (packed, corrections):
        said = run("translate", "--model", trained_starter, "-o", output, text="a\n", status=1)
        assert "belongs to a model" in said
    with pytest.raises(anubad.AnubadError, match="train into a folder"):
        anubad.train("smt", "en-as", model=packed)
    assert "packed already" in run("pack", "--model", packed, "-o", packed, status=1)
    assert "ends in .anubad" in run("pack", "--model", trained_starter, "-o", "a.txt", status=1)
    assert packed.read_bytes() == before


def test_a_server_takes_a_packed_model_and_notices_a_new_one(packed, released):
    pytest.importorskip("starlette")
    import asyncio

    from anubad.server.models import ServedModel

    served = ServedModel("m", packed, lambda path: anubad.Translator(path, 1))
    anubad.pack(released / "moses", packed)
    asyncio.run(served.refresh())
    assert served.translator.model.engine == "moses"


def test_the_concordance_gives_the_same_answers_without_its_text(tmp_path):
    paths = tmp_path / "source", tmp_path / "target"
    pairs = [("the PM walked 5 km", "মন্ত্ৰী কিমি")] * 4 + [("a man walked", "মানুহ")] * 200
    for path, lines in zip(paths, zip(*pairs, strict=True), strict=True):
        write_lines(path, lines)
    whole = Concordance(paths)
    save_answers(whole, tmp_path / "answers")
    stored = StoredConcordance(tmp_path / "answers")
    assert stored.names("PM") and stored.names("km", is_unit=True)
    for asked in ("PM", "km", "the PM", "a", "a man", "km a", "US"):
        assert stored.count(asked) == whole.count(asked)
        assert stored.is_common(asked) == whole.is_common(asked)
    for term in (("PM", False), ("km", True), ("PM", True), ("US", False)):
        assert stored.names(*term) == sorted(whole.names(*term))


@pytest.mark.parametrize("engine", ["ctx-nmt", "hybrid"])
def test_every_stage_of_a_neural_model_has_a_packed_form(engine, toy_corpus, tmp_path):
    folder = train(engine, toy_corpus, tmp_path / "model").folder
    packed = anubad.pack(folder, tmp_path / "m.anubad").path
    assert translate(packed, SENTENCES[:2]) == translate(folder, SENTENCES[:2])
    assert (
        sum(
            stage.folder.joinpath("network.safetensors").exists()
            for stage in open_model(packed).stages.values()
        )
        == 1
    )
