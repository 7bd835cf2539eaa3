"""Quantities, labels, capitals and paired marks, whatever the engine makes of them."""

import random
import re
import shutil

import pytest

from anubad.engines import Recipe
from anubad.translation.prose import punctuation
from anubad.translation.prose.concordance import Concordance
from anubad.translation.prose.reader import ProseReader
from anubad.translation.prose.tags import placements
from anubad.translator import Translator
from anubad_corpora.core.engine import AlignedWord, Hypothesis, Segment
from anubad_corpora.text.processor import TextProcessor

CORPUS = [
    *[("the EU sent 5 km of wire", "die EU-Kommission schickte 5 Kilometer Draht")] * 2,
    *[("we left the UN after 9 km", "wir verließen die UNO nach 9 Kilometern")] * 4,
    *[("please help us shut a door", "bitte hilf uns eine Tür schließen")] * 3,
    *[("give 2.5 mg of 4,000 mg", "gib 2,5 mg von 4.000 mg")] * 3,
    *[("I am here and I do not know who it is", "ich bin hier und weiß nicht wer")] * 150,
]


@pytest.fixture(scope="module")
def concordance(tmp_path_factory):
    paths = tuple(tmp_path_factory.mktemp("corpus") / side for side in ("source", "target"))
    for path, lines in zip(paths, zip(*CORPUS, strict=True), strict=True):
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return Concordance(paths)


@pytest.fixture
def read(concordance):
    words = {word for line, _ in CORPUS for word in line.split() if word.islower()}

    def read(line, pair="en-de"):
        source, target = pair.split("-")
        return ProseReader(TextProcessor(source, lower_case=words), target, concordance).read(line)

    return read


def test_the_concordance_counts_as_a_scan_does(concordance):
    draw = random.Random(0)
    lines = [line.split() for line, _ in CORPUS]
    words = sorted({word for line in lines for word in line} | {"u", "doo", "é"})
    for phrase in [draw.choices(words, k=draw.randint(1, 2)) for _ in range(200)] + lines[:9]:
        found = sum(line[at:][: len(phrase)] == phrase for line in lines for at in range(len(line)))
        assert concordance.count(" ".join(phrase)) == found
    assert "uno" in concordance.names("UN")
    assert "kilom" in concordance.names("km", is_unit=True)
    assert concordance.names("EU") == concordance.names("wire", is_unit=True) == []
    assert Concordance().count("a") == 0


@pytest.mark.parametrize(
    ("pair", "line", "items"),
    [
        ("en-de", "Add .5 mg, or 2 1/2 tsp at -3 °C.", ["0,5 mg", "2 1/2 tsp", "-3 °C"]),
        ("en-de", "Dial (020) 7946 0000 in 2010 5 times", ["(020) 7946 0000"]),
        ("en-de", "Open 8 am to 4 pm", ["8 am bis 4 pm"]),
        ("en-de", "Give 5 mg to 10 children", ["5 mg"]),
        ("en-de", "At 3:00pm, 12 am or 9 p.m.", ["15:00 Uhr", "0 Uhr", "21 Uhr"]),
        ("en-de", "Give 1.5 mg, .5 ml in 1.5 cups", ["1,5 mg", "0,5 ml", "1,5"]),
        ("en-de", "Of 12,500.25 see sections 4.2 and 4.8 on 1.2.2020", ["12.500,25"]),
        ("en-as", "Give 1.5 mg of 12,500", ["1.5 mg"]),
        ("en-fr", "Twenty-five take it twice, two-fold", ["25", "deux fois"]),
        ("as-en", "১৯৪৭ চনৰ ১৫ আগষ্টত, ৫ মেগাৱাট", ["15 August 1947"]),
        ("as-en", "১২ মে’লৈকে", ["until 12 May"]),
        ("en-as", "on March 3, 1998, in May 2020", ["3 মাৰ্চ 1998"]),
        ("en-de", "It cost $3 billion, or 2.5 crore", ["$3 Milliarden", "25 Millionen"]),
        ("en-hi", "7 lakh of 1 billion", ["7 लाख", "1 अरब"]),
        ("en-tr", "4 million", ["4 milyon"]),
        ("de-en", "2 Billionen um 7 am Morgen", ["2 trillion"]),
        ("as-en", "৩ৰ পৰা ৮ কোটি, ২২তম", ["3 to 8 crore", "22nd"]),
        ("en-as", "the 40th day, on 21st May", ["40তম", "21 মে"]),
        ("en-de", "Rule 4(b)(ii) of file(s) AB/12/3, Bus No. 7", ["4(b)(ii)", "AB/12/3", "Nr. 7"]),
        ("en-de", "Then I took Part I and vitamin D.", ["I", "D"]),
        ("en-de", "The WHO and the US", ["WHO", "US"]),
        ("en-de", "He said καλή μέρα to us", ["καλή μέρα"]),
        ("en-as", "Ask J. K. Brontë", ["J. K.", "Brontë"]),
        ("fr-en", "A Paris, il a 5 l'an, L'eau", []),
    ],
)
def test_items_are_found_and_written_for_the_target(read, pair, line, items):
    assert [item.text for item in read(line, pair).items] == items


def test_the_engine_sees_only_the_items_that_its_corpus_translates(read):
    items = read("The UN gave the EU 3 km and 4 kg").items
    assert [item.text for item in items if item.accepts] == ["UN", "3 km"]
    assert re.search(items[2].accepts, "nach 3 kilometern")
    assert not re.search(items[2].accepts, "3 draht kilometer")


@pytest.mark.parametrize(
    ("line", "ordinary"),
    [
        ("PLEASE HELP US. SHUT THE DOOR, ORS", "Please help us. Shut the door, ORS"),
        ("I do NOT know", "I do not know"),
        ("WE LEFT THE UN", "We left the UN"),
        ("Ask the WHO", "Ask the WHO"),
    ],
)
def test_capitals_become_the_ordinary_spelling(read, line, ordinary):
    assert read(line).line == ordinary


def test_contractions_are_written_out(read):
    line = "I’m sure he'd left; she's been here, it's Ann's, we won't. The cats' milk"
    full = ["I am", "he had", "she has", "it is", "will not", "'s"]
    assert [edit.text for edit in read(line).respellings] == full


@pytest.mark.parametrize(
    ("pair", "line", "marker"),
    [
        ("en-de", " (iii) Help us", " (iii) "),
        ("en-de", "B. Shut a door", "B. "),
        ("en-de", "B. Baruah left", ""),
        ("de-en", "3. Oktober", ""),
        ("as-en", "(গ) নাম", "(c) "),
    ],
)
def test_list_markers(read, pair, line, marker):
    assert read(line, pair).list_marker == marker


@pytest.mark.parametrize(
    ("output", "kept"),
    [
        ("on .￭ 5 May . he came .", "on 5 May he came ."),
        ("'s tea , etc . , came .", "tea , etc . , came ."),
    ],
)
def test_stops_of_the_engine_s_own_are_dropped(output, kept):
    places = punctuation.without_strays("তেওঁ আহিল ।", output, "en")
    assert " ".join(output.split()[at] for at in places) == kept


def test_an_elision_is_no_quotation_mark():
    assert punctuation.are_paired([], "jusqu ￭’ à l ￭’ eau", "fr")
    assert not punctuation.are_paired([], "স্কুল ছোৱালীৰ ￭'", "as")


class Reverser:
    """An engine that reverses the words, and loses every closing mark."""

    forces_numbers = False

    def translate(self, request):
        terms = request.terms or [[]] * len(request.sentences)
        return [[self.reverse(*pair)] for pair in zip(request.sentences, terms, strict=True)]

    def reverse(self, sentence, terms):
        units = {at: [token] for at, token in enumerate(sentence.split())}
        for start, stop, target in terms:
            units |= {at: [] for at in range(start, stop)} | {start: target.split()}
        words = [
            AlignedWord(token, [at], Segment([at], "phrase"))
            for at in reversed(units)
            for token in units[at]
            if token not in (")", '￭"')
        ]
        return Hypothesis("").with_words(words)


@pytest.mark.parametrize(
    ("line", "translation"),
    [
        ('we say "eat (hot) rice" now', 'now "rice (hot) eat" say we'),
        ("b) eat 6 to 9 eggs", "b) eggs 6ৰ পৰা 9 eat"),
        ("eat vitamin C daily", "daily vitamin C eat"),
        ("WE EAT RICE", "RICE EAT WE"),
        ("pay 5 million now", "now 5 মিলিয়ন pay"),
        ("come on May 3, 1998 again", "again 3 মে 1998 on come"),
        ("eat twice daily", "daily দুবাৰ eat"),
        ("eat <b>hot rice</b>", "eat <b>rice hot</b>"),
        ("<i>we</i> eat <b>rice</b>", "<i>we</i> eat <b>rice</b>"),
    ],
)
def test_units_survive_any_order(trained_starter, monkeypatch, line, translation):
    monkeypatch.setattr("anubad.engines.smt.RECIPE", Recipe({}, lambda *_: Reverser()))
    assert Translator(trained_starter, 1).translate(line) == translation


def test_a_line_that_is_one_link_never_reaches_the_engine(trained_starter, monkeypatch):
    monkeypatch.setattr("anubad.engines.smt.RECIPE", Recipe({}, lambda *_: Reverser()))
    monkeypatch.setattr(Reverser, "reverse", None)
    (trace,) = Translator(trained_starter, 1).trace(["1. https://example.org/a"])
    assert trace.text == "1. https://example.org/a"
    assert [piece.origin for piece in trace.pieces] == ["copied"]


def test_a_sentence_that_comes_back_as_it_went_is_marked(toy_models, monkeypatch):
    monkeypatch.setattr("anubad.engines.smt.RECIPE", Recipe({}, lambda *_: Reverser()))
    lines = ["rice eat rice", "Reis Tee Reis", "rice eat fish"]
    found = Translator(toy_models["en-de"], 1).assess(lines)
    assert ["untranslated" in [m.kind for m in one.marks] for one in found] == [True, False, False]


@pytest.mark.parametrize(
    ("output", "placed"),
    [
        ("{0} ￭ ￭ {1} door:4 open:0", "{0}￭ door ￭{1} open"),
        ("{0} red:2 door:4 {1} open:0", "{0}￭ red ￭{1} door open"),
    ],
)
def test_tags_go_around_their_words_and_are_never_empty(output, placed):
    words = [
        AlignedWord(text, list(map(int, link)), Segment([], "phrase"))
        for text, _, link in (word.partition(":") for word in output.split())
    ]
    best = next(placements(words, ["open", "{0}", "red", "{1}", "door"], (1, 3)))
    assert " ".join(word.text for word in best) == placed


def test_a_time_may_change_its_number(toy_models):
    output = Translator(toy_models["en-de"], 1).assess(["we buy 15 fish 3pm today"])[0]
    assert sorted(re.findall(r"\d+(?: Uhr)?", output.text)) == ["15", "15 Uhr"]
    assert "repaired" not in [mark.kind for mark in output.marks]


def test_every_engine_keeps_items_whole(either_model):
    items = [".75 ml", "+44 20 7946 0000", "Rs.40", "9 pm", "NGO", "[X]", "добрый день"]
    lines = [f"We eat {item} today." for item in items]
    translator = Translator(either_model, 1)
    for item, output in zip(items, translator.translate(lines, range(len(lines))), strict=True):
        assert output.count(item) == 1


def test_the_glossary_outranks_an_item(trained_starter):
    translator = Translator(trained_starter, 1, glossary={"NGO": "সংস্থা", "vitamin C": "টেঙা"})
    assert {"সংস্থা", "টেঙা"} <= set(translator.translate("the NGO and vitamin C").split())


def test_a_correction_teaches_an_acronym(trained_starter, tmp_path):
    translator = Translator(shutil.copytree(trained_starter, tmp_path / "model"), 1)
    assert "NGO" in translator.translate("we see NGO")
    translator.learn([("NGO", "সংস্থা")])
    assert "সংস্থা" in translator.translate("we see NGO")
