import random
from itertools import pairwise

import pytest

from anubad import Translator
from anubad.offsets import Edit, Rewrite, locate
from anubad_corpora.text.normalise import GLUE, normalise
from anubad_corpora.text.processor import TextProcessor

LINES = [
    "  We eat   rice. They buy “fish” (today)!",
    "Copy %s to %s, then %d of { $total }",
    "\u00adwe see _tea:",
    "",
    "Pay Rs. 2,45,000 at https://example.org/a?x=1&y=2",
    "they buy tea",
]


def test_a_trace_tiles_the_translation(either_model):
    translator = Translator(either_model, 1)
    traces = translator.trace(LINES, range(len(LINES)), alternatives=2)
    assert [trace.text for trace in traces] == translator.translate(LINES, range(len(LINES)))
    for trace in traces:
        spans = [piece.target for piece in trace.pieces]
        assert all(a[1] <= b[0] for a, b in pairwise(spans))
        covered = "".join(trace.text[start:stop] for start, stop in spans)
        assert "".join(covered.split()).replace("(_t)", "") == "".join(
            trace.text.replace("(_t)", "").split()
        )
        assert len(trace.alternatives) <= 2
    words = {(LINES[4][slice(*s)], traces[4].text[slice(*t)]) for s, t in traces[4].links}
    assert {("Rs. 2,45,000",) * 2, ("https://example.org/a?x=1&y=2",) * 2} <= words
    assert any(trace.alternatives for trace in traces)
    assert all(other.count("%s") == 2 for other in traces[1].alternatives)


def test_links_join_words_to_their_translations(toy_models):
    (trace,) = Translator(toy_models["en-de"], 1).trace(["We  sell Qwx salt. They eat."])
    words = {trace.source[slice(*s)]: trace.text[slice(*t)] for s, t in trace.links}
    assert words.items() >= {"We": "Wir", "salt": "Salz", "They": "Sie", "Qwx": "Qwx"}.items()
    assert {piece.origin for piece in trace.pieces} == {"table", "copied"}
    assert [len(sentence.derivations) for sentence in trace.sentences] == [1, 1]


@pytest.mark.parametrize("language", ["en", "as"])
def test_tokens_are_found_in_raw_text(language):
    draw, processor = random.Random(0), TextProcessor(language)
    bits = [*"ab  .,-'\"(|৷২র\u200b\u00ad\x00\u2028￭", "e\u0301", "\u09df", "ত্\u200d", "অা", "কো"]
    for _ in range(300):
        text = "".join(draw.choices(bits, k=12))
        tokens = processor.encode(text).split()
        for token, (start, stop) in zip(tokens, locate(tokens, text, language), strict=True):
            raw = normalise(text[start:stop], language)
            assert raw.replace("|", "।") == token.strip(GLUE).replace("|", "।") or "'" in raw, text


def test_spans_follow_edits():
    rewrite = Rewrite("a {name} _b", [Edit(2, 8, "%s"), Edit(9, 10, "")])
    assert rewrite.text == "a %s b"
    assert list(map(rewrite.backward, [(0, 1), (2, 4), (3, 4), (5, 6)])) == [
        (0, 1),
        (2, 8),
        (2, 8),
        (10, 11),
    ]
    assert rewrite.forward((2, 11)) == (2, 6)
