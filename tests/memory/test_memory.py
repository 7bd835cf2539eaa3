import random
import re
import shutil

import polib
import pytest
from click.testing import CliRunner

import anubad
from anubad import Translator
from anubad.cli import main
from anubad.documents import translate_file
from anubad.memory.guiding import as_guides
from anubad_corpora.core.engine import Example
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import write_lines

SETTINGS = {"tuning_rounds": 0, "word_order": False, "word_choice": False, "word_classes": 4}
LONG = "ba be bi bo bu da de di"
CATALOG = r"""
msgid ""
msgstr "Content-Type: text/plain; charset=UTF-8\nLanguage: de\n"

msgid "Volume _Down"
msgstr "_Leiser"

msgctxt "state"
msgid "Open"
msgstr "Geöffnet"

msgctxt "menu"
msgid "Open"
msgstr "Öffnen"

msgctxt "button"
msgid "Open"
msgstr "Öffnen"

msgid "Copied %d of %s\nto the disk.\n"
msgstr "Aus %2$s wurden\n%1$d kopiert.\n"
"""


def word_for_word(source):
    return " ".join("nicht" if word == "not" else f"{word[::-1]}x" for word in source.split())


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    draw, folder = random.Random(0), tmp_path_factory.mktemp("corpus")
    words = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"] * 5
    sources = [" ".join(draw.sample([*words, *["not"] * 4], 6)) for _ in range(700)]
    rows = [(source, word_for_word(source)) for source in sources]
    rows += [
        (LONG, "abx ebx ganz ibx obx ubx und adx edx idx"),
        ("fa fe fi fo fu ga", word_for_word("ka ke ki ko ku la")),  # misaligned
        ("Call 108 for an ambulance.", "Rufen Sie 108 an."),
    ]
    table = "".join(f"{source}\t{target}\n" for source, target in [("en", "de"), *rows])
    (folder / "train.tsv").write_text(table, encoding="utf-8")
    (folder / "app.po").write_text(CATALOG, encoding="utf-8")
    return folder


def train(corpus, folder):
    return anubad.train("smt", "en-de", corpus=corpus, model=folder, threads=1, settings=SETTINGS)


@pytest.fixture(scope="module")
def trained(corpus, tmp_path_factory):
    return train(corpus, tmp_path_factory.mktemp("memory") / "model")


@pytest.fixture
def translator(trained, tmp_path):
    return Translator(shutil.copytree(trained.folder, tmp_path / "model"), 1)


def test_the_corpus_comes_back_as_it_was_written(translator):
    lines = ["Volume _Down", "volume down:", "ba. Call 102 for an ambulance."]
    assert translator.translate(lines) == ["_Leiser", "Leiser:", "abx. Rufen Sie 102 an."]
    text = "Copied %d of %s\nto the disk.\n"
    assert translator.translate(text) == "Aus %2$s wurden\n%1$d kopiert.\n"
    assert translator.translate([text.replace("\n", " ")]) == ["Aus %2$s wurden %1$d kopiert."]


def test_rivals_go_by_correction_then_context_then_majority(translator):
    assert translator.recall(["Open"] * 2, ["state", "other"]) == {0: "Geöffnet", 1: "Öffnen"}
    translator.learn([("Open", "Auf")])
    assert translator.recall(["Open", "Open:"], ["state"] * 2) == {0: "Auf", 1: "Auf:"}
    translator.undo()
    assert translator.translate("Open") == "Öffnen"


def test_a_catalog_is_filled_by_context_and_with_its_directives(translator, tmp_path):
    template = re.sub('msgstr "(?!Content).*', 'msgstr ""', CATALOG)
    (tmp_path / "in.po").write_text(template.replace('msgid "Cop', '#, c-format\nmsgid "Cop'))
    translate_file(translator, tmp_path / "in.po", tmp_path / "out.po")
    wanted, filled = (polib.pofile(one) for one in (CATALOG, str(tmp_path / "out.po")))
    assert [entry.msgstr for entry in filled] == [entry.msgstr for entry in wanted]


def test_a_misaligned_pair_is_not_offered(translator):
    assert translator.recall(["fa fe fi fo fu ga"]) == {}
    assert translator.matches("fa fe fi fo fu ga") == []


def test_the_glossary_outranks_the_corpus(trained):
    translator = Translator(trained, 1, glossary={"ambulance": "Rettung"})
    assert "Rettung" in translator.translate("Call 108 for an ambulance.")


def test_rows_that_were_set_aside_join_after_the_scoring(trained):
    test = trained.corpus.raw("test")
    assert len(Translator(trained, 1).recall(test.source)) >= len(test.source) - 1 > 5
    assert Translator(trained, 1, memory="training").recall(test.source) == {}
    with pytest.raises(AnubadError, match="memory must be"):
        Translator(trained, 1, memory=False)


def test_the_engine_translates_only_the_difference(translator):
    translator.learn([("ma me mi mo mu na ne ni", "amx emx imx omx ganz umx anx enx inx")])
    (trace,) = translator.trace(["ma me mi mo mu na ne zu"])
    assert trace.text == "amx emx imx omx ganz umx anx enx uzx"
    assert trace.pieces[0].origin == "memory"
    links = {(trace.source[slice(*s)], trace.text[slice(*t)]) for s, t in trace.links}
    assert ("ma", "amx") in links and ("ma", "omx") not in links


def test_a_match_of_several_sentences_guides_each(translator):
    target = "Amx emx ganz imx omx. Anx enx sehr inx onx."
    translator.learn([("Ma me mi mo. Na ne ni no.", target)])
    output = translator.translate("Ma me mi mo. Na ne ni zu.")
    assert output.startswith("Amx emx ganz imx omx.") and output.endswith(" inx uzx.")


def test_scoring_repairs_no_variant_of_a_line_that_it_withholds(tmp_path):
    write_lines(tmp_path / "train.en", ["thank you", "Thank you!", "thank you.", "good day"])
    write_lines(tmp_path / "train.de", ["danke", "Vergelt's Gott!", "danke sehr.", "guten Tag"])
    write_lines(tmp_path / "test.en", ["thank you."])
    write_lines(tmp_path / "test.de", ["danke."])
    translator = Translator(train(tmp_path, tmp_path / "model"), 1, memory="training")
    assert list(translator.recall(["thank you.", "thank you?"])) == [1]


def test_a_trace_has_the_matches_and_their_differences(translator):
    (trace,) = translator.trace([f"Volume down. B{LONG[1:-2]}zu."])
    (match,) = trace.sentences[1].matches
    assert (match.score, match.source, match.origin) == (0.875, LONG, "train.tsv")
    differences = [(trace.source[slice(*a)], LONG[slice(*b)]) for a, b in match.differences]
    assert differences == [("Ba", "ba"), ("zu", "di"), (".", "")]


def test_a_sentence_from_the_memory_keeps_its_links(translator):
    (trace,) = translator.trace([LONG])
    assert [piece.origin for piece in trace.pieces] == ["memory"]
    assert ((0, 2), (0, 3)) in trace.links


def test_a_guide_brings_no_negation_number_or_word_that_the_sentence_lacks(translator):
    sentences = ["ba be 7 bi bo Qwa", "ba be bi bo"]
    matches = [
        Example("ba be 5 bi bu Qwo", "abx ebx 5 ibx ubx Qwo", 0.7),
        Example("ba be not bi bo", "abx ebx nicht ibx obx", 0.8),
    ]
    first, second = as_guides(translator.steps[0].checker, sentences, matches)
    assert (first.guide, second) == ("abx ebx ibx Qwa", None)


def test_retraining_learns_the_corrections_and_forgets_those_undone(translator, corpus):
    folder = translator.model.folder
    translator.learn([("ba quagga be", "abx Steppenzebra ebx")])
    (folder / "corrections.tsv").chmod(0o600)
    retrained = train(corpus, folder)
    assert not any(stage.folder.stat().st_mode & 0o077 for stage in retrained.stages.values())
    assert "Steppenzebra" in Translator(retrained, 1, corrections=False).translate("zu quagga")
    undone = CliRunner().invoke(main, ["learn", f"--model={folder}", "--undo"])
    assert "until you train again" in undone.output
    train(corpus, folder)
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert not [path for path in files if b"Steppenzebra" in path.read_bytes()]
