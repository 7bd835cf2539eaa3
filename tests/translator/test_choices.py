import random

import pytest

from anubad import Translator
from anubad.translation.icu import Text, Value, parse_choices
from anubad.translation.variants import Expansion

FILES = "We see {n, plural, one {# file} other {# files}} here."
MEAL = "We eat {n, plural, =0 {no rice} one {# fish} other {# eggs}} with {name}."


def rewritten(line, language="de", translate=str):
    message = Expansion(line, parse_choices(line), language)
    return message.write({text: translate(text.strip()) for text in message.texts})


def formatted(message, values, number=None):
    """The oracle: what a program would show, under English's plural rule."""
    shown = ""
    for part in message:
        if isinstance(part, Text):
            shown += part.text
        elif isinstance(part, Value):
            shown += str(number if part.owner else values[part.text[1]])
        else:
            value, keys = values[part.selector.argument], part.branches
            inner, wanted = number, [value]
            if part.selector.type == "plural":
                inner = value - part.selector.offset
                wanted = [f"={value}", "one" if inner == 1 else "other"]
            key = next(key for key in [*wanted, "other"] if key in keys)
            shown += formatted(keys[key], values, inner)
    return shown


def random_message(draw, depth=0):
    def part():
        if depth > 1 or draw.random() < 0.7:
            return draw.choice(["we ", "it's ", " # ", "{g}", " '{g}' ", "''", "done. Next ", " "])
        head, keys = draw.choice(
            [
                ("n, plural,", ["=0", "one"]),
                ("m, plural,", ["one"]),
                ("m, plural, offset:1", ["one"]),
                ("g, select,", ["f"]),
            ]
        )
        branches = (f" {key} {{{random_message(draw, depth + 1)}}}" for key in [*keys, "other"])
        return "{" + head + "".join(branches) + "}"

    return "".join(part() for _ in range(draw.randint(0, 4)))


def test_expanding_keeps_what_a_message_says():
    draw = random.Random(0)
    lines = [line for _ in range(200) if parse_choices(line := random_message(draw))]
    assert len(lines) > 50
    for line in lines:
        before, after = parse_choices(line), parse_choices(rewritten(line))
        for n, m, g in [(0, 1, "f"), (1, 2, "x"), (5, 7, "f")]:
            values = {"n": n, "m": m, "g": g}
            assert formatted(after, values) == formatted(before, values), line


def test_each_branch_is_a_whole_sentence():
    assert rewritten(f"Welcome. {FILES} Go on.") == (
        "Welcome. {n, plural, one {We see # file here.} other {We see # files here.}} Go on."
    )


@pytest.mark.parametrize(
    ("language", "one", "expected"),
    [
        ("ja", "# x", "other {# y}"),
        ("ja", "an x", "=1 {an x} other {# y}"),
        ("de", "an x", "one {an x} other {# y}"),
        ("ru", "# x", "one {# x} few {# y} many {# y} other {# y}"),
        ("as", "an x", "=1 {an x} one {# y} other {# y}"),  # its `one` also serves 0
        ("qqq", "an x", "one {an x} other {# y}"),
    ],
)
def test_the_categories_are_the_targets(language, one, expected):
    line = f"{{n, plural, one {{{one}}} other {{# y}}}}"
    assert rewritten(line, language) == f"{{n, plural, {expected}}}"


def test_a_translation_stays_text():
    output = rewritten("{n, plural, other {#}}", "ja", lambda text: f"l'{text} #1 }}")
    assert output == "{n, plural, other {l''# '#'1 '}'}}"


def test_many_choices_are_not_multiplied_out():
    line = " ".join(["{g, select, f {a} other {b}}"] * 40)
    assert rewritten(line) == line


@pytest.mark.parametrize("line", ["{n, plural, one {a}", "{n, plural,}", "{n, plural, a {" * 999])
def test_a_broken_message_is_not_parsed(line):
    assert parse_choices(line) is None


def test_every_interface_gives_the_same_message(either_model):
    translator = Translator(either_model, 1)
    lines = ["We eat rice.", MEAL, ""]
    texts = translator.translate(lines)
    [choice] = parse_choices(texts[1])
    assert list(choice.branches) == ["=0", "one", "other"]
    assert (texts[1].count("#"), texts[1].count("{name}")) == (2, 3)
    assert list(translator.stream([[(line, 0) for line in lines]])) == [texts]
    assert [one.text for one in translator.assess(lines)] == texts
    assert [one.text for one in translator.trace(lines)] == texts


def test_a_trace_points_into_the_message(trained_starter):
    translator = Translator(trained_starter, 1)
    [trace] = translator.trace([MEAL], alternatives=2)
    links = [(MEAL[slice(*one)], trace.text[slice(*other)]) for one, other in trace.links]
    assert (links.count(("#", "#")), links.count(("{name}", "{name}"))) == (2, 3)
    assert trace.alternatives and all(map(parse_choices, trace.alternatives))
    assert translator.translate(MEAL.replace(" one", "\n  one")) == trace.text


def test_a_correction_of_the_whole_message_wins(either_model):
    translator = Translator(either_model, 1)
    translator.learn([(FILES, "{n, plural, other {# টা}} আছে")])
    assert translator.translate(FILES) == "{n, plural, other {# টা}} আছে"
