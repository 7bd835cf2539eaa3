import pickle

from anubad_corpora.core.vocabulary import MARKERS, UNKNOWN, Vocabulary, vocabulary_from_bytes

WORDS = ["tea", "চাহ", "<s>", "te", "a\u2028b", "last"]


def test_only_adding_gives_a_new_word_an_id():
    words, tea = Vocabulary(), len(MARKERS)
    assert words.add(["tea  <s>\ttea", ""]).tolist() == [[tea, tea + 1, tea], []]
    assert words.encode([["rice", "tea"]]).tolist() == [[UNKNOWN, tea]]
    assert words.size == tea + 2


def test_a_vocabulary_keeps_its_ids_when_stored_or_copied():
    original = Vocabulary(WORDS)
    stored = vocabulary_from_bytes("\n".join(original.words).encode())
    for words in (stored, original.copy(), pickle.loads(pickle.dumps(original))):
        assert (words, words.words) == (original, original.words)
