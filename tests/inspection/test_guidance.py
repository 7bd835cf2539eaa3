"""What the views tell a newcomer: the scores' worth, dropped lines, and what to do next."""

import random
import shlex
from dataclasses import replace

import click
import lxml.html
import numpy as np
import pytest
from sacrebleu.metrics import CHRF

import anubad
from anubad.cli import main
from anubad.inspection.advice import next_steps
from anubad.inspection.blocks import Key, Table
from anubad.inspection.explanation import explain
from anubad.inspection.scores import cautions, describe_scores, scored_sets, summarise_scores
from anubad.inspection.terminal import as_text
from anubad.model.manifest import BuiltStage, Model
from anubad.training.report import report_page
from anubad_corpora.core.files import read_lines, write_lines
from anubad_corpora.text.normalise import GLUE
from tests.inspection.test_views import run, section


@pytest.fixture
def starter(trained_starter):
    return Model.open(trained_starter)


def with_summary(model, name, **facts):
    stage = model.stages.get(name) or BuiltStage(model.folder, {}, 0.0, {})
    return replace(
        model, stages=model.stages | {name: replace(stage, summary=stage.summary | facts)}
    )


@pytest.fixture
def large(starter_model):
    """The starter model as if it had a large corpus, and a test set of long lines given apart."""
    model, chance = Model.open(starter_model), random.Random(0)
    words = ["".join(chance.choices("abcdefghijkl", k=5)) for _ in range(2000)]
    references = [chance.choices(words, k=chance.randint(5, 25)) for _ in range(600)]
    rights = [chance.random() for _ in references]
    output = [
        [word if chance.random() < right else chance.choice(words) for word in line]
        for line, right in zip(references, rights, strict=True)
    ]
    for name in ("source", "target", "docs"):
        for prefix in ("", "raw."):
            write_lines(model.corpus.folder / f"{prefix}test.{name}", map(" ".join, references))
    write_lines(model.stages["evaluate"].folder / "test.output", map(" ".join, output))
    return with_summary(model, "prepare", pairs={"train": 200_000}, in_training={"test": 0})


def test_a_toy_s_score_comes_with_its_reasons_for_doubt(starter):
    summary = " ".join(summarise_scores(starter).split())
    pairs = starter.stages["prepare"].summary["pairs"]
    assert f"chrF++ {starter.stages['evaluate'].summary['test']['chrf']:.2f}" in summary
    report = (starter.folder / "report.html").read_text(encoding="utf-8")
    for reason in f"only {pairs['test']} lines", "short", "set aside", f"{pairs['train']:,} pairs":
        assert reason in summary and reason in report


def test_a_sound_score_has_no_caution(large):
    assert cautions(large, scored_sets(large)) == []


def test_the_margin_is_near_that_of_a_bootstrap(large):
    table = next(block for block in describe_scores(large) if isinstance(block, Table))
    shown = dict(zip(table.columns, table.rows[0], strict=True))
    metric, output = CHRF(word_order=2), read_lines(large.stages["evaluate"].folder / "test.output")
    counts = np.array(metric._extract_corpus_statistics(output, [large.corpus.raw("test").target]))
    draws = np.random.default_rng(0).integers(len(counts), size=(400, len(counts)))
    scores = [metric._compute_score_from_stats(counts[d].sum(0).tolist()).score for d in draws]
    assert float(shown["Margin"]) == pytest.approx(1.96 * np.std(scores), rel=0.2)
    assert 0 < float(shown["By chance"]) < min(scores) / 2


def test_the_advice_follows_the_model_s_facts(starter, large):
    def advice(model, unknown=0.0):
        return " ".join(as_text(next_steps(model, unknown)).split())

    faulty = with_summary(large, "prepare", dropped={"an empty side": 500})
    with_mono = with_summary(large, "lm", words=[10, 20])
    tuned = with_summary(replace(large, engine="pretrained"), "fine-tuned")
    for words, given, not_given in [
        ("a score that you can trust", advice(starter), advice(large)),
        ("corpus align", advice(starter), advice(large)),
        ("corpus check", advice(faulty), advice(large)),
        ("--lexicon", advice(large, 0.1), advice(large)),
        ("--mono", advice(large), advice(with_mono)),
        ("train smt", advice(replace(starter, engine="ctx-nmt")), advice(starter)),
        ("gained nothing", advice(with_summary(large, "selection", weights=[])), advice(large)),
        ("as it comes", advice(replace(large, engine="pretrained")), advice(tuned)),
    ]:
        assert words in given and words not in not_given


def test_the_advice_names_real_commands_options_and_pages(starter, request):
    faulty = with_summary(starter, "prepare", dropped={"an empty side": 500})
    models = faulty, replace(starter, engine="ctx-nmt"), replace(starter, stages={})
    steps = [step for model in models for step in next_steps(model, 0.5)[1].steps]
    for page in {step.page for step in steps} - {""}:
        assert (request.config.rootpath / "docs" / f"{page}.md").is_file()
    for line in {line for step in steps for line in step.commands}:
        command, words = main, shlex.split(line)[1:]
        while isinstance(command, click.Group):
            command = command.get_command(click.Context(command), words.pop(0))
        options = {name for parameter in command.params for name in parameter.opts}
        assert {word for word in words if word.startswith("-")} <= options


def test_the_report_shows_dropped_lines_and_ends_with_advice(tmp_path):
    write_lines(tmp_path / "train.en", ["we eat rice", "<b>alone</b>", "tea " * 200])
    write_lines(tmp_path / "train.as", ["আমি ভাত খাওঁ", "", "চাহ"])
    model = anubad.train("smt", "en-as", corpus=tmp_path, model=tmp_path / "model", threads=1)
    page = lxml.html.fromstring(run("info", model.folder, "--html"))
    assert page.xpath("//h2")[-1].text == "What to do next" and not page.xpath("//b")
    empty, long = (
        [cell.text for cell in row] for row in page.xpath("//tr[td[@data-column='Reason']]")
    )
    assert empty == ["train.en", "2", "an empty side", "<b>alone</b>", None]
    assert long[3].endswith("tea ...") and len(long[3]) < 200
    assert len(section(page, "Cleaning")) == 2
    assert "no score" in summarise_scores(model)


def test_explain_has_one_key_to_each_column_and_no_glue_mark(trained_starter):
    text = "My well-known brother walked. I drink tea."
    blocks = explain(anubad.Translator(trained_starter), text)
    keys = [entry for b in blocks if isinstance(b, Key) for entry in b.meanings.items()]
    columns = {name for b in blocks if isinstance(b, Table) for name in b.columns}
    unexplained = {name.rstrip(" 12") for name in columns} - {term for term, _ in keys}
    assert unexplained == {"Source", "Meaning"} and len(keys) == len(set(keys))
    for form in ([], ["--html"]):
        shown = run("explain", trained_starter, *form, text)
        assert GLUE not in shown and "•-•" in shown


def test_a_hybrid_s_rewrite_is_not_passed_off_as_the_decoder_s(trained_starter, monkeypatch):
    translator = anubad.Translator(trained_starter)
    [trace] = translator.trace(["I drink tea."])
    assert "Draft" not in as_text(explain(translator, trace.source))
    rewritten = trace._replace(pieces=[piece._replace(origin="network") for piece in trace.pieces])
    monkeypatch.setattr(anubad.Translator, "trace", lambda *_, **__: [rewritten])
    facts = dict(explain(translator, trace.source)[1].rows)
    assert "rewrite" in facts["Reason"] and facts["Draft"].text == trace.text


def test_a_model_that_kept_no_dropped_text_shows_the_places(starter):
    older = starter.stages["prepare"].only("*.tsv", "*.source*", "*.target*", "*.docs")
    page = lxml.html.fromstring(report_page(replace(starter, stages={"prepare": older})))
    listed = [line.split("\t") for line in read_lines(older.folder / "dropped.tsv")[1:]]
    shown = page.xpath("//table[tr/th='Line']/tr[td]")
    assert listed and [[cell.text for cell in row] for row in shown] == listed
