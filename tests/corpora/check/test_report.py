import random
import re

import pytest
from click.testing import CliRunner

from anubad.cli import main
from tests.corpora.samples import PAIRS, delimited, starter, write

SOURCE, TARGET = starter("en"), starter("as")


def check(*arguments):
    return CliRunner().invoke(main, ["corpus", "check", *map(str, arguments)])


def check_lines(folder, source, target, *options):
    return check(write(folder / "a.en", source), write(folder / "a.as", target), *options)


def flagged(result, reason):
    rows = (line.split("\t") for line in result.stdout.splitlines())
    return {int(line) for _, line, why in rows if why == reason}


def slips(result):
    return [int(line) for line in re.findall(r"step near line (\d+)", result.stderr)]


def test_a_sound_corpus_passes(tmp_path):
    result = check_lines(tmp_path, SOURCE, TARGET)
    assert result.exit_code == 0
    assert re.search(r"train +1,505", result.stdout)
    assert int(re.search(r"likely misaligned +(\d+)", result.stdout)[1]) < 10


def test_each_kind_of_fault_is_found_at_its_line(tmp_path):
    odd = [("save", "সাঁচক"), ("Tea", "chah"), ("ভাত খোৱা", "ভাত খাওক"), ("Rice", ""), ("7", "৭")]
    write(tmp_path / "train.csv", delimited([("en", "as"), *PAIRS, *odd]))
    write(tmp_path / "test.tsv", "open the gate .\tদুৱাৰ খোলক\n")
    result = check("--corpus", tmp_path, "--all")
    expected = {
        "also in test": {2},
        "duplicate of an earlier pair": {6},
        "wrong script": {7, 8},
        "an empty side": {9},
        "the same on both sides": {10},
    }
    assert {reason: flagged(result, reason) for reason in expected} == expected


def test_swapped_translations_are_suspected(tmp_path):
    target, rows = list(TARGET), random.Random(0).sample(range(len(TARGET)), 60)
    for row, other in zip(rows, rows[1:] + rows[:1], strict=True):
        target[row] = TARGET[other]
    suspects = flagged(check_lines(tmp_path, SOURCE, target, "--all"), "likely misaligned")
    right = suspects & {row + 1 for row in rows}
    assert len(right) >= 30
    assert len(suspects - right) <= 5


@pytest.mark.parametrize(("line", "lost"), [(1, 1), (412, 1), (900, 3), (700, 150)])
@pytest.mark.parametrize("side", [0, 1])
def test_lost_lines_are_located(tmp_path, line, lost, side):
    sides = [list(SOURCE), list(TARGET)]
    del sides[side][line - 1 : line - 1 + lost]
    result = check_lines(tmp_path, *sides)
    assert result.exit_code == 1
    assert f"has {len(sides[0])} lines" in result.stderr
    assert f"{lost} {'earlier' if side else 'later'} on the as side" in result.stderr
    assert slips(result) == [pytest.approx(line, abs=1)]


def test_a_shifted_stretch_of_a_table_is_located(tmp_path):
    target = [*TARGET[:499], *TARGET[500:800], "চাহ", *TARGET[800:]]
    result = check(write(tmp_path / "a.csv", delimited(zip(SOURCE, target, strict=True))))
    assert result.exit_code == 1
    assert slips(result) == [pytest.approx(500, abs=2), pytest.approx(800, abs=2)]
    assert "back in step" in result.stderr


@pytest.mark.parametrize("sizes", [(0, 0), (0, 2), (2, 0), (3, 2), (1, 90)])
def test_tiny_bad_corpora_get_a_message(tmp_path, sizes):
    result = check_lines(tmp_path, SOURCE[: sizes[0]], TARGET[: sizes[1]])
    assert result.exit_code == 1
    assert "a.en" in result.stderr
