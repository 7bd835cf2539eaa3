import pytest

import anubad
from anubad import Translator
from anubad_corpora.core.files import write_lines

NOUNS = {"hospital": "চিকিৎসালয়", "school": "বিদ্যালয়", "market": "বজাৰ", "field": "পথাৰ"}
CASES = {"to": "লৈ", "in": "ত", "see": ""}


@pytest.fixture
def model(tmp_path):
    pairs = [
        (f"{who} {case} {noun}", f"{subject} {stem}{ending}")
        for who, subject in [("we", "আমি"), ("you", "তুমি"), ("she", "তাই")]
        for noun, stem in NOUNS.items()
        for case, ending in CASES.items()
    ]
    pairs += [*NOUNS.items(), ("big", "ডাঙৰ"), ("big", "বিশাল"), ("huge", "বিশাল"), ("big", "ডাঙৰ")] * 3
    for language, lines in zip(("en", "as"), zip(*pairs, strict=True), strict=True):
        write_lines(tmp_path / f"train.{language}", lines)
    settings = {"tuning_rounds": 0, "word_order": False, "word_choice": False}
    return anubad.train(corpus=tmp_path, model=tmp_path / "model", threads=1, settings=settings)


@pytest.mark.parametrize("term", ["চিকিৎসালয়", "হাস্পতাল"])
def test_a_term_takes_the_ending_that_the_sentence_needs(model, term):
    translator = Translator(model, 1, glossary={"hospital": term}, memory="none")
    lines = ["we to hospital", "you in hospital", "hospital"]
    assert translator.translate(lines) == [f"আমি {term}লৈ", f"তুমি {term}ত", term]
    assert translator.trace(lines)[0].pieces[-1].origin == "forced"


def test_a_correction_makes_its_words_likelier_for_any_source(model):
    translator = Translator(model, 1, memory="none")

    def scores():
        (sentence,) = translator.trace(["big"], alternatives=3)[0].sentences
        return {derivation.text: derivation.score for derivation in sentence.derivations}

    before = scores()
    translator.learn([(f"huge {'o' * n}h", "বিশাল") for n in range(600)])
    after = scores()
    assert after["বিশাল"] > before["বিশাল"] and after["ডাঙৰ"] == pytest.approx(before["ডাঙৰ"])
    (model.folder / "corrections.tsv").unlink()
    assert scores() == before


def test_native_digits_leave_a_match_s_placeholders_alone(model):
    translator = Translator(model, 1, native_digits=True)
    translator.learn([("see {0} 12 times", "{0} 12 বাৰ চাওক")])
    assert translator.translate("see {0} 15 times") == "{0} ১৫ বাৰ চাওক"
