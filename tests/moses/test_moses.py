"""The commands that work with Moses's files, end to end."""

import gzip
import math
import random
import shutil
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from anubad import Translator
from anubad.cli import main
from anubad_smt.moses.ini import read_config
from anubad_smt.moses.write_model import write_moses_model

ARPA = """\
\\data\\
ngram 1=8
ngram 2=1

\\1-grams:
-3\t<unk>
-99\t<s>\t-0.5
-1\t</s>
-1\tblack\t-0.25
-1\tcat
-2\tdark
-1.5\t&apos;s
-2\tTom

\\2-grams:
-0.125\tblack cat

\\end\\
"""
TABLE = """\
chat ||| cat ||| 0.5 ||| 0-0
noir ||| dark ||| 0.7 ||| 0-0
noir ||| black ||| 0.3 ||| 0-0
d&apos; ||| &apos;s ||| 1 ||| 0-0
"""
TURNS = """\
chat ||| cat ||| 0.3 0.6 0.1 0.5 0.25 0.25
noir ||| black ||| 0.2 0.1 0.7 0.1 0.8 0.1
noir ||| dark ||| 0.2 0.1 0.7 0.1 0.8 0.1
d&apos; ||| &apos;s ||| 1 1 1 1 1 1
"""
INI = """\
[distortion-limit]
6
[feature]
UnknownWordPenalty
WordPenalty
PhrasePenalty
Distortion
KENLM name=LM path=lm.arpa
PhraseDictionaryMemory name=TM num-features=1 path=table table-limit=20
LexicalReordering name=Turns type=msd-bidirectional-fe path=turns
[weight]
WordPenalty0= -1
PhrasePenalty0= 0.2
Distortion0= 0.1
LM= 0.5
TM= 0.4
Turns= 0.3 0.3 0.3 0.3 0.3 0.3
"""
RESERVED = "a ||| b < 3 & [c] &amp; <s> <unk> x|y"


def run(*arguments, text=None, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), text, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


def scored(model, text, *options):
    lines = run("translate", "--model", model, "--scores", *options, text=text).splitlines()
    return [(float(line.split("\t")[0]), line.split("\t")[1]) for line in lines]


def write(folder, **files):
    for name, text in files.items():
        (folder / name.replace("_", ".")).write_bytes(text.encode())


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, moses_ini=INI, lm_arpa=ARPA, table=TABLE, turns=TURNS)
    return tmp_path


@pytest.fixture
def imported(folder):
    run("import", "moses.ini", "--model", "m")
    return folder / "m"


def test_an_imported_model_scores_as_moses_defines(imported):
    penalties, fluency = 2 + 2 * 0.2 - 0.1 * 3, (-0.5 - 1 - 0.125 - 1) * math.log(10)
    swapped = penalties + 0.5 * fluency + 0.4 * math.log(0.15) + 0.3 * math.log(0.7 * 0.8 * 0.6)
    copied = [-100 + 1.2 + 0.5 * (-0.5 + word - 1) * math.log(10) for word in (-2, -3)]
    scores, texts = zip(*scored(imported, "chat noir\n\nTom\nZX9\n"), strict=True)
    assert texts == ("black cat", "", "Tom", "ZX9")
    assert scores == pytest.approx([swapped, 0, *copied], abs=1e-3)


def test_input_may_be_escaped_or_not(imported):
    assert Translator(imported).translate(["d&apos;", "d'"]) == ["&apos;s"] * 2


def test_an_nbest_list_is_in_moses_format_and_its_features_give_its_totals(imported):
    weights = dict(line.split("= ") for line in INI.split("[weight]\n")[1].splitlines())
    text = "chat noir\n\n" * 400 + "|||\n"
    output = run("translate", "--model", imported, "--nbest", 9, text=text)
    rows = [line.split(" ||| ") for line in output.splitlines()]
    assert [int(row[0]) for row in rows] == sorted([*range(801), *[*range(0, 800, 2)] * 3])
    assert {row[1] for row in rows[:4]} == {"black cat", "cat black", "dark cat", "cat dark"}
    assert [float(row[3]) for row in rows[:4]] == sorted(float(row[3]) for row in rows[:4])[::-1]
    for _, _, features, total in rows[:5]:
        assert [word[:-1] for word in features.split() if "=" in word] == list(weights)
        values = [float(word) for word in features.split() if "=" not in word]
        expected = np.array(" ".join(weights.values()).split(), float) @ values
        assert float(total) == pytest.approx(expected, abs=1e-3)
    assert rows[-1][1] == "&#124;" * 3


def test_search_settings_can_change_for_one_run(imported):
    assert scored(imported, "chat noir", "--set", "distortion_limit=0")[0][1].startswith("cat")
    assert scored(imported, "chat noir")[0][1] == "black cat"
    assert "beam" in run("translate", "--model", imported, "--set", "beam=0", status=1)


def test_the_table_limit_applied_at_import_equals_the_decoders_own(folder):
    rng = random.Random(0)
    words = ["black", "cat", "dark", "Tom", "other"]
    pairs = {(s, " ".join(rng.choices(words, k=rng.randint(1, 3)))) for s in "abcd" * 30}
    table = "".join(f"{s} ||| {t} ||| {rng.random()}\n" for s, t in sorted(pairs))
    write(folder, table=table, turns="{} ||| {} ||| 1 1 1 1 1 1".format(*min(pairs)))
    run("import", "moses.ini", "--model", "few", "--set", "table_limit=3")
    run("import", "moses.ini", "--model", "all", "--set", "table_limit=0")
    assert len(Translator("few").engine.decoder.table.entries) == 12
    for limit in (3, 7):
        options = "--nbest", 9, "--set", f"table_limit={limit}"
        few, full = (
            run("translate", "--model", m, *options, text="a\nc b") for m in ("few", "all")
        )
        assert few == full


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"table": TABLE + "cut ||| off"}, "table, line 5"),
        ({"turns": "a ||| b ||| 1 1 1 1 1 1"}, "no phrase pair of"),
        ({"lm_arpa": ARPA[:60]}, "truncated"),
    ],
)
def test_a_failed_import_leaves_nothing_and_spares_an_earlier_one(folder, imported, files, named):
    write(folder, **files)
    for model in ("new", imported):
        assert named in run("import", "moses.ini", "--model", model, status=1)
    assert not (folder / "new").exists()
    assert Translator(imported).translate("chat noir") == "black cat"


def test_neither_command_overwrites_a_model_of_another_making(folder, starter_model):
    assert "trained model" in run("import", "moses.ini", "--model", starter_model, status=1)
    assert "earlier export" in run("export", "--model", starter_model, "--moses", ".", status=1)
    assert (folder / "moses.ini").read_text() == INI


def test_an_imported_model_survives_export_and_a_move(folder, imported):
    for _ in range(2):
        run("export", "--model", imported, "--moses", "with space")
    shutil.move("with space", "moved")
    run("import", "moved/moses.ini", "--model", "again")
    text = "chat noir d&apos; Tom\nnoir ZX9 chat"
    assert scored("again", text) == scored(imported, text)


def test_export_leaves_out_a_model_of_word_classes(folder, imported):
    decoder = Translator(imported).engine.decoder
    (model,), (words,) = decoder.models, decoder.word_maps
    maps, weights = (np.minimum(words, 4), words), np.arange(len(decoder.weights) + 1.0)
    two = replace(decoder, models=(model, model), word_maps=maps, weights=weights)
    (out := folder / "out").mkdir()
    assert [feature.name for feature in write_moses_model(two, out, out, str)] == ["LM0"]
    weights = read_config(folder / "out/moses.ini").weights
    assert "LM0" not in weights
    assert weights["LM1"] == two.feature_index.named(two.weights)["language_model"][1:]


def test_a_trained_model_translates_the_same_through_moses_files(folder):
    (folder / "corpus").mkdir()
    same = f"{RESERVED} it's\n"
    symbols = same + same.replace(" ", "\n")  # alone too, which any aligner gets right
    write(folder / "corpus", train_fr=f"chat\nnoir\n{symbols}", train_en=f"cat\nblack\n{symbols}")
    run("train", "smt", "--pair=fr-en", "--corpus=corpus", "--model=m", "--preset=paper")
    run("export", "--model", "m", "--moses", "out")
    table = gzip.decompress((folder / "out/phrase-table.gz").read_bytes()).decode()
    assert {line.count("|") for line in table.splitlines()} == {6 * 3}
    assert not set("<>[]") & set(table)
    run("import", "out/moses.ini", "--model", "again")
    prepared = run("export", "--model", "m", "--prepare", "-", text=f"Chat\n\nNoir {same}")
    output = scored("again", prepared)
    assert min(score for score, _ in output) > -100  # no word was unknown
    finished = run("export", "--model=m", "--finish=-", text="\n".join(t for _, t in output))
    assert finished == f"Cat\n\nBlack {same}"


def test_phrases_prints_both_tables(folder):
    write(
        folder, fr="chat noir\nchat |\n\n", en="black cat\npuss\nlost\n", links="0-1 1-0\n0-0\n\n"
    )
    assert run("phrases", "fr", "en", "links", "--reordering", "turns").splitlines() == [
        "chat &#124; ||| puss ||| 0.5 1 1 0.5 ||| 0-0 ||| 2 1 1 ||| |||",
        "chat noir ||| black cat ||| 1 1 1 0.5 ||| 1-0 0-1 ||| 1 1 1 ||| |||",
        "chat ||| cat ||| 1 1 0.5 0.5 ||| 0-0 ||| 1 2 1 ||| |||",
        "chat ||| puss ||| 0.5 1 0.5 0.5 ||| 0-0 ||| 2 2 1 ||| |||",
        "noir ||| black ||| 1 1 1 1 ||| 0-0 ||| 1 1 1 ||| |||",
    ]
    assert "chat ||| cat ||| 0.2 0.6 0.2 0.2 0.2 0.6\n" in (folder / "turns").read_text()


def test_a_binary_table_imports_like_its_text(folder):
    write(folder, fr="chat noir\nchat\n", en="black cat\ncat\n", links="0-1 1-0\n0-0\n")
    run("phrases", "fr", "en", "links", "-o", "table", "--reordering", "turns")
    run("phrases", "fr", "en", "links", "-o", "both", "--binary")
    ini = INI.replace("num-features=1", "num-features=4").replace("TM= 0.4", "TM= .1 .2 .3 .4")
    write(
        folder, text_ini=ini, binary_ini=ini.replace("=table", "=both").replace("=turns", "=both")
    )
    for name in ("text", "binary"):
        run("import", f"{name}.ini", "--model", name)
    assert scored("text", "noir chat chat") == scored("binary", "noir chat chat")


@pytest.mark.parametrize(
    ("files", "options", "named"),
    [
        ({"en": "x\n"}, [], "fr has 2 lines but en has 1"),
        ({"links": "0-0\n0-1\n"}, [], "links, line 2"),
        ({"links": "\n\n"}, [], "no link"),
        ({}, ["--reordering", "fr"], "also an input"),
        ({}, ["--max-length", 9], "1 to 8"),
    ],
)
def test_phrases_refuses_bad_input_and_writes_nothing(folder, files, options, named):
    write(folder, **{"fr": "a\nb\n", "en": "x\ny\n", "links": "0-0\n0-0\n"} | files)
    assert named in run("phrases", "fr", "en", "links", "-o", "out", *options, status=1)
    assert not (folder / "out").exists()
