import random
import re
from collections import Counter

import pytest

from anubad import AnubadError, Translator
from anubad.engines import Recipe
from anubad.translation.digits import convert_digits, native_digits
from anubad.translation.placeholders import find_protected
from anubad_corpora.core.engine import Hypothesis
from anubad_corpora.text.accelerators import find_accelerator, mark_accelerator, strip_accelerators

PROTECTED = [
    *[
        "%s",
        "%d",
        "%1$d",
        "%2$S",
        "%(name)s",
        "%5.2f",
        "%'d",
        "%lld",
        "%@",
        "%1",
        "%PRODUCTNAME",
        "%name%",
        "{name}",
        "{0}",
        "{}",
        "{:>8}",
    ],
    *[
        "{0:.2f}",
        "${x}",
        "{{user}}",
        "%{count}",
        "$BrandName",
        "$(ARG1)",
        "$1",
        "&amp;",
        "&#38;",
        "<b>",
        "</b>",
        "<br/>",
        "AT&T",
    ],
    *["{ $name }", "{ -brand-short-name }", '<a href="x y">', "ↀ", "12/05/2020", "2017-20", "-5"],
    "https://example.org/a?x=1&y=2",
    "https://example.org/wiki/ৰ_(২)",
    '{ DATETIME($day, month: "long") }',
    "www.example.org",
    "example.gov.in/forms",
    "first.last+tag@example.org",
]
PAYMENT = "Pay Rs. 2,45,000 to {user} at https://example.org/a?x=1&y=2 within %d days"


def protected(text):
    return [text[start:stop] for start, stop in find_protected(text)]


@pytest.mark.parametrize("item", PROTECTED)
def test_finds(item):
    assert protected(f"Send it ({item}), or {item}.") == [item, item]


@pytest.mark.parametrize("text", ["50% of 20%off", "$25.50 a < b > c", "{a, b}", "it.Then well-2"])
def test_leaves_prose_alone(text):
    assert protected(text) == []


def test_a_placeholder_after_a_digit_is_kept(either_model):
    output = Translator(either_model, 1).translate(r"We eat %S\u00A0\u00D7\u00A0%S today.")
    assert output.count("%S") == 2


def test_each_comes_back_once(either_model):
    translator = Translator(either_model, 1)
    lines = [f"We eat {item} today." for item in PROTECTED]
    assert list(map(protected, translator.translate(lines))) == [[item] for item in PROTECTED]
    output = translator.translate(PAYMENT)
    assert sorted(protected(output)) == sorted(protected(PAYMENT))
    assert output.count("2,45,000") == 1


def test_native_digits_spare_protected_text(either_model):
    output = Translator(either_model, 1, native_digits=True).translate(f"{PAYMENT} of 1/2/24")
    for item in ["২,৪৫,০০০", "১/২/২৪", "https://example.org/a?x=1&y=2", "%d"]:
        assert output.count(item) == 1


def test_names_keep_their_digits():
    text = "MP3 10.0.0.1 5G 3.5 12টা"
    assert convert_digits(text, native_digits("as")) == "MP3 10.0.0.1 5G ৩.৫ ১২টা"
    assert native_digits("hi") == "०१२३४५६७८९"
    with pytest.raises(AnubadError, match="'de'"):
        native_digits("de")


class Vandal:
    """An engine that loses, repeats, shuffles and invents tokens, and ignores its terms."""

    forces_numbers = True

    def __init__(self, seed):
        self.draw = random.Random(seed)

    def translate(self, request):
        return [[Hypothesis(self.spoil(text))] for text in request.sentences]

    def spoil(self, text):
        tokens = text.split() + self.draw.sample(["%s", "%d", "{0}", "{7}", "8", "%u", "￭.￭"], 2)
        tokens = [token for token in tokens for _ in range(self.draw.choice([0, 1, 1, 1, 2]))]
        self.draw.shuffle(tokens)
        return " ".join(tokens)


def random_lines(count):
    draw = random.Random(0)
    items = [*PROTECTED, *["7", "7", "40", "3.5", "2,45,000"] * 3, *["we", "eat", "rice"] * 12]
    return [" ".join(draw.choices(items, k=draw.randint(1, 9))) for _ in range(count)]


def assert_kept(source, output):
    assert Counter(protected(output)) == Counter(protected(source)), (source, output)
    positional = [
        [item for item in protected(text) if item in ("%s", "%d", "%@", "{}", "<b>", "</b>")]
        for text in (source, output)
    ]
    assert positional[0] == positional[1], (source, output)
    numbers = []
    for text in (source, output):
        for start, stop in reversed(find_protected(text)):
            text = f"{text[:start]} {text[stop:]}"
        numbers.append(Counter(re.findall(r"\d+(?:[.,:]\d+)*", text)))
    assert all(numbers[1][number] == n for number, n in numbers[0].items()), (source, output)


def test_random_lines_keep_everything(either_model):
    lines = random_lines(60)
    for pair in zip(lines, Translator(either_model, 1).translate(lines), strict=True):
        assert_kept(*pair)


def test_the_check_does_not_trust_the_engine(trained_starter, monkeypatch):
    monkeypatch.setattr("anubad.engines.smt.RECIPE", Recipe({}, lambda *_: Vandal(seed=0)))
    translator = Translator(trained_starter, 1)
    lines = random_lines(400)
    for pair in zip(lines, translator.translate(lines), strict=True):
        assert_kept(*pair)


@pytest.mark.parametrize(
    ("label", "plain"),
    [
        ("_File", "File"),
        ("Fi_le", "File"),
        ("E&xit", "Exit"),
        ("Cut & &Paste", "Cut & Paste"),
        ("Save ~As...", "Save As..."),
        ("ফাইল (_F):", "ফাইল:"),
        *[(same, same) for same in ["user_id", "AT&T", "_very much_", "~5 km", "~/a", "LC_ALL"]],
    ],
)
def test_accelerators_are_told_from_other_marks(label, plain):
    assert strip_accelerators(label, label) == (plain, plain)


def test_known_words_settle_a_mark_in_a_small_word():
    is_word = {"recurs", "user", "name", "username"}.__contains__
    assert find_accelerator("It rec_urs", is_word).key == "_u"
    assert find_accelerator("Set user_name", is_word) is None


def test_the_key_goes_to_its_letter_or_into_brackets():
    assert mark_accelerator("Datei speichern", "_s") == (6, "_")
    assert mark_accelerator("Öffnen", "&n") == (3, "&")
    assert mark_accelerator("খোলক...", "~O") == (4, " (~O)")


@pytest.mark.parametrize("label", ["We eat _rice", "We eat &rice", "We eat ~rice", "We eat ri_ce"])
def test_an_accelerator_does_not_hide_its_word(either_model, label):
    translator = Translator(either_model, 1)
    key = re.search("[_&~].", label)[0]
    output = translator.translate(label)
    assert output.count(f" ({key})") == 1
    assert output.replace(f" ({key})", "") == translator.translate("We eat rice")
