"""Whatever stops a run, the last good model and its corrections stay, and a rerun is the same."""

import os
import shutil

import pytest

import anubad
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import write_lines
from tests.models import SENTENCES, contents, moments, train, translate

CORRECTION = ("they sell fish", "সিহঁতে মাছ বিক্ৰী কৰে")
RERUNS = 6


@pytest.fixture(scope="module", params=["smt", "ctx-nmt", "hybrid"])
def retraining(request, toy_corpus, tmp_path_factory):
    """A corrected model, the same retrained on other text, and what lay between the two."""
    root, engine = tmp_path_factory.mktemp("faults").resolve(), request.param
    other = shutil.copytree(toy_corpus, root / "corpus")
    (other / "train.as").write_bytes(
        (other / "train.as").read_bytes().replace("ভাত".encode(), "পিঠা".encode())
    )
    old = train(engine, toy_corpus, root / "old").folder
    anubad.Translator(old, threads=1).learn([CORRECTION])
    new = shutil.copytree(old, root / "new")

    def retrain(folder):
        train(engine, other, folder)

    return old, new, retrain, moments(lambda: retrain(new), new, root)


def test_a_kill_at_any_moment_leaves_the_old_model_or_the_new(retraining):
    old, new, _, killed = retraining
    found = [[contents(old), contents(new)].index(contents(folder)) for folder in killed]
    assert found == sorted(found)
    assert found.count(0) > 20 and found[-1] == 1
    for folder in killed:
        assert (folder / "corrections.tsv").read_bytes() == (old / "corrections.tsv").read_bytes()
    assert translate(killed[found.index(1) - 1]) == translate(old)
    assert translate(new, CORRECTION[0]) == CORRECTION[1]


def test_a_rerun_after_a_kill_equals_an_undisturbed_run(retraining, tmp_path):
    _, new, retrain, killed = retraining
    # The language models are numbered by what their folder already holds.
    amid_lm = [folder for folder in killed if any(folder.glob("lm.*/.*lm1.bin"))]
    for number, moment in enumerate([*killed[3 :: len(killed) // RERUNS], *amid_lm]):
        retrain(folder := shutil.copytree(moment, tmp_path / str(number)))
        assert contents(folder) == contents(new), moment.name


def test_a_full_disk_is_one_error_and_spares_the_model(retraining, tmp_path):
    resource = pytest.importorskip("resource")
    old, new, retrain, _ = retraining
    folder = shutil.copytree(old, tmp_path / "model")
    largest = max(file.size for files, _ in contents(new).values() for file in files.values())
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    for size in (5000, largest - 1):
        with pytest.raises(AnubadError, match="make room"):
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
            try:
                with pytest.MonkeyPatch.context() as patch, open(os.devnull, "w") as nowhere:  # noqa: PTH123
                    patch.setattr("sys.stderr", nowhere)  # pytest's is a file, too large already
                    retrain(folder)
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert contents(folder) == contents(old)
    retrain(folder)
    assert contents(folder) == contents(new)


def test_an_open_translator_outlives_its_models_files(retraining, tmp_path):
    old, _, retrain, _ = retraining
    folder = shutil.copytree(old, tmp_path / "model")
    translator = anubad.Translator(folder, threads=1)
    retrain(folder)
    assert translator.translate(SENTENCES) == translate(old)
    translator.learn([("we buy salt", "আমি লোণ কিনো")])
    assert translate(folder, "we buy salt") == "আমি লোণ কিনো"


def test_a_write_waits_for_a_reader_that_blocks_it(tmp_path, monkeypatch):
    refusals, replace = [PermissionError()], os.replace

    def as_on_windows(source, destination):
        if refusals:
            raise refusals.pop()
        replace(source, destination)

    monkeypatch.setattr(os, "replace", as_on_windows)
    write_lines(tmp_path / "file", ["new"])
    assert ((tmp_path / "file").read_text(), refusals) == ("new\n", [])
