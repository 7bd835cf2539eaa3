"""A removed correction stays in no file of the model folder."""

import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from anubad import Translator
from anubad.cli import main
from anubad.translation.corrections import Corrections
from anubad_smt.engine import PhraseEngine

SECRET, KEPT = ("zorblax", "জৰব্লেক্স"), ("gate", "গেট")


def holders(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return [p.name for p in files if any(side.encode() in p.read_bytes() for side in SECRET)]


@pytest.fixture
def corrected(starter_model):
    Translator(starter_model, 1).learn([KEPT, SECRET])
    assert len(holders(starter_model)) == 2
    return starter_model


def test_undoing_erases_one_correction_and_keeps_the_rest(corrected, monkeypatch):
    assert CliRunner().invoke(main, ["learn", f"--model={corrected}", "--undo"]).exit_code == 0
    assert holders(corrected) == []
    monkeypatch.delattr("anubad_smt.online.phrase_table.align")
    assert KEPT[1] in Translator(corrected, 1).translate("We see the gate")


def test_undoing_erases_what_killed_writers_and_earlier_trainings_left(corrected):
    (cache,) = corrected.glob(".lessons.*")
    shutil.copy(cache, corrected / ".lessons.0123456789abcdef")
    cache.write_bytes(cache.read_bytes()[:-9])
    for name in (".77.corrections.tsv", ".78.corrections.de.tsv", "my.corrections.tsv"):
        shutil.copy(corrected / "corrections.tsv", corrected / name)
    Translator(corrected, 1).undo(SECRET[0])
    assert holders(corrected) == ["my.corrections.tsv"]


def test_a_real_writer_s_temporary_file_is_erased(tmp_path, monkeypatch):
    file = Corrections(tmp_path / "corrections.de.tsv", "en")
    with monkeypatch.context() as patch:
        for step in ("replace", "unlink"):
            patch.setattr(Path, step, lambda *_, **__: None)
        file.add([SECRET])
    assert holders(tmp_path)
    assert file.read() == []
    assert holders(tmp_path) == []


@pytest.mark.parametrize("left", ["gate\tগেট\n", "", None])
@pytest.mark.parametrize("is_running", [False, True])
def test_an_edit_by_hand_is_followed_at_the_next_use(corrected, left, is_running):
    translator = Translator(corrected, 1)
    if is_running:
        translator.translate("We eat rice")
    (corrected / "corrections.tsv").unlink()
    if left is not None:
        (corrected / "corrections.tsv").write_bytes(left.encode())
    translator.translate("We eat rice")
    assert holders(corrected) == []


def test_a_correction_undone_while_it_is_aligned_is_not_cached(starter_model, monkeypatch):
    def undo_first(*arguments):
        Corrections(starter_model / "corrections.tsv", "en").undo()
        return align(*arguments)

    align = PhraseEngine.align
    monkeypatch.setattr(PhraseEngine, "align", undo_first)
    Translator(starter_model, 1).learn([SECRET])
    assert holders(starter_model) == []


@pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")
def test_a_cache_is_private_even_if_an_earlier_release_made_it(corrected):
    (cache,) = corrected.glob(".lessons.*")
    assert cache.stat().st_mode & 0o777 == 0o600
    cache.chmod(0o644)
    Translator(corrected, 1).translate("We eat rice")
    assert cache.stat().st_mode & 0o777 == 0o600
