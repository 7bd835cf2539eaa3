"""moses.ini and the text tables: what is read, what is refused, and what is written."""

import contextlib
import gzip
import random

import numpy as np
import pytest

from anubad_corpora.core.errors import AnubadError
from anubad_smt.moses.ini import read_config
from anubad_smt.moses.read_tables import ReorderingFile, read_table
from anubad_smt.moses.write_tables import write_tables
from anubad_smt.phrases.phrase_alignment import list_links

INI = """\
# a comment
[input-factors]
0
[mapping]
0 T 0
[distortion-limit]
4  # another
[threads]
8
[feature]
UnknownWordPenalty
WordPenalty
PhraseDictionaryMemory name=TM num-features=2 path=table input-factor=0 table-limit=7
LexicalReordering num-features=3 type=wbe-msd-forward-fe-allff path=${TABLES}/turns
KENLM path=table factor=0 order=3
KENLM path=table
[weight]
WordPenalty0= -1
TM= 0.2 1e-1
LexicalReordering0= 1 2 3
KENLM0= 0.5
KENLM1= 0.25
"""
TABLE = """\
a b ||| Y X ||| 0.5 0 ||| 1-0 0-1 ||| 4 2 1 ||| |||
a ||| X &apos;s ||| 0.25 1e-05 ||| 0-0 ||| 4 8 2 ||| |||
a ||| X ||| 0.75 2.718 ||| 0-0 ||| 9 8 6 ||| |||
ভাত ক ||| Z ||| 1 1 ||| 1-0 ||| 1 1 1 ||| |||
"""
TURNS = """\
a b ||| Y X ||| 0.2 0.6 0.2
a ||| X ||| 0.5 0.25 0.25
c ||| X ||| 0.1 0.1 0.8
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TABLES", str(tmp_path))
    (tmp_path / "table").write_bytes(TABLE.encode())
    (tmp_path / "turns.gz").write_bytes(gzip.compress(TURNS.encode()))
    return tmp_path


def config(folder, text):
    (folder / "moses.ini").write_bytes(text.encode())
    return read_config(folder / "moses.ini")


def table(folder, text):
    (folder / "table").write_bytes(text.encode())
    return read_table(folder / "table", 2, ReorderingFile(folder / "turns.gz", slice(3, 6)))


def contents(found):
    """(source, target) -> scores, reordering scores and links."""
    nodes = np.repeat(np.arange(len(found.keys)), np.diff(found.offsets))
    return {
        (found.source_words.decode(s), found.target_words.decode(t[t >= 0])): (
            entry["scores"].tolist(),
            entry["reordering"].tolist(),
            list_links(int(entry["links"])),
        )
        for s, t, entry in zip(
            found.source_phrases(nodes).tolist(),
            found.entries["target"],
            found.entries,
            strict=True,
        )
    }


def test_an_ini_gives_features_files_and_weights(folder):
    found = config(folder, "\ufeff" + INI.replace("\n", " \r\n"))
    assert (found.distortion_limit, found.table_limit) == (4, 7)
    assert found.files["LexicalReordering0"] == folder / "turns.gz"
    assert found.weights["TM"] == [0.2, 0.1]
    assert found.weights["UnknownWordPenalty0"] == [1]
    assert found.features[3:] == [
        ("LexicalReordering0", "reordering", 3, 3),
        ("KENLM0", "language_model", 0, 1),
        ("KENLM1", "language_model", 1, 1),
    ]


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("\nWordPenalty\n", "\nOpSequenceModel path=x\n", "lacks the feature OpSequenceModel"),
        ("PhraseDictionaryMemory", "ProbingPT", "binary table of ProbingPT"),
        ("wbe-msd", "hier-mslr", "type=hier-mslr"),
        ("forward-fe", "forward-f", "type=wbe-msd-forward-f"),
        ("input-factor=0", "input-factor=0,1", "input-factor=0,1"),
        ("order=3", "oov-feature=1", "oov-feature=1"),
        ("[threads]\n8", "[search-algorithm]\n3", r"\[search-algorithm\] 3"),
        ("[threads]\n8", "[drop-unknown]", "drop-unknown"),
        ("[threads]", "[ttable-file]", "old format"),
        ("0 T 0", "0 T 0\n1 T 1", "1 T 1"),
        ("4  #", "-1 #", "distortion-limit"),
        ("\nWordPenalty\n", "\nPhraseDictionaryMemory path=table num-features=1\n", "room for TM"),
        ("0.2 1e-1", "0.2", "TM needs 2"),
        ("0.2 1e-1", "0,2 nan", "weights of TM"),
        ("KENLM1=", "sparse_x=", "sparse_x"),
        ("{TABLES}", "{UNSET_TABLES}", "UNSET_TABLES.* environment"),
        (INI, "", "no phrase table"),
        (INI, TABLE, "not a moses.ini"),
    ],
)
def test_what_we_lack_is_refused_by_name(folder, old, new, named):
    with pytest.raises(AnubadError, match=named):
        config(folder, INI.replace(old, new))


def test_a_table_gives_floored_logs_links_and_its_pairs_reordering(folder):
    found, missing = table(folder, TABLE)
    scores, turns, links = contents(found)["a b", "Y X"]
    assert scores == pytest.approx([np.log(0.5), -100])
    assert turns == pytest.approx([0, 0, 0, *np.log([0.2, 0.6, 0.2])])
    assert links == [(1, 0), (0, 1)]
    assert contents(found)["ভাত ক", "Z"] == ([0, 0], [0] * 6, [(1, 0)])
    assert missing == 2
    assert found.look_up(["a"])["counts"].tolist() == [[4, 8, 2], [9, 8, 6]]
    assert len(found.look_up(["ভাত"])) == 0


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(TABLE.splitlines()[i] for i in (1, 3, 0, 2)),
        "\ufeff\n" + TABLE.replace("\n", "\r\n \r\n"),
        TABLE.replace(" ||| ", "\t|||  "),
        TABLE.replace(" ||| |||", "").replace(" ||| 4 2 1", ""),
        TABLE.replace("||| |||", "||| ||| {{Tree [X a]}}"),
    ],
)
def test_order_spacing_and_optional_fields_change_nothing(folder, text):
    assert contents(table(folder, text)[0]) == contents(table(folder, TABLE)[0])


def test_a_table_of_many_batches(folder):
    lines = [f"s{n % 997} t{n % 3} ||| w{n} ||| {n} 1" for n in range(1, 60_000)]
    found = table(folder, "\n".join(lines))[0]
    entries = found.look_up(["s5", "t2"])
    assert np.exp(entries["scores"][:, 0]) == pytest.approx(range(5, 60_000, 2991), rel=1e-5)
    assert found.target_words.decode(entries["target"][-1]) == "w59825"
    with pytest.raises(AnubadError, match="line 60000"):
        table(folder, "\n".join([*lines, "cut ||| sho"]))


@pytest.mark.parametrize(
    "line",
    [
        "a ||| X",
        "a ||| X ||| 1",
        "a ||| X ||| 1 1 1",
        "a ||| X ||| 1 nan",
        "a ||| X ||| 1 -0.5",
        "a ||| X ||| 1 0,5",
        "||| X ||| 1 1",
        "a ||| X ||| 1 1 ||| 0-1",
        "a ||| X ||| (0) ||| (0) ||| 1 1",
        "a ||| " + "X " * 51 + "||| 1 1",
    ],
)
def test_a_bad_line_is_named(folder, line):
    with pytest.raises(AnubadError, match="table, line 6"):
        table(folder, f"{TABLE}\n{line}\n{TABLE}")


def test_a_written_table_is_sorted_by_bytes_and_reads_back(folder):
    found = table(folder, "".join(reversed(TABLE.splitlines(keepends=True))))[0]
    words = found.source_words.words, found.target_words.words
    write_tables(found, words, folder / "out", folder / "out-turns.gz", 2)
    assert (folder / "out").read_bytes().decode() == TABLE.replace("0.5 0 ", "0.5 3.72008e-44 ")
    turns = gzip.decompress((folder / "out-turns.gz").read_bytes()).decode().splitlines()
    assert turns[0] == "a b ||| Y X ||| 1 1 1 0.2 0.6 0.2"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("read", "text"), [(config, INI), (table, TABLE)], ids=["ini", "table"])
def test_mutated_files_are_read_or_refused(folder, read, text):
    rng, accepted = random.Random(0), 0
    scraps = [*"|[]=#-.e09 \n\r\t\0²٣\x1c\xa0", "|||", "inf", "9" * 5000, "${", ""]
    for _ in range(600):
        mutated = text
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(mutated))
            mutated = mutated[:at] + rng.choice(scraps) + mutated[at + rng.choice([0, 1, 9]) :]
        with contextlib.suppress(AnubadError):
            accepted += bool(read(folder, mutated))
    assert 0 < accepted < 600
