import pickle

import pytest

from anubad_corpora.core.vocabulary import StoredVocabulary, Vocabulary

WORDS = ["tea", "চাহ", "<s>", "te", "a\u2028b", "last"]
QUERIES = [*WORDS, "ea", "", "\n", "tea\nচাহ", "<unk>", "</s>", "\ud800"]


@pytest.mark.parametrize("earlier_searches", [0, 100])
def test_a_stored_vocabulary_behaves_as_a_plain_one(earlier_searches):
    plain = Vocabulary(WORDS)
    stored = StoredVocabulary("\n".join(plain.words).encode())
    assert stored.encode([["te"] * earlier_searches]).values.tolist() == [6] * earlier_searches
    assert [stored.get(word) for word in QUERIES] == [plain.get(word) for word in QUERIES]
    assert [word in stored for word in QUERIES] == [word in plain for word in QUERIES]
    assert bool(earlier_searches) == (len(stored) > len(WORDS))
    lines = ["last new tea", "new"]
    expected = plain.add(lines).tolist()
    for words in (stored.copy(), pickle.loads(pickle.dumps(stored)), stored):
        assert words.add(lines).tolist() == expected
        assert (words.words, words.get("new")) == (plain.words, plain.size - 1)
