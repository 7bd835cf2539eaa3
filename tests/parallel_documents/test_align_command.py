import csv
import random
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from anubad import align_documents
from anubad.cli import main
from anubad_corpora.core.files import write_lines
from anubad_corpora.formats.aligned_pairs import AlignedPair, table_lines
from anubad_corpora.formats.readers import read_pairs
from anubad_corpora.text.languages import Pair
from tests.parallel_documents.starter import SIDES

EN_AS = Pair("en", "as")
TRUE_PAIRS = set(zip(*SIDES, strict=True))


def run(*arguments):
    return CliRunner().invoke(main, ["corpus", "align", *map(str, arguments)])


@pytest.fixture(autouse=True)
def documents(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for language, lines in zip(EN_AS, SIDES, strict=True):
        Path(language).mkdir()
        write_lines(Path(language, "one.txt"), lines[:60])
        write_lines(Path(language, "two.html"), [f"<p>{line}" for line in lines[60:120]])
        write_lines(Path(language, "odd.txt"), lines[300 if language == "en" else 900 :][:60])


def test_the_table_is_a_corpus_with_documents_in_either_direction():
    result = run("en", "as", "-o", "pairs.tsv")
    assert "odd.txt: they do not look like translations" in result.stderr
    pairs = read_pairs(Path("pairs.tsv"), EN_AS)
    assert {pair.document for pair in pairs} == {"one.txt", "two.html"}
    assert sum(pair[:2] in TRUE_PAIRS for pair in pairs) > 105
    assert [pair[:2] for pair in align_documents("en", "as")] == [pair[:2] for pair in pairs]
    assert read_pairs(Path("pairs.tsv"), EN_AS.reversed())[0][:2] == pairs[0][1::-1]


def test_tokenized_lines_are_never_split():
    write_lines(Path("a.en"), ["It rained in 1950 . We stayed home ."])
    write_lines(Path("a.de"), ["1950 regnete es . Wir blieben daheim ."])
    header, row = run("a.en", "a.de", "--pair", "en-de", "--tokenized").stdout.splitlines()
    assert header == "en\tde\tscore\tdocument"
    assert row.startswith("It rained in 1950 . We stayed home .\t1950 regnete es . Wir")


def test_a_model_of_either_direction_places_a_short_excerpt(trained_starter):
    write_lines(Path("a.en"), SIDES[0][500:504])
    shared = list(zip(SIDES[0][502:504], SIDES[1][502:504], strict=True))
    write_lines(Path("a.as"), [target for _, target in shared])
    forward = align_documents("a.en", "a.as", model=trained_starter)
    backward = align_documents("a.as", "a.en", "as-en", model=trained_starter)
    assert [pair[:2] for pair in forward] == [pair[1::-1] for pair in backward] == shared
    assert (
        "the model is en-as"
        in run("en", "as", "--pair", "en-bn", "--model", trained_starter).stderr
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("as en", "swap them"),
        ("en as/one.txt", "two files or two folders"),
        ("en/one.txt nowhere.txt", "does not exist"),
        ("en/one.txt empty.txt", "has no text"),
        ("en/one.txt en/odd.txt", "in one language"),
        ("en/odd.txt as/odd.txt", "found no sentences"),
        ("en/one.txt scan.doc", "the formats are"),
        ("en as -o en/one.txt", "also an input"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(arguments, message):
    for name in ("empty.txt", "scan.doc"):
        Path(name).touch()
    result = run("-o", "pairs.tsv", *arguments.split())
    assert result.exit_code == 1
    assert message in result.stderr
    assert not Path("pairs.tsv").exists()


def test_text_is_no_formula_in_a_spreadsheet_and_reads_back_whole():
    chance = random.Random(0)
    texts = ["".join(chance.choices("=+-@'\",;a", k=5)) + "z" for _ in range(2000)]
    pairs = [AlignedPair(text, text + " ক", 1, text) for text in texts]
    lines = list(table_lines(pairs, EN_AS))
    for row in csv.reader(lines, delimiter="\t"):
        assert len(row) == 4
        assert not any(re.search(r'(^|[,;])"*[=+@-]', cell) for cell in row)
    write_lines(Path("pairs.tsv"), lines)
    read = read_pairs(Path("pairs.tsv"), EN_AS)
    assert [AlignedPair(*pair[:2], 1, pair.document) for pair in read] == pairs
