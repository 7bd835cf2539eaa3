"""Long runs of marks and flags take paths of their own, which must give the plain results."""

import random
import unicodedata
from itertools import pairwise

import pytest
import regex

from anubad_corpora.text import tokenise
from anubad_corpora.text.composing import composed
from anubad_corpora.text.processor import TextProcessor

MARKS = "\u0301\u0316\u0327\u0344\u09bc\u09cd\u09be\u09cb\u0f73\u0f74\ufe0f"
INDIA, KENYA = "🇮🇳", "🇰🇪"


def test_composing_equals_nfc():
    draw = random.Random(0)
    for _ in range(300):
        text = "".join(
            draw.choice("aệকে한 ") + "".join(draw.choices(MARKS, k=draw.randrange(70)))
            for _ in range(3)
        )
        assert composed(text) == unicodedata.normalize("NFC", text)


@pytest.mark.parametrize("language", ["en", "as"])
@pytest.mark.parametrize("unit", ["\u0301\u0316", "\u0f73", "\u0301\u200b\u0316"])
def test_python_is_never_left_to_order_a_long_run_of_marks(language, unit, monkeypatch):
    normalize = unicodedata.normalize

    def in_order_already(form, text):
        classes = [unicodedata.combining(part) for c in text for part in normalize("NFD", c)]
        assert not any(first > second > 0 for first, second in pairwise(classes))
        return normalize(form, text)

    monkeypatch.setattr(unicodedata, "normalize", in_order_already)
    assert len(TextProcessor(language).encode("x" + unit * 1000)) == 2001


def test_symbols_are_cut_as_unicode_cuts_them():
    ours, plain = map(regex.compile, (tokenise._SYMBOL_RUN, r"(?P<symbol>\X)(?P=symbol)*"))
    units = [INDIA, KENYA, INDIA[0], *"👩🏽!\u200d\u200c\ufe0f\u0301\u0903\u0600\U000e0067"]
    draw = random.Random(0)
    for _ in range(2000):
        text = "".join(draw.choices(units, k=8))
        assert [m[0] for m in ours.finditer(text)] == [m[0] for m in plain.finditer(text)]


def test_a_long_run_of_flags_comes_back_whole():
    text, flags = TextProcessor("en"), (INDIA + KENYA) * 25_000
    tokens = text.encode(flags)
    assert tokens.count(" ") + 1 == 50_000
    assert text.decode([tokens]) == flags
