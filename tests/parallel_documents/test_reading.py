import textwrap

import pytest

from anubad.parallel_documents.reading import read_document
from anubad_corpora.text.languages import Pair
from anubad_corpora.text.processor import TextProcessor

EN_AS = Pair("en", "as")
SENTENCES = ["Dr. Das  came home.", "We eat rice.", "Is it good?"]
FILES = {
    "txt": "Dr. Das  came home. We eat rice.\r\n\r\nIs it good?",
    "md": "Dr. Das came\nhome. We **eat** rice.\n\n```\nskip me\n```\n\n# Is it good?\n",
    "html": "<p>Dr. Das came home. We <b>eat</b> rice.<script>skip()</script><p>Is it good?",
    "srt": "1\n00:00:01,000 --> 00:00:02,000\nDr. Das came\nhome. We eat rice.\n\n"
    "2\n00:00:03,000 --> 00:00:04,000\nIs it good?\n",
    "csv": "id,text\n1,Dr. Das came home. We eat rice.\n2,Is it good?\n",
    "pot": 'msgid "Dr. Das came home. We eat rice."\nmsgstr ""\n\nmsgid "Is it good?"\nmsgstr ""\n',
    "xlf": '<xliff version="1.2"><file source-language="en"><body><trans-unit id="1"><source>'
    "Dr. Das came home. We eat rice. Is it good?</source></trans-unit></body></file></xliff>",
}


def read(path, text, side=0):
    path.write_bytes(text.encode())
    document = read_document(path, EN_AS, side, TextProcessor(EN_AS[side]), None)
    return [" ".join(sentence.text.split()) for paragraph in document for sentence in paragraph]


@pytest.mark.parametrize("suffix", FILES)
def test_each_format_gives_its_sentences_in_order(tmp_path, suffix):
    expected = [" ".join(sentence.split()) for sentence in SENTENCES]
    assert read(tmp_path / f"a.{suffix}", FILES[suffix]) == expected


def test_a_translated_catalog_gives_its_translations(tmp_path):
    assert read(tmp_path / "as.po", 'msgid "Rice"\nmsgstr "ভাত"\n', side=1) == ["ভাত"]


def test_sentences_keep_their_own_spelling(tmp_path):
    sentences = ["মই ২০২১ চনত ঘরলৈ গ'লোঁ৷", "তুমি ক’ত?"]
    assert read(tmp_path / "a.txt", " ".join(sentences), side=1) == sentences


def test_wrapped_lines_are_joined_but_a_list_is_not(tmp_path):
    sentences = [f"The boat number {n} left the Brahmaputra long before dawn." for n in range(9)]
    wrapped = "Boats\n" + textwrap.fill(" ".join(sentences), 72)
    assert read(tmp_path / "a.txt", wrapped) == ["Boats", *sentences]
    items = [sentence.removesuffix(".") for sentence in sentences]
    assert read(tmp_path / "a.txt", "\n".join(items)) == items
