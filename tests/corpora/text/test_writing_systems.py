import json

import pytest

from anubad_corpora.text.processor import TextProcessor


def test_ligatures_are_their_letters():
    assert TextProcessor("en").encode("o\ufb03ce \ufb02oor") == "office floor"


def test_turkish_pairs_its_two_letters_i():
    turkish = TextProcessor("tr", lower_case=["iyi", "ılık"])
    assert turkish.sentences("İyi. Ilık.") == ["iyi .", "ılık ."]
    assert turkish.decode(["iyi .", "ılık ."]) == "İyi. Ilık."
    assert TextProcessor("it").decode(["io"]) == "Io"


@pytest.mark.parametrize(
    ("language", "line", "words"),
    [("th", "แมวกินปลา หมากินข้าว 2 จาน", 9), ("th", "แมว3ตัว", 5), ("km", "ខ្ញុំទៅផ្សារ", 2)],
)
def test_unspaced_scripts_are_segmented_reversibly(language, line, words):
    pytest.importorskip("icu4py")
    processor = TextProcessor(language)
    assert len(processor.encode(line).split()) >= words
    assert processor.decode(processor.sentences(line)) == line


def test_a_processor_saved_without_segmenting_stays_so(tmp_path):
    pytest.importorskip("icu4py")
    path = tmp_path / "text.json"
    path.write_text(json.dumps({"language": "th", "tokenized": False, "lower_case": []}))
    assert TextProcessor.load(path).encode("แมวกินปลา") == "แมวกินปลา"
    TextProcessor("th").save(path)
    assert TextProcessor.load(path).encode("แมวกินปลา") == "แมว กิน ปลา"
