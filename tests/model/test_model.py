import json
import random
import re
import shutil
from dataclasses import replace

import pytest

import anubad
from anubad.model import digests
from anubad.model.manifest import FORMAT, MANIFEST, Model
from anubad_corpora.core.errors import AnubadError
from tests.models import overwrite, translate


def files_of(folder):
    return [s.folder / name for s in Model.open(folder).stages.values() for name in s.files]


def refused(folder, path):
    with pytest.raises(AnubadError, match=re.escape(str(path))):
        anubad.Translator(folder, threads=1)


def test_any_change_to_any_file_is_refused_by_name(starter_model):
    draw = random.Random(0)
    for path in files_of(starter_model):
        good = path.read_bytes()
        at = draw.randrange(len(good))
        flipped = good[:at] + bytes([good[at] ^ 1 << draw.randrange(8)]) + good[at + 1 :]
        for bad in (flipped, good[:at], good + b"\n"):
            overwrite(path, bad)
            refused(starter_model, path)
        path.unlink()
        refused(starter_model, path)
        path.write_bytes(good)
    assert translate(starter_model)[0]


def test_a_mutated_manifest_is_refused_or_means_the_same(starter_model):
    path, draw = starter_model / MANIFEST, random.Random(0)
    good, expected, refusals = path.read_bytes(), Model.read(starter_model), 0
    pieces = [b"", b"0", b"9", b"-", b"e", b'"', b" ", b"null", b"[" * 5000, b"\xff", b"\\ud800"]
    for _ in range(500):
        at = draw.randrange(len(good))
        path.write_bytes(good[:at] + draw.choice(pieces) + good[at + draw.choice([0, 1, 30]) :])
        try:
            assert Model.read(starter_model) == expected
        except AnubadError as error:
            assert str(path) in str(error)
            refusals += 1
    assert refusals > 400


def test_a_sealed_manifest_with_a_strange_setting_or_a_lost_stage_is_refused(starter_model):
    model = Model.open(starter_model)
    fewer = {name: stage for name, stage in model.stages.items() if name != "lm"}
    for changed in (replace(model, settings={"novel": 1}), replace(model, stages=fewer)):
        changed.save()
        refused(starter_model, starter_model / MANIFEST)


def test_a_newer_format_is_named_and_never_trained_over(starter_model, toy_corpus):
    newer = json.dumps({"format": FORMAT + 1, "all else": "changed"})
    (starter_model / MANIFEST).write_text(newer)
    with pytest.raises(AnubadError, match=f"format {FORMAT + 1}.*upgrade"):
        Model.open(starter_model)
    with pytest.raises(AnubadError, match="upgrade"):
        anubad.train(corpus=toy_corpus, model=starter_model)
    assert (starter_model / MANIFEST).read_text() == newer


def test_a_stray_file_is_never_loaded(starter_model):
    before = translate(starter_model)
    folder = Model.open(starter_model).stages["lm"].folder
    for name in (".DS_Store", "._lm0.bin", "Thumbs.db", "lm0.map", "lm2.bin"):
        (folder / name).write_text("litter")
    shutil.copy(folder / "lm0.bin", folder / "lm3.bin")
    assert translate(starter_model) == before


def test_a_model_may_move_and_its_manifest_be_laid_out_anew(trained_starter, tmp_path):
    moved = shutil.copytree(
        trained_starter, tmp_path / "মোৰ [old] model", copy_function=shutil.copy
    )
    manifest = json.loads((moved / MANIFEST).read_bytes())
    (moved / MANIFEST).write_text(json.dumps(manifest, indent=4), "utf-8-sig", newline="\r\n")
    assert translate(moved) == translate(trained_starter)


def test_a_large_file_is_read_again_only_once_it_is_touched(tmp_path, monkeypatch):
    path, reads, digest_file = tmp_path / "table.bin", [], digests.digest_file
    monkeypatch.setattr(digests, "ALWAYS_READ_BYTES", 2)
    monkeypatch.setattr(digests, "digest_file", lambda own: reads.append(own) or digest_file(own))
    path.write_bytes(b"good")
    first = digests.current_digest(path)
    assert (digests.current_digest(path), len(reads)) == (first, 1)
    (tmp_path / ".table.bin.digest").write_text("{}")
    assert (digests.current_digest(path), len(reads)) == (first, 2)
    changed = path.stat().st_ctime_ns
    for _ in range(10_000):  # until the file system's clock has ticked
        overwrite(path, b"evil")
        if path.stat().st_ctime_ns != changed:
            break
    else:
        pytest.skip("this system does not record when a file's times were set")
    assert digests.current_digest(path) != first


def test_an_altered_cached_correction_is_aligned_again(starter_model):
    translator = anubad.Translator(starter_model, threads=1)
    translator.learn([("kiwi", "কিৱি")])
    expected = translator.translate("I eat kiwi.")
    assert "কিৱি" in expected
    (cache,) = starter_model.glob(".lessons.*")
    overwrite(cache, cache.read_bytes().replace("কিৱি".encode(), "মাটি".encode()))
    assert translate(starter_model, "I eat kiwi.") == expected
