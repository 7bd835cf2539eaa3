import numpy as np

from anubad_corpora.core.ragged import from_rows
from anubad_smt.kernels.write_bytes import utf8_rows
from anubad_smt.kernels.write_lines import join_words, numerals, paste
from anubad_smt.moses import escapes


def lines(text):
    return [bytes(row).decode() for row in text.tolist()]


def test_numerals_are_printf_g():
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=3000) * 10.0 ** rng.integers(-120, 120, 3000)
    edges = [0, 1, -100, 0.1, 1e-4, 9.9999999e-5, 1e-5, 999999, 999999.7, 1e6, 120000, 1e100]
    rows = np.concatenate([numbers, rng.normal(size=3000) * 30, edges]).reshape(-1, 3)
    assert lines(numerals(rows)) == [" ".join(f"{number:g}" for number in row) for row in rows]


def test_words_are_spelled_and_pasted():
    words = join_words(from_rows([[1, 0, 1], [], [2]]), utf8_rows(["a", "ভাত", "é"]))
    pasted = paste([b"<", words, b" | ", numerals(np.array([[1], [2], [3]]))])
    assert lines(pasted) == ["<ভাত a ভাত | 1", "< | 2", "<é | 3"]


def test_escapes_can_be_undone():
    text = 'a ||| b < 3 & [c] &amp; &amp;lt; <s> <unk> "l\'"'
    assert not set("|<>[]'\"") & set(escapes.escape(text))
    assert escapes.unescape(escapes.escape(text)) == text
    hidden = [escapes.escape_if_needed(word) for word in text.split()]
    assert {"&amp;", "<", "&#91;c&#93;", "&lt;s&gt;", "&#124;" * 3} < set(hidden)
    assert list(map(escapes.unescape_if_needed, hidden)) == text.split()
