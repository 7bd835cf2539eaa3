"""explain, lookup, info and the report, as the command line gives them."""

import math
import re
from dataclasses import replace

import lxml.html
import pytest
from click.testing import CliRunner
from sacrebleu.metrics import CHRF

import anubad
from anubad.cli import main
from anubad.inspection.blocks import Curves, Grid, Table
from anubad.inspection.explanation import _movement, explain
from anubad.inspection.info import describe
from anubad.inspection.page import as_page
from anubad.model.manifest import BuiltStage, Model
from anubad_corpora.core.files import read_lines, write_lines
from anubad_corpora.prepare.prepared import Prepared
from anubad_smt.decode import derivation
from anubad_smt.features.standard import jump

SENTENCE = "My brother is going to the market in ZX9 today."
MARKUP = "<script>alert(1)</script> <img src=x> \x1b[2J tea"


def run(command, model, *arguments):
    result = CliRunner().invoke(main, [command, f"--model={model}", *arguments])
    assert result.exit_code == 0, result.output
    return result.stdout


def column(table, name):
    return [row[table.columns.index(name)] for row in table.rows]


def section(page, heading):
    """The rows of the first table under a heading."""
    table = page.xpath("//h2[text()=$heading]/following::table", heading=heading)[0]
    return [[cell.text for cell in row] for row in table.xpath("tr[td]")]


@pytest.mark.parametrize("rescoring", [0, -7.5])
def test_the_parts_add_up_to_the_model_score(trained_starter, monkeypatch, rescoring):
    def rescored(*arguments):
        lists = derivation.describe(*arguments)
        return [[one._replace(score=one.score + rescoring) for one in found] for found in lists]

    monkeypatch.setattr("anubad_smt.engine.describe", rescored)
    translator = anubad.Translator(trained_starter)
    best = translator.trace([SENTENCE])[0].sentences[0].derivations[0]
    facts, phrases, features, *_, others = (
        block for block in explain(translator, SENTENCE) if isinstance(block, Table)
    )
    assert dict(facts.rows)["Translation"].text == translator.translate(SENTENCE)
    for table in (phrases, features):
        *parts, total = map(float, column(table, "Score"))
        assert [sum(parts), total] == pytest.approx([best.score] * 2, abs=0.02)
        assert any("rescoring" in str(row) for row in table.rows) == bool(rescoring)
    first = dict(zip(phrases.columns, phrases.rows[0], strict=True))
    expected = [math.exp(score) for score in best.phrases[0].features["translation"][:3:2]]
    assert [float(first["p(s|t)"]), float(first["p(t|s)"])] == pytest.approx(expected, rel=0.01)
    scores = [best.score + 0.001, *map(float, column(others, "Score"))]
    assert len(scores) > 2 and scores == sorted(scores, reverse=True)


def test_movements_are_those_of_the_paper_s_table():
    spans = [(0, 3), (5, 6), (3, 5), (6, 7)]
    stops = [0, *(stop for _, stop in spans)]
    moves = [
        _movement(span[0], jump(stop, span[0])) for stop, span in zip(stops, spans, strict=False)
    ]
    assert moves == ["start at beginning", "skip over 4-5", "move back over 4-6", "skip over 6"]


def test_the_grid_links_words_to_their_translations(trained_starter):
    blocks = explain(anubad.Translator(trained_starter), "It rains. I drink tea.")
    _, grid = (block for block in blocks if isinstance(block, Grid))
    links = {(grid.source[x].text, grid.target[y].text) for x, y in grid.links}
    assert {("I", "মই"), ("tea", "চাহ")} <= links and ("I", "চাহ") not in links


def test_a_sentence_stays_text_in_the_page_and_the_terminal(trained_starter):
    page = lxml.html.fromstring(run("explain", trained_starter, "--html", MARKUP))
    assert page.xpath("//table[@class='grid']") and not page.xpath("//script | //img")
    assert "<script>alert(1)</script>" in page.text_content()
    assert "\x1b" not in run("explain", trained_starter, MARKUP)


def test_a_correction_is_explained_and_looked_up(starter_model):
    anubad.Translator(starter_model).learn([("Open the gate", "গেটখন খোলক")])
    assert "a saved correction" in run("explain", starter_model, "Open the gate")
    assert "গেটখন খোলক" in run("lookup", starter_model, "Gate").partition("Corrections")[2]


def test_lookup_shows_the_table_and_counts_the_training_pairs(trained_starter):
    shown = run("lookup", trained_starter, "--limit=1", "Tea")
    assert re.search(r"Translation\n[\d .e-]+চাহ\n\n", shown)
    train = Prepared(Model.open(trained_starter).stages["prepare"].folder).sentences("train")
    count = sum("tea" in line.lower().split() for line in train.source)
    assert count > 3 and f"Pairs that have the phrase: {count}." in shown
    assert "No entry" in run("lookup", trained_starter, "zebra crossing")


@pytest.mark.parametrize("command", ["explain", "lookup"])
def test_blank_input_is_an_error(trained_starter, command):
    result = CliRunner().invoke(main, [command, f"--model={trained_starter}", " "])
    assert result.exit_code == 1 and "there is no" in result.stderr


def test_an_imported_model_can_be_inspected(tmp_path):
    ini = """[distortion-limit]
        6
        [feature]
        PhraseDictionaryMemory name=TM num-features=2 path=table
        KENLM name=LM path=arpa
        [weight]
        TM= 0.5 0.5
        LM= 1"""
    arpa = "\\data\\\nngram 1=3\n\n\\1-grams:\n-1\t<s>\n-1\t</s>\n-1\tচাহ\n\n\\end\\"
    write_lines(tmp_path / "moses.ini", map(str.strip, ini.split("\n")))
    write_lines(tmp_path / "table", ["tea ||| চাহ ||| 0.5 0.25 ||| 0-0"])
    write_lines(tmp_path / "arpa", [arpa])
    run("import", tmp_path / "model", str(tmp_path / "moses.ini"))
    assert "not been scored" in run("info", tmp_path / "model")
    assert "anubad evaluate" in run("info", tmp_path / "model", "--html")
    assert "চাহ" in run("lookup", tmp_path / "model", "tea").partition("Phrase table")[2]
    assert "tea → চাহ" in run("explain", tmp_path / "model", "tea")


def test_info_shows_the_scores_and_stages_that_it_has_never_heard_of(trained_starter):
    model = Model.open(trained_starter)
    assert f"{model.stages['evaluate'].summary['test']['chrf']:.2f}" in run("info", trained_starter)
    curve = [
        {"step": 0, "train_loss": None, "dev_loss": 5.0},
        {"step": 9, "train_loss": math.nan, "dev_loss": 3.0},
    ]
    novel = BuiltStage(trained_starter, {}, 1.0, {"<b>": {"kept": 1234}, "curve": curve})
    blocks = describe(replace(model, stages={"novel": novel}))
    assert blocks[-1] == Curves("novel", "step", {"dev loss": [(0, 5.0), (9, 3.0)]})
    assert "<b>, kept: 1,234" in lxml.html.fromstring(as_page("", blocks)).text_content()


def test_the_report_is_one_file_that_tells_what_training_did(tmp_path):
    sets = {
        "train": [("we eat rice", "আমি ভাত খাওঁ")] * 3 + [("lonely", "")],
        "dev": [("eat rice", "ভাত খাওঁ")],
        "test": [("rice", "ভাত"), ("Zebras eat zebras", "জেব্ৰা"), (MARKUP, "চাহ")],
    }
    for name, pairs in sets.items():
        for language, lines in zip(("en", "as"), zip(*pairs, strict=True), strict=True):
            write_lines(tmp_path / f"{name}.{language}", lines)
    model = anubad.train("smt", "en-as", corpus=tmp_path, model=tmp_path / "model")
    page = lxml.html.fromstring((model.folder / "report.html").read_text(encoding="utf-8"))
    assert not page.xpath("//script | //*[@src or @href]")
    assert section(page, "Cleaning") == [["1", "an empty side"]]
    assert [row[0] for row in section(page, "Stages") if row[0]] == list(model.stages)
    assert section(page, "Commonest unknown words")[0][0].startswith("zebras\xa0(2)")


def test_the_report_s_best_and_worst_are_those_of_chrf(trained_starter):
    model = Model.open(trained_starter)
    page = lxml.html.fromstring((model.folder / "report.html").read_text(encoding="utf-8"))
    test = Prepared(model.stages["prepare"].folder).raw("test")
    output = read_lines(model.stages["evaluate"].folder / "test.output")
    scores = sorted(
        CHRF(word_order=2).sentence_score(hypothesis, [reference]).score
        for source, hypothesis, reference in set(zip(test.source, output, test.target, strict=True))
        if len(source.split()) >= 4
    )
    for end, expected in (("Best", scores[::-1]), ("Worst", scores)):
        shown = [float(row[0]) for row in section(page, f"{end} sentences of test")]
        assert shown == pytest.approx(expected[:5], abs=0.051)
    assert page.xpath("//svg/polyline")
