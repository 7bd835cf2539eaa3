import gzip
import json
import shutil
import sys

import pytest

from anubad_corpora.formats.readers import read_pairs
from anubad_corpora.text.languages import Pair
from bench.harness import Bench, Timing, benchmark
from bench.harness.results import record, table
from bench.harness.samples import CORPUS_WRITERS
from bench.harness.topics import find_benchmarks


def saved(bench, one):
    return json.loads((bench.work / "results" / f"{one.name}.json").read_text())


@pytest.mark.skipif(sys.platform == "win32", reason="the peers are Unix programs")
def test_peak_memory_is_the_childs_own(tmp_path):
    bench, ballast = Bench(None, tmp_path), b"x" * 200_000_000
    small = bench.time([sys.executable, "-S", "-c", "print(6 * 7)"], stdout=tmp_path / "out")
    large = bench.time([sys.executable, "-S", "-c", f"b'x' * {len(ballast) // 2}"])
    assert small.megabytes < 50 < 100 < large.megabytes < 150
    assert (tmp_path / "out").read_text() == "42\n"


def test_what_is_missing_is_named_and_earlier_rows_are_kept(tmp_path):
    @benchmark
    def partial(bench):
        """A title."""
        yield {"System": "ours", "Seconds": 1.234}
        if bench.has("no-such-peer"):
            yield {"System": "theirs"}
        bench.read("no-such-corpus/train.en")

    bench = Bench(tmp_path, tmp_path / "work")
    assert record(partial, bench)
    assert saved(bench, partial)["rows"] == [{"System": "ours", "Seconds": 1.234}]
    report = (bench.work / "results.md").read_text()
    for expected in ("## A title", "| ours | 1.23 |", "no-such-peer", "no-such-corpus"):
        assert expected in report


def test_a_failing_command_fails_the_benchmark_and_is_not_cached(tmp_path):
    @benchmark
    def broken(bench):
        bench.cached("tables", lambda folder: bench.time("false | cat"))
        yield {"Seconds": 0}

    bench = Bench(None, tmp_path)
    assert not record(broken, bench)
    assert saved(bench, broken)["rows"] == []
    assert (bench.cached("tables", lambda folder: (folder / "new").touch()) / "new").exists()


def test_what_older_code_prepared_is_made_again(tmp_path):
    bench, fills = Bench(None, tmp_path), []
    for lasting in (False, False, True):
        bench.cached("model", fills.append, lasting)
    assert len(fills) == 1
    (tmp_path / "model" / ".complete").write_text("older code")
    bench.cached("model", fills.append, lasting=True)
    assert len(fills) == 1
    bench.cached("model", fills.append)
    assert len(fills) == 2


def test_a_trial_run_reads_the_first_lines(tmp_path):
    (tmp_path / "text.gz").write_bytes(gzip.compress(b"a\nb\nc\n"))
    assert Bench(tmp_path, tmp_path, lines=2).read("text") == ["a", "b"]


def test_rows_may_have_different_columns():
    rows = [{"System": "a|b", "MB": 1200}, {"System": "c", "BLEU": 4.0}]
    assert table(rows) == [
        "| System | MB | BLEU |",
        "| --- | --: | --: |",
        r"| a\|b | 1,200 |  |",
        "| c |  | 4.00 |",
    ]


def test_an_unknown_topic_is_refused():
    with pytest.raises(LookupError, match="no topic nothing"):
        find_benchmarks(["nothing"])


@pytest.mark.parametrize(
    "topic",
    [
        "align",
        "capacity",
        "corpora",
        "decode",
        "files",
        "learning",
        "lm",
        "quality",
        "scale",
        "server",
        "train",
    ],
)
def test_a_topic_can_be_imported(topic):
    assert find_benchmarks([topic])


def test_every_format_of_the_files_benchmark_runs(trained_starter, tmp_path):
    bench = Bench(None, tmp_path, lines=5)
    bench.cached("starter", lambda folder: shutil.copytree(trained_starter, folder / "model"))
    (benchmark,) = find_benchmarks(["files"])
    assert {"txt", "html", "xlsx"} < {row["Format"] for row in benchmark.measure(bench)}


@pytest.mark.parametrize("extension", CORPUS_WRITERS)
def test_a_sample_corpus_reads_back(tmp_path, extension):
    pairs = [("Open the gate.", "গেটখন খোলক।"), ('Tea & "rice" < 40', "চাহ, ভাত < ৪০")]
    path = tmp_path / f"pairs.{extension}"
    path.write_bytes(CORPUS_WRITERS[extension](pairs))
    assert [(pair.source, pair.target) for pair in read_pairs([path], Pair("en", "as"))] == pairs


def test_every_command_is_measured_as_often_and_reports_its_median(tmp_path):
    bench = Bench(None, tmp_path, runs=5)
    bench.measure("echo >> runs", folder=tmp_path)
    assert (tmp_path / "runs").read_text() == "\n" * 5
    seconds = iter([9, 1, 4, 100, 2])
    assert bench.median(lambda: Timing(next(seconds), 0, 0)).seconds == 4
