import pytest
from click.testing import CliRunner

import anubad
from anubad.cli import main
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.sets.corpus import STARTER, find_sets
from anubad_corpora.text.languages import Pair
from tests.corpora.samples import EN_AS, EN_DE, PAIRS, catalog, training_pairs, write


def found(corpus, pair=EN_AS):
    sets = find_sets(corpus, pair)
    return {name: [[p.name for p in part.files] for part in sets[name]] for name in sets}


def touch(folder, *names):
    return [write(folder / name, "text\n") for name in names]


def test_the_usual_folder(tmp_path):
    touch(tmp_path, "train.en.gz", "TRAIN.AS", "train.docs", "train.origin", "train.de")
    touch(tmp_path, "dev.en.txt", "dev.as.txt", "test-wiki.en", "test-wiki.as")
    touch(tmp_path, "README.md", "notes.txt", "mono.as", "en.json", "as.json", "~$open.xlsx")
    touch(tmp_path, "extra/lexicon.en", "extra/lexicon.as", ".hidden.tsv", "download.zip")
    assert found(tmp_path) == {
        "train": [["train.en.gz", "TRAIN.AS", "train.docs", "train.origin"]],
        "dev": [["dev.en.txt", "dev.as.txt"]],
        "test-wiki": [["test-wiki.en", "test-wiki.as"]],
    }


@pytest.mark.parametrize(
    "names",
    [
        ["GNOME.as-en.en", "GNOME.as-en.as"],
        ["news.eng_Latn", "news.asm_Beng"],
        ["en-as-news-en.txt", "en-as-news-as.txt"],
        ["English.txt", "Assamese.txt"],
        ["en_news.txt", "as_news.txt"],
        ["news.src", "news.tgt"],
    ],
)
def test_line_files_pair_up_by_name(tmp_path, names):
    paths = touch(tmp_path, *names)
    assert found(tmp_path) == found(paths[::-1]) == {"train": [names]}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("valid.tsv", "dev"),
        ("corpus.dev.en-as.csv", "dev"),
        ("Test.tmx", "test"),
        ("newstest2014.po", "test2014"),
        ("testimony.tsv", "train"),
        ("devices.po", "train"),
        ("contest.tsv", "train"),
    ],
)
def test_a_name_says_which_set_a_file_is(tmp_path, name, expected):
    assert [name] in found(touch(tmp_path, "a.tsv", name))[expected]


def test_two_unlabelled_files_are_sides_unless_they_are_tables(tmp_path):
    assert found(touch(tmp_path, "one.txt", "two.txt")) == {"train": [["one.txt", "two.txt"]]}
    tables = [write(tmp_path / name, "a\tb\n") for name in ("x.en-as.txt", "y.txt")]
    assert found(tables) == {"train": [["x.en-as.txt"], ["y.txt"]]}


def test_a_tree_of_catalogs_gives_the_pairs_language_once(tmp_path, capsys):
    write(tmp_path / "as/LC_MESSAGES/app.po", str(catalog(PAIRS)))
    write(tmp_path / "as/LC_MESSAGES/app.mo", catalog(PAIRS).to_binary())
    write(tmp_path / "de/LC_MESSAGES/app.po", str(catalog([("Save", "Sichern")], "de")))
    assert training_pairs(tmp_path) == PAIRS
    assert "holds de, en" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["train.en"], "no train.as"),
        (["train.en", "train.as", "dev.as"], "no dev.en"),
        (["train.en", "train.en.gz", "train.as"], "keep one"),
        (["dev.en", "dev.as"], "no train.en"),
        (["README.md"], "no other file of pairs"),
    ],
)
def test_an_incomplete_folder_is_refused(tmp_path, names, message):
    touch(tmp_path, *names)
    with pytest.raises(AnubadError, match=message):
        find_sets(tmp_path, EN_AS)


def test_the_default_corpus_is_the_users_or_else_the_starter(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert STARTER in find_sets(None, Pair("as", "en"))["train"][0].sides[0].parents
    assert "starter corpus" in capsys.readouterr().err
    touch(tmp_path, "corpora/as-en/mine.tsv")
    assert found(()) == {"train": [["mine.tsv"]]}
    with pytest.raises(AnubadError, match="make corpus LANG=en-de"):
        find_sets(None, EN_DE)


def test_corpus_and_lexicon_take_several_words(tmp_path, monkeypatch):
    calls = []
    monkeypatch.setattr(anubad, "train", lambda _, **given: calls.append(given), raising=False)
    a, b, c = files = touch(tmp_path, "a", "b", "c")
    words = ["--corpus", a, b, "--lexicon", a, b, "--columns", "2,1", f"--corpus={c}"]
    assert CliRunner().invoke(main, ["train", "smt", *map(str, words)]).exit_code == 0
    assert [calls[0][key] for key in ("corpus", "lexicon", "columns")] == [
        tuple(files),
        (a, b),
        ("2", "1"),
    ]
