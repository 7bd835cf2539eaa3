import gzip
import math
import random
from itertools import product

import numpy as np
import pytest

from anubad_corpora.core import files as line_files
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.vocabulary import Vocabulary
from anubad_smt.lm.arpa import open_language_model, write_arpa
from anubad_smt.lm.automaton import compile_automaton, score_sentences
from anubad_smt.lm.estimate import LanguageModelSettings, estimate
from anubad_smt.lm.kenlm_binary import KenlmScorer
from tests.smt.lm import naive

SMALL = """\\data\\
ngram 1=5
ngram 2=3

\\1-grams:
-1.5\t<unk>
-99\t<s>\t-0.25
-0.75\t</s>
-0.5\tচাহ\t-0.125
-0.625\t42

\\2-grams:
-0.2\t<s> চাহ
-0.3\tচাহ 42
-0.4\t<unk> </s>

\\end\\
"""
QUERIES = ["চাহ 42", "", "চাহ rice"]
SCORES = [-0.2 - 0.3 - 0.75, -0.25 - 0.75, -0.2 - 0.125 - 1.5 - 0.4]


def log10_scores(path, lines):
    model, words = open_language_model(path)
    return score_sentences(model, words.encode([line.split() for line in lines])) / math.log(10)


@pytest.fixture
def arpa(tmp_path):
    def write(text, name="model.arpa"):
        content = text if isinstance(text, bytes) else text.encode()
        (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return tmp_path / name

    return write


@pytest.mark.parametrize("order", [1, 2, 5, 6])
@pytest.mark.parametrize("lines", [["tea"], naive.toy_text(200, 50)], ids=["tiny", "larger"])
def test_we_and_kenlm_read_back_what_we_write(tmp_path, lines, order):
    words, path, queries = Vocabulary(), tmp_path / "model.arpa", naive.toy_text(50, 80, seed=1)
    orders = estimate(words.add(lines), words.size, LanguageModelSettings(order=order))
    model = compile_automaton(orders)
    expected = score_sentences(model, words.encode([line.split() for line in queries]))
    for form in (orders, model):
        write_arpa(path, form, words.words, 2)
        assert log10_scores(path, queries) * math.log(10) == pytest.approx(expected, rel=1e-5)
    pytest.importorskip("kenlm")
    scorer = KenlmScorer(path)
    assert scorer.score(queries) == pytest.approx(expected, rel=1e-5)
    assert [scorer.score_words(q).sum() for q in queries] == pytest.approx(expected, rel=1e-5)


def test_words_spelled_like_markers_stay_words(tmp_path):
    words, lines = Vocabulary(), ["a ||| b <s> <unk> </s> \\<s> <UNK> \\end\\", "x\u2028y\x85z\x00"]
    orders = estimate(words.add(lines), words.size, LanguageModelSettings())
    write_arpa(tmp_path / "model.arpa", orders, words.words)
    assert open_language_model(tmp_path / "model.arpa")[1].words == words.words
    assert (tmp_path / "model.arpa").read_bytes().count(b"\t<s>\t") == 1


@pytest.mark.parametrize("seed", range(8))
def test_a_pruned_and_shuffled_file_backs_off_by_the_definition(arpa, seed, monkeypatch):
    monkeypatch.setattr(line_files, "BATCH_BYTES", 700)
    draw, words, order = random.Random(seed), ["<s>", "</s>", "<unk>", "a", "b", "c"], 2 + seed // 2
    listed, header, body = {}, "\\data\\\n", ""
    for n in range(1, order + 1):
        ngrams = draw.sample(list(product(words, repeat=n)), 6**n // min(n, 4))
        header, body = header + f"ngram {n}={len(ngrams)}\n", body + f"\n\\{n}-grams:\n"
        for ngram in ngrams:
            listed[ngram] = -3 * draw.random(), draw.uniform(-1, 0.2) * (n < order)
            body += f"{listed[ngram][0]}\t{' '.join(ngram)}\t{listed[ngram][1]}\n"
    queries = [" ".join(draw.choices(words[2:], k=8)) for _ in range(60)]
    steps = (naive.predictions(line, order) for line in queries)
    expected = [sum(naive.back_off(listed, *step) for step in line) for line in steps]
    path = arpa(header + body + "\\end\\\n")
    assert log10_scores(path, queries) == pytest.approx(expected, rel=1e-5)
    model, vocabulary = open_language_model(path)
    write_arpa(path, model, vocabulary.words)
    assert log10_scores(path, queries) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    "text",
    [
        SMALL.replace("\n", "\r\n"),
        "\ufeff" + SMALL.rstrip(),
        "Written by another toolkit\n\n" + SMALL + "and a note\n",
        SMALL.replace("\t", "  ").replace("\n", " \n\n").replace("=", "=   "),
        SMALL.replace("\n\n", "\n").replace("<unk>", "<UNK>"),
        SMALL.replace("-99", "-Inf").replace("-0.125", "-1.25E-01").replace("-0.5", "-.5"),
        SMALL.replace("2=3", "2=3\nngram 3=0").replace("\\data", "\\DATA"),
        SMALL.encode("utf-16"),
    ],
)
def test_a_file_as_others_save_it_gives_the_same_scores(arpa, text):
    for name in ("model.lm", "model.arpa.gz"):
        assert log10_scores(arpa(text, name), QUERIES) == pytest.approx(SCORES)


def test_a_missing_unknown_word_costs_what_it_does_in_kenlm(arpa):
    text = SMALL.replace("-1.5\t<unk>\n", "").replace("1=5", "1=4").replace("<unk>", "42")
    assert log10_scores(arpa(text), ["rice"]) == pytest.approx([-0.25 - 100 - 0.75])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a language model"),
        ("just some text\n", "not a language model"),
        (SMALL[:-7], "truncated"),
        (SMALL.replace("2=3", "2=999999999999"), "line 17: the header counts 999999999999 2-grams"),
        (SMALL.replace("ngram 2", "ngram 3"), "line 3: expected 'ngram 2=COUNT'"),
        (SMALL.replace("\\2-", "\\3-"), "line 12: expected .2-grams:"),
        (SMALL.replace("চাহ 42", "চাহ 43"), "line 14: .* listed as 1-grams"),
        (SMALL.replace("-0.3\t", "nan\t"), "line 14"),
        (SMALL.replace("-0.3\t", "-0,3\t"), "line 14"),
        (SMALL.replace("চাহ 42", "চাহ"), "line 14"),
        (SMALL.replace("চাহ 42", "চাহ 42 42 42"), "line 14"),
        (SMALL.replace("</s>", "stop"), "must list both"),
        ("iARPA\n" + SMALL, "IRSTLM"),
        ("mmap lm http", "KenLM binary"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(arpa, text, message):
    with pytest.raises(AnubadError, match=f"model.arpa.*{message}"):
        open_language_model(arpa(text))


def test_a_mutated_file_is_refused_or_gives_finite_scores(arpa):
    draw, loaded = random.Random(0), 0
    scraps = [
        b"",
        b"\n",
        b" ",
        b"\\",
        b"-",
        b"e99",
        b"e999",
        b"inf",
        b"0",
        b"\xff",
        b"\x00",
        b"<s>",
    ]
    for _ in range(600):
        content = bytearray(SMALL.encode())
        for _ in range(draw.randint(1, 3)):
            at = draw.randrange(len(content))
            content[at : at + draw.choice([0, 1, 1, 9])] = draw.choice(scraps)
        try:
            assert np.isfinite(log10_scores(arpa(bytes(content)), QUERIES)).all()
            loaded += 1
        except AnubadError:
            pass
    assert 10 < loaded < 500
