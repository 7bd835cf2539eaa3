import random

import pytest

from anubad_corpora.core import files as line_files
from anubad_corpora.core.bitext import encode_bitext
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.vocabulary import Vocabulary, split_tokens
from anubad_smt.align.link_files import read_gold, read_links, write_links
from anubad_smt.kernels.read_bytes import encode_file


def test_bytes_and_strings_are_encoded_alike(tmp_path, monkeypatch):
    monkeypatch.setattr(line_files, "BATCH_BYTES", 300)
    draw, letters = random.Random(0), [*"abcdeৰ  \t\r\f\v\x00\x1c\x85\xa0\u2028", "<s>"]
    lines = ["start", *("".join(draw.choices(letters, k=draw.randint(0, 40))) for _ in range(900))]
    (tmp_path / "text").write_bytes("\n".join([*lines, "no line feed"]).encode())
    text, words = encode_file(tmp_path / "text")
    expected = Vocabulary()
    assert text.tolist() == expected.add([*lines, "no line feed"]).tolist()
    assert words.words == expected.words
    assert [words.words[word] for word in text.row(5)] == split_tokens(lines[5])


def test_links_are_sorted_and_written_back(tmp_path):
    path = tmp_path / "links"
    path.write_bytes(b"10-2  0-1 0-1\r\n\n32767-32767 3?4\t5p6")
    assert read_gold(path).sure.lengths.tolist() == [2, 0, 1]
    write_links(path, read_links(path))
    assert path.read_bytes() == b"0-1 10-2\n\n3-4 5-6 32767-32767\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0-0\n0-x\n", "line 2: '0-x' is not a link"),
        ("0-0\n0-99999\n", "line 2: '0-99999' is not a link"),
        ("0-0\n1-2\n", "line 2: the link 1-2 does not fit a pair of 2 and 2 words"),
        ("0-0\n", "has 2 lines but .* has 1"),
    ],
)
def test_bad_links_are_refused(tmp_path, text, message):
    (tmp_path / "links").write_text(text)
    with pytest.raises(AnubadError, match=message):
        read_links(tmp_path / "links", encode_bitext(["a", "b c"], ["d", "e f"]))
