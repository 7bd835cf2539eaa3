from types import SimpleNamespace

from anubad.server.parts import trace_text
from anubad.tracing import Piece, Sentence, Trace


def test_a_word_is_never_cut_and_places_count_as_in_javascript():
    pieces = [
        Piece([(5, 11)], (0, 5), "table", ["বিদ্যালয়"]),
        Piece([(2, 4)], (5, 6), "table", ["ত"]),
        Piece([(11, 12)], (6, 7), "table", []),
    ]
    sentence = Sentence((0, 12), (0, 7), "", "", [])
    trace = Trace("😀 by school.", "স্কুলে।", pieces, [], [sentence], [], [])
    lines = trace_text(SimpleNamespace(trace=lambda _: [trace] * 2), "")
    word, stop = lines[1][0]["parts"]
    assert (word["text"], stop["text"]) == ("স্কুলে", "।")
    assert word["source"] == [[17, 19], [20, 26]]
    assert word["alternatives"] == ["বিদ্যালয়ে", "স্কুলত"]
