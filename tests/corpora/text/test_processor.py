import random
import unicodedata

import pytest

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.text.languages import parse_pair
from anubad_corpora.text.processor import TextProcessor
from tests.corpora.samples import starter

LANGUAGES = ["as", "en", "de", "fr", "it", "es", "ru", "xx"]
PIECES = [
    *["word", "Word", "été", "слово", "ভাষা", "ক্ষ", "7", "3.5", "Dr.", "l", "%s", "{a}", "<s>"],
    *'.,;:!?()[]{}"“”«»¿-—/&|<>%$@#*_…',
    "👨\u200d👩\u200d👧",
]


@pytest.mark.parametrize(
    ("language", "line", "tokens"),
    [
        ("as", "তুমি ক’লৈ গ’লা? ভাষা।", "তুমি ক’লৈ গ’লা ? ভাষা ।"),
        ("en", "John's well-known (old) book", "John 's well ￭-￭ known ( old ) book"),
        ("en", "Pay 2,45,000 at https://a.org/b?x=1.", "Pay 2,45,000 at https://a.org/b?x=1 ."),
        ("en", "Mail a.b@c.org, %1$d or {user}!", "Mail a.b@c.org , %1$d or {user} !"),
        ("en", "a ||| b < 3 & [c] &amp; <s> <unk>", "a ||| b < 3 & [ c ] &amp; <s> <unk>"),
        ("fr", "L'homme qu'il aime : aujourd'hui ?", "L' homme qu' il aime : aujourd'hui ?"),
        ("de", "Er sagt: „Gut.“", "Er sagt : „￭ Gut . ￭“"),
        ("es", "¿Qué tal?", "¿ Qué tal ?"),
        ("ja", "私は学生です。", "私 は 学生 です 。"),
    ],
)
def test_tokens_and_the_way_back(language, line, tokens):
    if language == "ja":
        pytest.importorskip("fugashi")
    processor = TextProcessor(language)
    assert processor.encode(line) == tokens
    assert processor.decode(processor.sentences(line), line) == line


@pytest.mark.parametrize(
    "spellings",
    [
        ["হ\u09df", "হয\u09bc"],
        ["কোন", "ক\u09c7\u09beন"],
        ["ঘৰ", "ঘর"],
        ["গ’ল", "গ'ল", "গ‘ল", "গʼল"],
        ["যাওঁ।", "যাওঁ৷", "যাওঁ|", "যাওঁ |", "যাওঁ ।"],
        ["আহা। যোৱা।", "আহা।যোৱা।", "আহা | যোৱা |"],
        ["ক্ষমা", "ক্\u200cষমা", "ক্\u200dষমা", "ক্ষমা\u200c", "ক্ষ\u200bমা"],
        ["উৎসৱ", "উত্\u200dসৱ"],
        ["আম", "অাম"],
        ["৪০", "40"],
        ["ড. বৰা", "ড০ বৰা"],
    ],
)
def test_assamese_spellings_share_one_entry(spellings):
    assert len(set(map(TextProcessor("as").encode, spellings))) == 1


def test_other_languages_keep_their_letters_and_joiners():
    assert TextProcessor("bn").encode("ঘর") == "ঘর"
    assert TextProcessor("fa").encode("می\u200cروم") == "می\u200cروم"
    assert TextProcessor("as").encode("ফাইল | সম্পাদনা") == "ফাইল | সম্পাদনা"
    assert TextProcessor("fr").encode(unicodedata.normalize("NFD", "été")) == "été"


def test_hidden_breaks_are_spaces_and_blank_lines_have_no_sentence():
    processor = TextProcessor("en")
    assert processor.sentences("\ufeffa\u2028b\x85c\x0cd\x00e\r") == ["a b c d e"]
    assert [processor.sentences(line) for line in ("", "   ", "\u200b")] == [[], [], []]


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("en", ["Dr. Bora paid Rs. 40.", "He left.", "It rained."]),
        ("en", ['He said, "Go."', "J. K. Das went at 3.5 km, e.g. The Hill.", "See No. 5!"]),
        ("en", ["We grow tea, rice, etc.", "It sells in the U.S. Army and the U.K.", "We eat."]),
        ("as", ["ড. বৰা 3.5 কি.মি. গ’ল।", "“তুমি আহা।”", "ক’লৈ?", "ভাল॥"]),
        ("de", ["Am 3. Mai kam z. B. Dr. Roth.", "„Gut.“", "Es war 1990.", "Ende"]),
        ("fr", ["M. Roy dit : « Viens. »", "Pourquoi ?", "Oui !"]),
        ("es", ["¿Vino el Sr. Paz?", "¡Sí!"]),
        ("el", ["Τι κάνεις;", "Καλά."]),
        ("ru", ["Он жил в г. Омске.", "Да."]),
    ],
)
def test_a_paragraph_splits_into_its_sentences_and_rejoins(language, sentences):
    processor, paragraph = TextProcessor(language), " ".join(sentences)
    found = processor.sentences(paragraph)
    assert [processor.decode([sentence]) for sentence in found] == sentences
    assert processor.decode(found) == paragraph


@pytest.mark.parametrize("words", [63, 64, 65, 2000])
def test_a_long_line_is_not_cut(words):
    line = "tea " * (words - 1) + "ZX9"
    assert TextProcessor("en").sentences(line) == [line]


@pytest.mark.parametrize("language", LANGUAGES)
def test_any_run_of_characters_between_words_comes_back(language):
    draw, processor = random.Random(language), TextProcessor(language)
    for _ in range(500):
        line = "x" + "".join(draw.choices(PIECES, k=draw.randint(1, 6))) + "y and more"
        assert processor.decode([processor.encode(line)], line) == line


@pytest.mark.parametrize("language", LANGUAGES)
def test_only_spacing_and_case_can_change(language):
    draw, processor = random.Random(language), TextProcessor(language)
    for _ in range(300):
        line = "".join(draw.choices([*PIECES, "।", *" " * 12], k=draw.randint(1, 12)))
        line = line.replace("|", "")  # which Assamese may read as a danda
        sentences = processor.sentences(line)
        assert all(sentence.split(" ") == sentence.split() for sentence in sentences)
        assert "".join(processor.decode(sentences).lower().split()) == "".join(line.lower().split())


def test_the_starter_corpus_comes_back():
    processor = TextProcessor("en")
    for line in starter("en"):
        assert processor.decode(processor.sentences(line), line) == line
    processor = TextProcessor("as")
    for tokens in map(processor.sentences, starter("as")):
        assert processor.sentences(processor.decode(tokens)) == tokens


def test_casing_is_learned_saved_and_restored(tmp_path):
    learner = TextProcessor("en")
    learner.observe(learner.split("The cat saw the Nile. Nile fish saw us in the US."))
    learner.learn_casing()
    learner.save(tmp_path / "text.json")
    processor = TextProcessor.load(tmp_path / "text.json")
    line = '"The cat." Nile fish. US cats. Unseen words.'
    sentences = processor.sentences(line)
    assert sentences == ['"￭ the cat . ￭"', "Nile fish .", "US cats .", "Unseen words ."]
    assert processor.decode(sentences, line) == line
    assert processor.decode(["the cat", "iPhone"], "small start") == "the cat iPhone"


def test_tokenized_text_is_split_on_spaces_only():
    processor = TextProcessor("as", tokenized=True)
    assert processor.sentences(" ঘর।  A.\tb\u00a0c ") == ["ঘর। A. b\u00a0c"]
    assert processor.decode(["a ,", "b ."]) == "a , b ."


@pytest.mark.parametrize("text", ["en_US.UTF-8", "C", "en", "en-en", "en-as-de", "../x-as"])
def test_a_locale_is_not_a_pair(text):
    with pytest.raises(AnubadError, match="not a language pair"):
        parse_pair(text)


@pytest.mark.parametrize(
    ("source", "expected"),
    [("Yes, it is.", "হয়, আছে।"), ("Yes , it is . ", "হয় , আছে ।"), ("C'est vrai ?", "হয়, আছে।")],
)
def test_punctuation_is_set_off_only_if_the_source_sets_off_its_full_stop(source, expected):
    assert TextProcessor("as").decode(["হয় , আছে ।"], source) == expected
