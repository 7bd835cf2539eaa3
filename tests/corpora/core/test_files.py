import gzip
import random
import zipfile

import pytest

from anubad_corpora.core import compression, files
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import aligned_rows, read_aligned, read_lines, replacing, utf8_blocks
from tests.corpora.samples import write

HIDDEN = "a\u2028b\x85c\x0cd\x00e"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("end", ["\n", "\r\n", ""])
def test_only_a_line_feed_ends_a_line(tmp_path, encoding, end):
    path = write(tmp_path / "text", f"first\n{HIDDEN}{end}".encode(encoding))
    assert read_lines(path) == ["first", HIDDEN]


def test_lines_do_not_depend_on_where_blocks_end(tmp_path, monkeypatch):
    draw = random.Random(0)
    for _ in range(60):
        monkeypatch.setattr(files, "BATCH_BYTES", draw.randint(4, 12))
        expected = ["".join(draw.choices("aৰ😀 ", k=draw.randint(0, 6))) for _ in range(9)]
        text = "".join(line + draw.choice(["\n", "\r\n"]) for line in expected)
        path = write(tmp_path / "text", text.encode(draw.choice(["utf-8-sig", "utf-16"])))
        assert read_lines(path) == expected
        assert b"".join(utf8_blocks(path)) == text.encode()


@pytest.mark.parametrize("block", [5, 7, 1 << 20])
@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("line", ["চাহ", "tea"])
def test_a_stray_byte_is_an_error_with_file_and_line(tmp_path, monkeypatch, block, start, line):
    monkeypatch.setattr(files, "BATCH_BYTES", block)
    path = write(tmp_path / "text", f"{start}{line}\n{line}\n".encode() + b"\xe9\nmore\n")
    with pytest.raises(AnubadError, match=r"text, line 3: not UTF-8.*--encoding"):
        read_lines(path)


def test_an_older_encoding_is_read_when_named(tmp_path):
    path = write(tmp_path / "text", "café\n".encode("cp1252"))
    assert read_lines(path, "cp1252") == ["café"]
    for unknown in ("klingon", "hex"):
        with pytest.raises(AnubadError, match="no encoding"):
            read_lines(path, unknown)


def test_unequal_files_are_refused_with_both_counts(tmp_path):
    three, two = write(tmp_path / "a", "1\n2\n3\n"), write(tmp_path / "b", "1\n2\n")
    for reader in (read_aligned, aligned_rows):
        with pytest.raises(AnubadError, match=r"a has 3 lines but .*b has 2"):
            list(reader(three, two))


@pytest.mark.parametrize("text", ["1\n2", "1\n2\n\n \n"])
def test_how_a_file_ends_is_no_mismatch(tmp_path, text):
    rows = aligned_rows(write(tmp_path / "a", "1\n2\n"), write(tmp_path / "b", text))
    assert list(rows) == [("1", "1"), ("2", "2")]


def test_damaged_and_overgrown_archives_are_refused(tmp_path, monkeypatch):
    packed = gzip.compress(b"a\n" * 500_000)
    with pytest.raises(AnubadError, match=r"cannot read .*cut\.gz"):
        read_lines(write(tmp_path / "cut.gz", packed[:-20]))
    monkeypatch.setattr(compression, "ALWAYS_ALLOWED_BYTES", 1000)
    with pytest.raises(AnubadError, match="expands to over 200 times"):
        read_lines(write(tmp_path / "whole.gz", packed))


def test_a_zip_must_hold_one_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "two.zip", "w") as archive:
        archive.writestr("a", "1")
        archive.writestr("b", "2")
    with pytest.raises(AnubadError, match="unpack it first"):
        read_lines(tmp_path / "two.zip")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = write(tmp_path / "text", "old")
    with pytest.raises(KeyError), replacing(path) as file:
        file.write(b"new")
        raise KeyError
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("end", ["", "\nrice\n"])
def test_a_line_is_refused_only_past_the_limit(tmp_path, monkeypatch, end):
    monkeypatch.setattr(files, "BATCH_BYTES", 16)
    monkeypatch.setattr(files, "MAX_LINE", 100)
    path = tmp_path / "long.en"
    path.write_text("tea\n" * 40 + "a" * 100 + end, encoding="utf-8", newline="")
    assert read_lines(path)[40] == "a" * 100
    path.write_text("tea\n" * 40 + "a" * 101 + end, encoding="utf-8", newline="")
    with pytest.raises(AnubadError, match="line 41: over 100 characters"):
        read_lines(path)
