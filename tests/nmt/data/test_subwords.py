from anubad_nmt.data.subwords import BREAK, Subwords


def test_subwords_lose_nothing_even_from_a_tiny_corpus():
    subwords = Subwords.learn(["we eat rice"] * 3, merges=8000)
    text = "a ||| b < 3 & [c] &amp; <s> </s> <unk> <break> তুমি ক’লৈ গ'লা ? 京都 ﬁ"
    (encoded,) = subwords.encode([text])
    assert subwords.decode(encoded) == text
    assert encoded.min() > BREAK


def test_a_threshold_leaves_rare_words_in_pieces():
    text = ["common words"] * 40 + ["zyxt"] * 3
    for threshold, lengths in ((0, [1, 1]), (35, [1, 5])):
        encoded = Subwords.learn(text, 100, threshold).encode(["common", "zyxt"])
        assert list(map(len, encoded)) == lengths
