from anubad.server import limits
from anubad.server.parts import describe_row
from anubad.tracing import Piece, Sentence, Trace


def test_a_word_is_never_cut_and_places_count_as_in_javascript():
    pieces = [
        Piece([(5, 11)], (0, 5), "table", ["বিদ্যালয়"]),
        Piece([(2, 4)], (5, 6), "table", ["ত"]),
        Piece([(11, 12)], (6, 7), "table", []),
    ]
    sentence = Sentence((0, 12), (0, 7), "", "", [])
    trace = Trace("😀 by school.", "স্কুলে।", pieces, [], [sentence], [], [])
    word, stop = describe_row(trace)["phrases"]
    assert (word["text"], stop["text"], stop["start"]) == ("স্কুলে", "।", 6)
    assert word["source"] == [[3, 5], [6, 12]]
    assert word["alternatives"] == ["বিদ্যালয়ে", "স্কুলত"]


def test_lines_are_split_into_rows_that_hold_all_of_their_text(client):
    message = "{n, plural, one {A cup. Drink it.} other {# cups}}"
    text = f'1. It rains. "Come in," he said.\n\n{message}'
    passages = client.ask(text, "/page/split", model="smt").json()["passages"]
    expected = [["1. It rains.", '"Come in," he said.'], [], [message]]
    assert [passage["sentences"] for passage in passages] == expected


def test_more_than_the_page_can_take_is_refused(client, monkeypatch):
    monkeypatch.setattr(limits, "ROWS", 2)
    monkeypatch.setattr(limits, "TRACED_CHARACTERS", 20)
    for text, reason in ("A cat. A dog. A cow.", "over 2 sentences"), ("tea " * 6, "20 characters"):
        assert reason in client.ask(text, "/page/split", model="smt").json()["error"]


def test_matches_come_alone_or_with_the_checks(start, starter_model):
    client, old = start(starter_model), "🙂 The red gate of the school is open today."
    client.ask(old, "/suggest", s="ক খ গ")
    new = old.replace("red", "green")
    match = client.ask(new, "/matches").json()["matches"][0]
    assert (match["source"], match["target"], match["origin"]) == (old, "ক খ গ", "correction")
    assert match["differences"] == [{"new": [7, 12], "old": [7, 10]}]
    assert client.ask(new, checks=True).json()["sentences"][0]["matches"][0] == match
