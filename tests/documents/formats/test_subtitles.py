import pytest
import srt

from anubad import AnubadError
from tests.documents.fakes import Reverser, Saying

TIMING = "00:00:01,000 --> 00:00:02,500"


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("aa bb\ncc <i>dd</i>.", "<i>DD</i> CC\nBB AA."),
        ("<i>aa bb\ncc dd</i>", "<i>DD CC\nBB AA</i>"),
        ("aa\n<i>bb</i>", "<i>BB</i>\nAA"),
        ("- a b\n- c d", "- B A\n- D C"),
        ("a b.\nc d?", "B A.\nD C?"),
        ("{\\an8}a b", "{\\an8}B A"),
        ("♪ a b ♪\n1984", "♪ B A ♪\n1984"),
        ("a bbbbbbbbbbbb\nc\nd", "D C\nBBBBBBBBBBBB\nA"),
    ],
)
def test_only_the_speech_changes(run, source, target):
    frame = f"7\n{TIMING}  X1:0\n%s\n\n\n9\n{TIMING}\n\n{TIMING}\n%s"
    assert run("srt", frame % (source, source)) == frame % (target, target)


def test_cues_are_one_batch_and_keep_their_encoding(run):
    translator = Reverser()
    cues = f"\ufeff1\r\n{TIMING}\r\n%s\r\n%s\r\n\r\n2\r\n{TIMING}\r\n%s\r\n"
    result = run("srt", (cues % ("a", "b", "c")).encode("utf-16-le"), translator)
    assert result == (cues % ("B", "A", "C")).encode("utf-16-le")
    assert translator.calls == [["a b", "c"]]


def test_an_older_encoding_must_be_named(run):
    data = f"1\n{TIMING}\ncafé\n".encode("cp1252")
    with pytest.raises(AnubadError, match=r"line 3.*--encoding"):
        run("srt", data)
    assert run("srt", data, encoding="cp1252").decode().endswith("CAFÉ\n")


def test_translations_stay_text(run):
    [cue] = srt.parse(
        run("srt", f"1\n{TIMING}\na b c\n", Saying("<i>", "{\\an8}", TIMING + "\n\n"))
    )
    assert cue.content.strip() == "‹i> (\\an8} " + TIMING.replace(">", "›")


def test_text_without_timings_is_refused(run):
    with pytest.raises(AnubadError, match="no timing"):
        run("srt", "just words\n")
