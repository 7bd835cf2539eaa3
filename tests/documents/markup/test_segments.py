import random
import re
from types import SimpleNamespace

import pytest

from anubad.documents.markup.segments import translate_segments
from anubad.documents.markup.tags import Role, Tag
from anubad.documents.markup.template import cut, serialise
from tests.documents.fakes import Reverser, Saying

ROLES = {"(": Role.OPEN, ")": Role.CLOSE, "@": Role.WORD, "^": Role.POINT, "/": Role.BREAK}


def segment(text):
    return cut(text, re.compile(r"[()@^/]"), lambda match: Tag(ROLES[match[0]], match[0]))


def translated(text, translator=None):
    return serialise(translate_segments(translator or Reverser(), [segment(text)])[0])


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("a (b c) d.", "D (C B) A."),
        ("(a) b (c (d) e)", "(E (D) C) B (A)"),
        ("a b (c).", "(C) B A."),
        ("  (^ a b ) ", "  (^ B A ) "),
        ("a @ b (c @)", "(@ C) B @ A"),
        ("a^ b c", "C B A^"),
        ("a b/c d", "B A/D C"),
        ("a (b c/d e) f g", "A (C B/E D) G F"),
        ("a (b)c d", "D (BC) A"),
        ("1 (2) 3 @", "1 (2) 3 @"),
    ],
)
def test_tags_follow_their_words(source, target):
    assert translated(source) == target


@pytest.fixture
def context_model(monkeypatch):
    monkeypatch.setattr("anubad.documents.markup.segments.reads_context", lambda model: True)


def test_a_context_model_gets_one_batch_in_order(context_model):
    translator = Reverser()
    translate_segments(translator, [segment("a\n (b)/c"), segment("12"), segment("d @ {0}")])
    assert translator.calls == [["a b", "c", "d {1} {0}"]]


def test_an_engine_without_context_traces_only_what_has_tags():
    translator = Reverser()
    assert translated("a b/c (d)/e", translator) == "B A/(D) C/E"
    assert translator.calls == [["c d"], ["a b", "e"]]


def test_batches_keep_the_order(context_model, monkeypatch):
    monkeypatch.setattr("anubad.documents.markup.segments._PASSAGES_AT_ONCE", 2)
    translator = Reverser()
    assert translated("a/b (c)/d", translator) == "A/(C) B/D"
    assert translator.calls == [["a", "b c"], ["d"]]


def test_text_is_kept_if_its_translation_is_empty():
    assert translated("a", Saying("")) == "a"


def test_a_lost_placeholder_leaves_the_tags_where_they_were():
    class Losing(Reverser):
        def word(self, word):
            return word.upper().strip("{}")

    assert translated("a b @ c d", Losing()) == "B A @ D C"


def test_ordered_tags_do_not_pass_each_other():
    first, second = (Tag(Role.WORD, name, ordered=True) for name in "12")
    assert serialise(translate_segments(Reverser(), [[first, " a b ", second]])[0]) == "1 B A 2"


class Shuffler(Reverser):
    """Any order, dropped words, and links that mean nothing."""

    def __init__(self, rng):
        super().__init__()
        self.rng = rng

    def _trace(self, line):
        sources = list(re.finditer(r"\{\d+\}|[a-z]+", line))
        words = [m[0].upper() for m in sources if m[0][0] == "{" or self.rng.random() < 0.8]
        text = " ".join(self.rng.sample(words, len(words)))
        targets = [m.span() for m in re.finditer(r"\S+", text) if self.rng.random() < 0.8]
        return SimpleNamespace(
            text=text, pieces=[], links=[(self.rng.choice(sources).span(), t) for t in targets]
        )


def parents(pieces):
    """Each pair's and each word tag's enclosing tag, as a parser would find it."""
    found, opened = {}, [None]
    for tag in (piece for piece in pieces if isinstance(piece, Tag)):
        if tag.role is Role.CLOSE:
            found[tag] = opened.pop() if len(opened) > 1 else None
        else:
            found[tag] = opened[-1]
            opened += [tag] * (tag.role is Role.OPEN)
    return found


def test_tags_nest_as_before_whatever_the_links_are():
    rng = random.Random(1)
    for _ in range(1500):
        text = "".join(rng.choices(["a ", "bc ", "d", " ", *"(())@^/"], k=rng.randrange(1, 20)))
        source = segment(text)
        [target] = translate_segments(Shuffler(rng), [source])
        assert sum(isinstance(piece, Tag) for piece in target) == len(parents(source)), text
        assert parents(target) == parents(source), text


def test_deep_nesting_is_no_error():
    assert translated("(a " * 2000 + ")" * 2000).count("(A") > 1900
