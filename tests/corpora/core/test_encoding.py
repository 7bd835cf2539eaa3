import pytest

from anubad_corpora.core.encoding import decode, encode_like
from anubad_corpora.core.errors import AnubadError


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("label", [None, "cp1252"])
def test_a_byte_order_mark_decides_and_is_written_back(codec, label):
    original = "\ufefftea é".encode(codec)
    assert decode(original, "a.txt", label) == "tea é"
    assert encode_like(original, "চাহ") == "\ufeffচাহ".encode(codec)


def test_an_older_encoding_becomes_utf_8():
    assert encode_like("café".encode("cp1252"), "চাহ") == "চাহ".encode()


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("text", ["tea\n", "চাহ\n"])
def test_unmarked_utf_16_or_32_must_be_named(codec, text):
    with pytest.raises(AnubadError, match=r"a\.txt, line 1: not UTF-8.*--encoding"):
        decode(text.encode(codec), "a.txt")
    assert decode(text.encode(codec), "a.txt", codec) == text


def test_damaged_utf_16_is_reported_by_line():
    data = "\ufeffa\nb\n\ud800c\n".encode("utf-16-be", "surrogatepass")
    with pytest.raises(AnubadError, match="line 3: not UTF-16"):
        decode(data, "a.txt")
