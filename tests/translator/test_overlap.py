import random

from anubad import Translator
from anubad.translation import overlap

WORDS = "I do not know the house . Open 5 km {name} ( good ) UN Zorblat"


def test_lines_translated_in_parts_come_out_as_on_one_thread(trained_starter, monkeypatch):
    draw = random.Random(0)
    lines = [" ".join(draw.choices(WORDS.split(), k=draw.randrange(12))) for _ in range(80)]
    expected = Translator(trained_starter, threads=1).assess(lines)

    parts, take_turns = [], overlap.take_turns
    monkeypatch.setattr(overlap, "_CHARACTERS_IN_PART", 200)
    monkeypatch.setattr(
        overlap, "take_turns", lambda work, some, n: parts.extend(some) or take_turns(work, some, n)
    )
    translator = Translator(trained_starter, threads=3)
    assert translator.assess(lines) == expected
    assert len(parts) > 3
    assert translator.translate(lines) == [one.text for one in expected]
