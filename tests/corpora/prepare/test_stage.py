import random

import pytest

import anubad
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import read_bytes, read_lines
from anubad_corpora.prepare import batches
from anubad_corpora.prepare.prepared import Prepared
from anubad_corpora.prepare.stage import prepare
from anubad_corpora.sets.corpus import STARTER, find_sets
from tests.corpora.samples import EN_AS, EN_DE, PAIRS, catalog, delimited, write


@pytest.fixture
def run(tmp_path_factory):
    def run(corpus, pair=EN_DE):
        folder = tmp_path_factory.mktemp("prepared")
        return Prepared(folder), prepare(find_sets(corpus, pair), pair, False, folder)

    return run


def write_set(folder, name, *columns):
    for suffix, lines in zip(["en", "de", "docs", "origin"], columns, strict=False):
        write(folder / f"{name}.{suffix}", lines)
    return folder


def numbered(count):
    return [f"line {n}" for n in range(count)], [f"Zeile {n}" for n in range(count)]


def test_dropped_pairs_are_reported_by_true_file_and_line(tmp_path, run, capsys):
    write_set(tmp_path, "a", ["tea", " ", "word " * 20_000, "a " * 10], ["Tee", "x", "y", "z"])
    rows = [["Title"], [], ["en", "de"], ["two\nlines", "zwei Zeilen"], ["rice", ""]]
    write(tmp_path / "b.csv", delimited(rows))
    prepared, summary = run(tmp_path)
    assert sorted(prepared.sentences("train").source) == ["tea", "two lines"]
    assert sorted(read_lines(prepared.folder / "dropped.tsv")[1:]) == [
        "a.en\t2\tan empty side",
        "a.en\t3\tover 100 tokens",
        "a.en\t4\tone side over 9 times the other",
        "b.csv\t6\tan empty side",
    ]
    assert (summary["read"], summary["pairs"], summary["words"]) == (6, {"train": 2}, [3, 3])
    assert "b.csv, line 6" in capsys.readouterr().err


def test_each_training_pair_keeps_its_origin(tmp_path, run):
    write_set(tmp_path, "train", ["a", "", "c"], ["x", "y", "z"], ["1"] * 3, ["web", "web", "book"])
    write(tmp_path / "app.po", str(catalog([("Save", "Sichern")], "de")))
    prepared, _ = run(tmp_path)
    origins = dict(zip(prepared.sentences("train").source, prepared.origins(), strict=True))
    assert origins == {"a": "web", "c": "book", "Save": "app.po"}


def test_dev_and_test_lines_stay_out_of_training(tmp_path, run):
    write_set(tmp_path, "train", ["It's RED.", "other", "kept"], ["anders", "Blau.", "bleibt"])
    write_set(tmp_path, "dev", ["it's red ."], ["rot"])
    write_set(tmp_path, "test", ["Blue.", "", "alone"], ["Blau .", "", ""])
    prepared, summary = run(tmp_path)
    assert prepared.sentences("train").source == ["kept"]
    assert summary["in_training"] == {"dev": 1, "test": 0}
    assert prepared.raw("test").target == ["Blau .", "", ""]
    assert prepared.sentences("test").source == ["Blue ."]


@pytest.mark.parametrize("size", [1, 2, 100])
def test_a_dropped_sentence_ends_its_document(tmp_path, run, monkeypatch, size):
    monkeypatch.setattr(batches, "_PAIRS", size)
    source = ["A0", "A1", "A2", "A3", "B1", "B2"]
    write_set(tmp_path, "train", source, ["u", "v", "", "x", "y", "z"], list("AAAABB"))
    train = run(tmp_path)[0].sentences("train")
    assert train.source == ["A0", "A1", "A3", "B1", "B2"]
    assert train.documents == ["0", "0", "1", "2", "2"]


def test_documents_do_not_run_across_files(tmp_path, run):
    for name in "ab":
        write(tmp_path / f"{name}.csv", delimited([["doc_id", "en", "de"], *[[1, name, "x"]] * 2]))
    assert run(tmp_path)[0].sentences("train").documents == ["0", "0", "1", "1"]


@pytest.mark.parametrize("seed", range(5))
def test_sets_are_split_off_by_document_and_lose_nothing(tmp_path, run, seed):
    draw, (source, target) = random.Random(seed), numbered(600)
    documents = sorted(draw.randrange(90) for _ in source)
    prepared, _ = run(write_set(tmp_path, "train", source, target, documents))
    sets = [prepared.sentences(name).source for name in ("train", "dev", "test")]
    assert all(sets)
    assert sorted(line for lines in sets for line in lines) == sorted(source)
    used = [{documents[source.index(line)] for line in lines} for lines in sets]
    assert sum(map(len, used)) == len(set(documents))
    assert prepared.raw("dev").source == sets[1]


def test_one_long_document_still_gives_dev_and_test(tmp_path, run):
    _, summary = run(write_set(tmp_path, "train", *numbered(500), ["book"] * 500))
    assert summary["pairs"] == {"train": 455, "dev": 30, "test": 15}


def test_copies_of_held_out_lines_leave_training_but_common_lines_stay(tmp_path, run):
    source, target = numbered(300)
    write_set(tmp_path, "train", source * 2 + ["Cancel"] * 200, target * 2 + ["Abbruch"] * 200)
    prepared, summary = run(tmp_path)
    train, dev, test = (set(prepared.sentences(name).source) for name in ("train", "dev", "test"))
    assert dev and test and "Cancel" in train
    assert not (train & dev or train & test or dev & test)
    assert sum(summary["pairs"].values()) + sum(summary["dropped"].values()) == 800


def test_a_tiny_or_repetitive_corpus_is_all_for_training(tmp_path, run):
    for count in (3, 400):
        write_set(tmp_path, "train", ["we eat rice"] * count, ["wir essen Reis"] * count)
        prepared, summary = run(tmp_path)
        assert summary["pairs"] == {"train": count}
        assert prepared.held_out() == prepared.sentences("dev").source == []


def test_hidden_breaks_and_reserved_symbols_survive(tmp_path, run):
    lines = ["a\u2028b\x85c\x0cd\x00e", "a ||| b <s> <unk>"]
    prepared, _ = run(write_set(tmp_path, "train", lines, lines))
    assert prepared.sentences("train").target == ["a b c d e", lines[1]]


def test_the_result_is_the_same_from_a_table_and_holds_no_path(tmp_path, run):
    sides = [read_lines(STARTER / "en-as" / f"train.{side}") for side in ("docs", "as", "en")]
    table = write(tmp_path / "a.csv", delimited([["doc", "as", "en"], *zip(*sides, strict=True)]))
    (expected, _), (prepared, summary) = run(STARTER / "en-as", EN_AS), run(table, EN_AS)
    for name in ("train", "dev", "test"):
        assert prepared.sentences(name) == expected.sentences(name)
    texts = [str(summary), *(read_bytes(path).decode() for path in prepared.folder.iterdir())]
    assert not any(tmp_path.name in text for text in texts)


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ([b for _, b in PAIRS[:2]], r"train\.en has 3 lines but .*train\.as has 2"),
        (["", "", ""], "no usable pair"),
    ],
)
def test_a_bad_corpus_leaves_no_model(tmp_path, target, message):
    write(tmp_path / "train.en", [a for a, _ in PAIRS[:3]])
    write(tmp_path / "train.as", target)
    with pytest.raises(AnubadError, match=message):
        anubad.train("smt", corpus=tmp_path, model=tmp_path / "model")
    assert not (tmp_path / "model").exists()


LABELS = {
    ("_Open it", "Öffnen (_O)"): ("Open it", "Öffnen"),
    ("Save a_s", "Sichern (_S)"): ("Save as", "Sichern"),
    ("&Print all", "Alles dr&ucken"): ("Print all", "Alles drucken"),
    ("Set user_id", "Setze user_id"): ("Set user_id", "Setze user_id"),
    ("Tea &amp; rice", "Tee &amp; Reis"): ("Tea &amp; rice", "Tee &amp; Reis"),
}


def test_accelerators_are_not_learned(tmp_path, run):
    prepared, _ = run(write_set(tmp_path, "train", *map(list, zip(*LABELS, strict=True))))
    assert list(zip(*prepared.sentences("train")[:2], strict=True)) == list(LABELS.values())


def test_a_held_out_label_keeps_its_accelerator_and_still_leaves_training(tmp_path, run):
    write_set(tmp_path, "train", ["Open _it", "tea"], ["Mach _auf", "Tee"])
    prepared, _ = run(write_set(tmp_path, "test", ["_Open it"], ["Öffnen (_O)"]))
    assert prepared.raw("test")[:2] == (["_Open it"], ["Öffnen (_O)"])
    assert prepared.sentences("train").source == ["tea"]


def test_tokenised_text_keeps_its_marks(tmp_path):
    sets = find_sets(write_set(tmp_path, "train", ["_Open"], ["_Auf"]), EN_DE)
    (folder := tmp_path / "prepared").mkdir()
    prepare(sets, EN_DE, True, folder)
    assert Prepared(folder).sentences("train")[:2] == (["_Open"], ["_Auf"])


def test_a_split_stays_put_as_rows_are_added(tmp_path, run):
    source, target = numbered(700)
    before, _ = run(write_set(tmp_path, "train", source[50:650], target[50:650]))
    held_out = {name: before.raw(name).source for name in ("dev", "test")}
    after, _ = run(write_set(tmp_path, "train", source, target))
    for name, lines in held_out.items():
        assert [line for line in after.raw(name).source if line in source[50:650]] == lines
