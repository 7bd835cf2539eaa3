import json
import shutil

import pytest
from click.testing import CliRunner

from anubad.cli.experiment import experiment
from anubad.training.experiment import SYSTEMS, run_experiment
from anubad.training.experiment_report import SystemRun, write_report
from anubad_corpora.core.errors import AnubadError
from tests.nmt import toy


def run(folder, *options, **settings):
    arguments = ["context", "--pair=en-de", "--tokenized", "--threads=1", *options]
    arguments += [f"--corpus={folder / 'corpus'}", f"--output={folder / 'out'}"]
    arguments += [f"--set={key}={value}" for key, value in (toy.SMALL | settings).items()]
    result = CliRunner().invoke(experiment, arguments, catch_exceptions=False)
    rows = json.loads((folder / "out" / "results.json").read_text())
    return result, {(row["system"], row["given"]): row for row in rows}


def test_context_beats_the_baseline_and_shuffling_it_loses_the_gain(trained, tmp_path):
    shutil.copytree(trained[1] / "corpus", tmp_path / "corpus")
    shutil.copytree(trained[0].folder, tmp_path / "out")  # its first model need not train again
    result, rows = run(tmp_path, "--seeds=1", "--system=pointer-sampled")
    baseline, sampled, shuffled = rows.values()
    assert sampled["bleu"] > max(baseline["bleu"], shuffled["bleu"]) + 5
    assert sampled["bleu_p"] < 0.05
    assert result.stdout == (tmp_path / "out" / "results.md").read_text()


def test_every_system_runs_for_equal_epochs_and_a_second_seed_adds_only_its_own(tmp_path):
    toy.write_corpus(tmp_path / "corpus", documents=8)
    brief = {"epochs": 2, "context_share": 0.5, "beam": 1}
    _, rows = run(tmp_path, "--seeds=1", **brief)
    extra = {("multi-reference", "reference")}
    extra |= {("multi-sampled", "shuffled"), ("pointer-sampled", "shuffled")}
    assert set(rows) == {(name, "own") for name in SYSTEMS} | extra
    assert {row["seeds"][0]["epochs"] for row in rows.values()} == {1}
    curves = (tmp_path / "out" / "curves.tsv").read_text().splitlines()
    assert {line.split("\t")[0] for line in curves[1:]} == set(SYSTEMS)

    result, rows = run(tmp_path, "--seeds=2", "--system=sentence", **brief)
    assert [seed["seed"] for seed in rows["sentence", "own"]["seeds"]] == [1, 2]
    assert "seed2" in result.stderr
    assert "seed1" not in result.stderr


def test_the_table_gives_the_median_seed(tmp_path):
    references = ["a b c d e"] * 4
    training = {"dev_loss": 1.0, "epochs": 1, "training_seconds": 1, "curve": []}
    runs = [
        SystemRun(
            "sentence", "own", right, references[:right] + ["v w x y z"] * (4 - right), training
        )
        for right in (4, 1, 2)
    ]
    assert "| sentence | own | 50.00 |" in write_report(tmp_path, runs, references, True)


def test_it_refuses_an_unknown_system_and_a_corpus_without_documents(tmp_path):
    corpus = toy.write_corpus(tmp_path / "corpus", documents=8, with_ids=False)
    with pytest.raises(AnubadError, match="no system 'best'"):
        run_experiment("en-de", corpus=corpus, output=tmp_path / "out", systems=["best"])
    with pytest.raises(AnubadError, match="needs documents"):
        run_experiment("en-de", corpus=corpus, output=tmp_path / "out", threads=1)
