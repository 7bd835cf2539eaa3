import numpy as np

from anubad_nmt.data.subwords import BREAK, Subwords


def test_subwords_lose_nothing_even_from_a_tiny_corpus():
    subwords = Subwords.learn(["we eat rice"] * 3, merges=8000)
    text = "a ||| b < 3 & [c] &amp; <s> </s> <unk> <break> তুমি ক’লৈ গ'লা ? 京都 ﬁ"
    (encoded,) = subwords.encode([text])
    assert subwords.decode(encoded) == text
    assert encoded.min() > BREAK


def test_the_quick_paths_agree_with_sentencepiece():
    subwords = Subwords.learn(["we eat rice , they sell fish"] * 3, merges=12)
    library, draw = subwords._processor, np.random.default_rng(0)
    for _ in range(200):
        ids = draw.integers(len(subwords) - 40, len(subwords), draw.integers(5), np.int32)
        assert subwords.decode(ids) == " ".join(library.decode(ids.tolist()).split())
        text = "".join(draw.choice(list("we ,hzé"), 3))
        assert subwords.has_unseen_character(text) == any(
            map(library.is_byte, library.encode(text))
        )
    assert subwords.has_unseen_character("we▁eat")


def test_a_threshold_leaves_rare_words_in_pieces():
    text = ["common words"] * 40 + ["zyxt"] * 3
    for threshold, lengths in ((0, [1, 1]), (35, [1, 5])):
        encoded = Subwords.learn(text, 100, threshold).encode(["common", "zyxt"])
        assert list(map(len, encoded)) == lengths
