import json
import random
import shutil
from contextlib import suppress

import pytest
from click.testing import CliRunner

import anubad
from anubad.cli import main
from anubad.evaluation.contrastive import read_items
from anubad_corpora.core.engine import Request, best_texts
from anubad_corpora.core.errors import AnubadError
from anubad_nmt.data.subwords import Subwords
from anubad_nmt.engine import NeuralEngine
from anubad_nmt.network.hardware import use_threads
from anubad_nmt.search.long_sentences import split_long
from anubad_nmt.search.placeholders import mark_placeholders
from anubad_nmt.settings import NeuralSettings
from tests.nmt import toy
from tests.translator.test_overlap import on_linux, run

SOURCE, TARGET, IDS = toy.make_set(20, seed=7)


@pytest.fixture(scope="module")
def translator(trained):
    return anubad.Translator(trained[0].folder, threads=1, memory="none")


def test_the_default_model_learns_to_use_its_own_previous_output(translator):
    outputs = translator.translate(SOURCE, IDS)
    assert sum(map(str.__eq__, outputs, TARGET)) >= 0.95 * len(TARGET)


def test_a_long_document_equals_one_sentence_at_a_time(translator):
    sources = [source for source in SOURCE if source.startswith("it")][:40]
    together = translator.engine.translate(Request([sources]))
    previous = None
    for source, (translation,) in zip(sources, together, strict=True):
        assert translation.context == (previous[1] if previous else "")
        assert best_texts(translator.engine, Request([[source]], previous)) == [translation.text]
        previous = source, translation.text


FORKING = """
import os, sys
from anubad.cli import main
from anubad.translation import speculation
from anubad_corpora.core import files

speculation._SHORTEST_PART, files.BATCH_BYTES = 300, 1400
os.register_at_fork(after_in_parent=lambda: print("forked", file=sys.stderr))
import torch; torch.set_num_threads(2); torch.ones(1 << 20).exp()  # starts OpenMP's threads
main()
"""


@on_linux
def test_worker_processes_translate_a_document_as_one_process_does(trained, translator, tmp_path):
    (tmp_path / "input").write_text("\n".join(SOURCE) + "\n")
    options = "--model", trained[0].folder, "--threads=2", "--no-memory"
    with (tmp_path / "input").open() as text:
        done = run(FORKING, "translate", *options, stdin=text)
    assert done.stdout.splitlines() == translator.translate(SOURCE)
    assert (done.returncode, done.stderr.count("forked")) == (0, 2)


def test_documents_do_not_share_context(translator):
    documents = [SOURCE[:2], SOURCE[2:3]]
    found = translator.engine.translate(Request(documents, ("x", "before")))
    assert [one.context for (one,) in found] == ["before", found[0][0].text, ""]
    assert translator.engine.translate(Request([])) == []


def test_neither_the_batch_nor_the_threads_change_the_text():
    """A random network is all near-ties, so any change in rounding would show."""
    subwords = Subwords.learn(SOURCE, merges=50)
    engine = NeuralEngine(toy.random_network(len(subwords)), subwords, NeuralSettings(device="cpu"))
    documents = [[" ".join(SOURCE[line : line + 1 + line % 5])] for line in range(50)]
    together = best_texts(engine, Request(documents))
    assert [best_texts(engine, Request([document]))[0] for document in documents[:10]] == together[
        :10
    ]
    use_threads(4)
    assert best_texts(engine, Request(documents[:1])) == together[:1]


@pytest.mark.parametrize("words", [63, 64, 65, 2000])
def test_nothing_is_cut_from_a_long_line(translator, words):
    line = " ".join([*" ".join(SOURCE * 5).split()[: words - 1], "ZX9"])
    output = translator.translate(line).split()
    assert "ZX9" in output
    assert len(output) >= words / 5


def test_reserved_symbols_and_empty_lines_come_back(translator):
    lines = translator.translate(["we sees ||| <s> <unk> &amp; cat", "", "  ", "Cancel"])
    assert {"|||", "<s>", "<unk>", "&amp;"} <= set(lines[0].split())
    assert lines[1:3] == ["", ""]
    assert 1 <= len(lines[3].split()) <= 8


def test_long_sentences_split_at_punctuation_and_keep_every_character():
    subwords = Subwords.learn(["aa bb cc , dd"] * 5, merges=50)

    def split(text, longest):
        pieces = split_long(mark_placeholders(text, [], subwords), subwords, longest)
        return [" ".join(word.text for word in piece) for piece in pieces]

    assert split("aa bb cc , dd aa bb", 5) == ["aa bb cc ,", "dd aa bb"]
    text = "aa " + "abc" * 50 + " bb"
    pieces = split(text, 8)
    assert "".join(pieces).replace(" ", "") == text.replace(" ", "")
    assert max(map(len, subwords.encode(pieces))) <= 8


def test_reaching_the_length_limit_is_reported(capsys):
    subwords = Subwords.learn(SOURCE, merges=50)
    engine = NeuralEngine(toy.random_network(len(subwords)), subwords, NeuralSettings(beam=1))
    engine.translate(Request([["cat"]]))
    assert "1 translation(s) reached the length limit" in capsys.readouterr().err


def test_2to2_without_a_break_translates_the_sentence_alone():
    subwords = Subwords.learn(SOURCE, merges=50)
    engine = NeuralEngine(
        toy.random_network(len(subwords), **toy.SYSTEMS[3]), subwords, NeuralSettings(beam=1)
    )
    _, (second,) = engine.translate(Request([["cat", "dog"]]))
    assert ([second.text], second.context) == (best_texts(engine, Request([["dog"]])), "")


@pytest.mark.parametrize(
    ("pattern", "old", "new"),
    [
        ("context.*/network.safetensors", b"F32", b"F16"),
        ("subwords.*/subwords.model", b"<break>", b""),
        ("model.json", b'"beam"', b'"bean"'),
        ("model.json", b'"subwords": {', b'"other": {'),
    ],
)
def test_a_damaged_model_is_refused_by_name(trained, tmp_path, pattern, old, new):
    (path,) = shutil.copytree(trained[0].folder, tmp_path / "model").glob(pattern)
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(AnubadError, match=path.name):
        anubad.Translator(tmp_path / "model", threads=1)


def item(noun, right, wrong, kind):
    candidates = [
        {"context": ["ignored", f"nu sees won {noun}"], "tgt": f"{pronoun} sees won doga"}
        for pronoun in (wrong, right)
    ]
    return json.dumps(
        {"src": "it sees dog now", "candidates": candidates, "correct": 1, "type": kind}
    )


def test_a_contrastive_set_is_scored_and_a_tie_is_wrong(trained, tmp_path):
    items = [("cato", "il", "ela", "he"), ("doga", "ela", "il", "she"), ("doga", "il", "il", "tie")]
    (tmp_path / "set.jsonl").write_text("\n".join(item(*fields) for fields in items) + "\n\n")
    command = ["evaluate", f"--contrastive={tmp_path / 'set.jsonl'}", "--threads=1"]
    assert CliRunner().invoke(main, command).exit_code == 2
    assert CliRunner().invoke(main, [*command, f"--model={trained[0].folder}"]).stdout == (
        "Accuracy 66.7% on 3 items (chance 50.0%)\n  he: 100.0%\n  she: 100.0%\n  tie: 0.0%\n"
    )


@pytest.mark.parametrize(
    "line", ["{", "[]", '{"src": "a"}', item("a", "b", "c", "").replace('ct": 1', 'ct": 2')]
)
def test_a_bad_contrastive_item_is_named_by_its_line(tmp_path, line):
    (tmp_path / "set.jsonl").write_text(f"{item('a', 'b', 'c', '')}\n{line}\n")
    with pytest.raises(AnubadError, match="line 2: not a contrastive item"):
        read_items(tmp_path / "set.jsonl")


def test_a_mutated_contrastive_set_is_read_or_refused(tmp_path):
    draw, good = random.Random(0), item("a", "b", "c", "d")
    insertions = ["", '"', "[" * 5000, "null,", "\\ud800", "-1", "{}", "x" * 6000, "]", "1e999"]
    for _ in range(300):
        place = draw.randrange(len(good))
        text = good[:place] + draw.choice(insertions) + good[place + draw.randrange(4) :]
        (tmp_path / "set.jsonl").write_text(text)
        with suppress(AnubadError):
            (read,) = read_items(tmp_path / "set.jsonl")
            assert len(read.source.encode()) <= 5000
            assert read.correct < len(read.candidates)
