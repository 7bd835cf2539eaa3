import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from click.testing import CliRunner

import anubad
from anubad import AnubadError, Translator
from anubad.cli import main
from anubad.translation.corrections import Corrections
from tests.translator.corpora import write_corpus

GATE = ("Open the gate", "গেটখন খোলক")


@pytest.fixture
def file(tmp_path):
    return Corrections(tmp_path / "corrections.tsv", "en")


def learn(model, *arguments):
    return CliRunner().invoke(main, ["learn", "--model", str(model), *map(str, arguments)])


def test_a_running_translator_sees_learning_and_undoing(either_model):
    running = Translator(either_model, 1)
    lines = [GATE[0], " Open  the gate ", "Shut the gate"]
    before = running.translate(lines)
    assert learn(either_model, *GATE).exit_code == 0
    assert running.translate(lines)[:2] == [GATE[1]] * 2
    assert Translator(either_model, 1, corrections=False).translate(lines) == before
    assert learn(either_model, "--list").stdout == "\t".join(GATE) + "\n"
    assert learn(either_model, "--undo").exit_code == 0
    assert running.translate(lines) == before
    assert "no correction to undo" in learn(either_model, "--undo").stderr


def test_a_correction_is_returned_as_typed_inside_a_paragraph(either_model):
    translator, typed = Translator(either_model, 1), "বর ২ { $x } , 'ক'  |"
    translator.learn([("Wait for { $x }.", typed)])
    (trace,) = translator.trace(["We eat rice. Wait for { $x }. They buy 7 fish."])
    (piece,) = [piece for piece in trace.pieces if piece.origin == "correction"]
    assert trace.text[slice(*piece.target)] == typed
    assert [trace.source[slice(*span)] for span in piece.source] == ["Wait for { $x }."]
    assert trace.text.count("7") == 1


def test_a_correction_is_the_next_sentence_s_context(either_model):
    translator = Translator(either_model, 1, memory="none")
    translator.learn([("we eat rice", "তুমি মাছ কিনো")])
    context = translator.trace(["we eat rice", "they buy tea"])[1].sentences[0].context
    assert context == ("তুমি মাছ কিনো" if translator.model.engine == "ctx-nmt" else "")


def test_line_breaks(starter_model):
    translator = Translator(starter_model, 1)
    assert translator.learn([("One\n\nTwo", "ক\n\nখ"), ("Three\nfour", "গ")]) == 3
    assert translator.translate("One\n\nTwo") == "ক\n\nখ"
    assert translator.translate("Three\nfour") == "গ"
    assert translator.undo("One\n\nTwo") == [("One", "ক"), ("Two", "খ")]


@pytest.mark.parametrize(
    ("pair", "line", "word"),
    [
        (("gate", "গেট"), "We see the gate", "গেট"),
        (("rice", "অন্ন"), "We eat rice", "অন্ন"),
        (("I eat zorblax.", "মই জৰব্লেক্স খাওঁ।"), "He has zorblax", "জৰব্লেক্স"),
        (("_Quuxify { $file }", "{ $file } কুক্সক (_Q)"), "Quuxify %1$S", "%1$S কুক্সক"),
    ],
)
def test_new_words_apply_to_other_sentences(starter_model, pair, line, word):
    translator = Translator(starter_model, 1)
    assert word not in translator.translate(line)
    translator.learn([pair])
    (trace,) = translator.trace([line])
    assert word in trace.text
    assert "learned" in {piece.origin for piece in trace.pieces}


def test_a_superseded_correction_teaches_nothing(starter_model):
    translator = Translator(starter_model, 1)
    for target in ["গেট", "গেট", "তোৰণ"]:
        translator.learn([("gate", target)])
    assert len(translator.corrections()) == 2
    assert "তোৰণ" in translator.translate("We see the gate")
    translator.undo("gate")
    assert "গেট" in translator.translate("We see the gate")


@pytest.mark.parametrize("damage", [b"", b'\n{"torn', b"\xff\n[1]\n", b'{"a": 1}\n'])
def test_the_cache_of_alignments_may_be_lost(starter_model, damage):
    Translator(starter_model, 1).learn([("gate", "গেট")])
    (cache,) = starter_model.glob(".lessons.*")
    cache.write_bytes(damage)
    assert "গেট" in Translator(starter_model, 1).translate("We see the gate")


def test_loading_aligns_nothing_twice(starter_model, monkeypatch):
    Translator(starter_model, 1).learn([("gate", "গেট")])
    monkeypatch.delattr("anubad_smt.online.phrase_table.align")
    assert "গেট" in Translator(starter_model, 1).translate("We see the gate")


def test_corrections_survive_retraining(tmp_path):
    options = {"corpus": write_corpus(tmp_path / "corpus", "en", "as"), "model": tmp_path / "m"}
    running = Translator(anubad.train(**options, settings={"tuning_rounds": 0}), 1)
    running.learn([GATE, ("wall", "দেৱাল")])
    retrained = anubad.train(**options, settings={"tuning_rounds": 0, "hmm_rounds": 2})
    assert Translator(retrained, 1).translate(GATE[0]) == GATE[1]
    assert "দেৱাল" in Translator(retrained, 1).translate("we see wall")
    running.learn([("roof", "চাল")])
    assert running.translate("roof") == "চাল"


def test_learning_from_a_catalog_skips_what_is_unreviewed(starter_model, tmp_path):
    catalog = tmp_path / "as.po"
    entries = ['msgid "gate"\nmsgstr "গেট"', '#, fuzzy\nmsgid "wall"\nmsgstr "ভুল"']
    catalog.write_text("\n\n".join([*entries, 'msgid "roof"\nmsgstr ""']), encoding="utf-8")
    assert "Learned 1 new correction," in learn(starter_model, catalog).stderr
    assert Translator(starter_model, 1).corrections() == [("gate", "গেট")]


@pytest.mark.parametrize(
    "arguments", [[], ["absent.tsv"], ["a", "b", "c"], ["a", " "], ["--list", "a"], ["\u200b", "ক"]]
)
def test_a_bad_request_saves_nothing(starter_model, arguments):
    result = learn(starter_model, *arguments)
    assert result.exit_code != 0
    assert "Error: " in result.stderr
    assert not (starter_model / "corrections.tsv").exists()


def test_the_file_can_be_edited_by_hand(file):
    file.path.write_bytes("\ufeffgate\tগেট\r\n\r\n wall \t\tদেৱাল\t".encode())
    file.add([("roof", "চাল")])
    assert file.read() == [("gate", "গেট"), ("wall", "দেৱাল"), ("roof", "চাল")]
    file.path.write_text("gate\tx\nwall y\n")
    with pytest.raises(AnubadError, match="line 2"):
        file.add([("roof", "চাল")])
    assert file.path.read_text() == "gate\tx\nwall y\n"


def test_two_writers_lose_nothing(file):
    def write(name):
        own = Corrections(file.path, "en")
        for number in range(15):
            own.add([(f"{name} {number}", "ক")])

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(write, "abc"))
    assert len(file.read()) == 45


def test_a_writer_that_dies_leaves_the_old_file(file, monkeypatch):
    def die(*_):
        raise KeyboardInterrupt

    file.add([GATE])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", die)
        file.add([("wall", "দেৱাল")])
    assert file.read() == [GATE]
    assert file.add([("wall", "দেৱাল")]) == 1


def test_any_damage_to_the_file_is_a_clear_error(file):
    draw, whole = random.Random(0), "gate\tগেট\nwall\tদেৱাল\n".encode()
    readable = 0
    for _ in range(300):
        data = bytearray(whole)
        data[draw.randrange(len(data))] = draw.choice(b"\x00\t\n\r a\xff\xe0")
        file.path.write_bytes(data)
        with suppress(AnubadError):
            assert all(source and target for source, target in file.read())
            readable += 1
    assert 0 < readable < 300


def test_a_translated_xliff_file_is_learned_only_once_it_is_reviewed(starter_model, tmp_path):
    def run(*arguments):
        result = CliRunner().invoke(main, [*map(str, arguments), "--model", str(starter_model)])
        assert result.exit_code == 0, result.output

    source, draft = tmp_path / "en.xlf", tmp_path / "as.xlf"
    source.write_text(
        '<xliff version="1.2"><file source-language="en" target-language="as"><body>'
        '<trans-unit id="1"><source>We eat <g id="1">rice</g>.</source></trans-unit>'
        "</body></file></xliff>"
    )
    translator = Translator(starter_model, 1)
    translation = translator.translate("We eat rice.")
    run("translate", source, "-o", draft)
    run("learn", draft)
    assert translator.corrections() == []
    marks = b'state="needs-review-translation" state-qualifier="mt-suggestion"'
    draft.write_bytes(draft.read_bytes().replace(marks, b'state="final"'))
    run("learn", draft)
    assert translator.corrections() == [("We eat rice.", translation)]
