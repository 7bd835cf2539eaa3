"""Wrapped paragraphs, carriage returns, and files that only look like lines."""

import pytest

from anubad import AnubadError
from anubad.documents.files import Options, is_plain_text
from anubad.streams.line_ends import keeping_carriage_returns


def test_paragraphs_are_joined_on_request(run):
    text = "Hi,\nAa bb cc dd ee ff\ngg.\n\n- a b\n  c\n- d\n"
    assert run("txt", text, paragraphs=True) == "HI,\nGG FF EE DD CC BB AA.\n\nC B A -\nD -\n"
    assert run("txt", text).count("\n") == text.count("\n")


def test_a_stream_keeps_carriage_returns_however_it_is_batched():
    def one_by_one(batches):
        return ([f"<{text}>"] for batch in batches for text, _ in batch)

    batches = [[("a", 0)], [("b\rc\rd", 0), ("e", 0)], [("f", 0)]]
    lines = [line for batch in keeping_carriage_returns(one_by_one, batches) for line in batch]
    assert lines == ["<a>", "<b>\r<c>\r<d>", "<e>", "<f>"]


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("a.doc", b"", "--convert-to docx"),
        ("a.txt", b"{\\rtf1 a}", "--convert-to docx"),
        ("letter", b"%PDF-1.4", "pdftotext"),
        ("a.yml", b"a: b", "yaml2po"),
        ("a.dat", b"abc\0\0def", "not text"),
    ],
)
def test_other_formats_are_refused_with_advice(tmp_path, name, content, advice):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(AnubadError, match=advice):
        is_plain_text(tmp_path / name, Options())
