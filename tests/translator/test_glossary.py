import pytest

from anubad import AnubadError, Translator
from anubad.translation.glossary import Glossary
from anubad_corpora.text.processor import TextProcessor


def found(terms, line):
    processor = TextProcessor("en")
    tokens = processor.encode(line).split()
    return [term.target for term in Glossary(terms.items(), processor).find(tokens)]


def test_the_longest_whole_words_win():
    terms = {"gate": "a", "main gate": "b", "e-mail": "c"}
    assert found(terms, 'The Main Gate, a "gate", no gateway, an e-mail') == ["b", "a", "c"]


def test_case_separates_terms_only_where_it_must():
    terms = {"US": "country", "Polish": "language", "polish": "shine"}
    assert found(terms, "let us polish the US and Polish and POLISH") == [
        "shine",
        "country",
        "language",
        "language",
    ]


def test_terms_come_out_as_the_user_spelled_them(either_model):
    glossary = {"rice": "অন্ন", "Route 66": "রুট ৬৬ (পথ)"}
    lines = ["We eat rice, rice again.", "They see route 66 today"]
    first, second = Translator(either_model, 1, glossary=glossary).trace(lines)
    assert first.text.count("অন্ন") == 2
    (piece,) = [piece for piece in second.pieces if piece.origin == "forced"]
    assert second.text[slice(*piece.target)] == "রুট ৬৬ (পথ)"
    assert [second.source[slice(*span)] for span in piece.source] == ["route 66"]
    assert "66" not in second.text


def test_a_glossary_file(trained_starter, tmp_path):
    path = tmp_path / "terms.csv"
    path.write_text("Assamese;English\nগেট;gate\n", encoding="utf-8")
    assert "গেট" in Translator(trained_starter, 1, glossary=path).translate("Open the gate")
    path.write_text("en,as\ngate,গেট\ngate,তোৰণ\n", encoding="utf-8")
    with pytest.raises(AnubadError, match="'gate' as both"):
        Translator(trained_starter, 1, glossary=path)
