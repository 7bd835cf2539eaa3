import pytest
from click.testing import CliRunner

from anubad import Translator
from anubad.cli.translate import translate
from anubad.inspection.explanation import explain
from anubad.tracing import Mark, Sentence, Trace, compose


def kinds(assessment):
    return [mark.kind for mark in assessment.marks]


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("child sees water", "bimbo vidat nolak", []),
        ("child never sees water", "bimbo mu vidat nolak", []),
        ("child never sees water", "bimbo vidat nolak", ["negation"]),
        ("child sees water", "bimbo mu vidat nolak", ["negation"]),
        ("child never sees , never wants", "bimbo mu vidat , hotam", ["negation"]),
        ("child sees water", "vidat nolak", ["dropped"]),
        ("child sees water", "bimbo vidat nolak tirpa", ["unsupported"]),
        ("child sees zebra", "bimbo vidat zebra", ["copied"]),
        ("child sees zebra", "bimbo vidat sebro", ["unknown"]),
        ("child sees Zebedee", "bimbo vidat Zebedee", []),  # a name, in the same script
        ("child sees 12 water", "bimbo vidat nolak", ["repaired"]),
        ("child sees child child child child child child", "bimbo vidat", ["length"]),
    ],
)
def test_each_fault_is_marked_whatever_the_engine(answering, source, output, expected):
    assert kinds(answering(output).assess([source])[0]) == expected


def test_the_best_hypothesis_of_the_right_polarity_is_taken(answering):
    translator = answering("bimbo vidat nolak", "bimbo mu vidat nolak", "mu bimbo vidat nolak")
    assert translator.translate("child never sees water") == "bimbo mu vidat nolak"
    assert translator.translate("child sees water") == "bimbo vidat nolak"
    assert not translator.assess(["child never sees water"])[0].marks


def test_polarity_is_not_bought_with_a_number(answering):
    (found,) = answering("vidat 12 nolak", "mu vidat nolak").assess(["never sees 12 water"])
    assert (found.text, kinds(found)) == ("vidat 12 nolak", ["negation"])


def test_a_lost_negation_lowers_the_confidence(answering):
    right, wrong = (
        answering(output).assess(["child never sees water"])[0].confidence
        for output in ("bimbo mu vidat nolak", "bimbo vidat nolak")
    )
    assert 0 < wrong < 0.6 * right <= 0.6


def test_what_the_user_chose_is_not_doubted(model):
    translator = Translator(model, 1, glossary={"water": "gomo", "zebra": "zeb"})
    assert not translator.assess(["zebra sees water"])[0].marks
    assert kinds(translator.assess(["child sees yak"])[0])
    translator.learn([("farmer wants yak", "selvi hotam jako")])
    corrected, taught = translator.assess(["farmer wants yak", "child sees yak"])
    assert corrected == ("selvi hotam jako", 1.0, [])
    assert not taught.marks


def test_assessing_tracing_and_translating_agree(trained):
    translator = Translator(trained, 1)
    lines = ["child sees water. Doctor never finds 3 <b>qqq</b>.", "", "  ", "bread", "?!", "%s"]
    assessments, traces = translator.assess(lines), translator.trace(lines)
    assert [one.text for one in assessments] == translator.translate(lines)
    assert [translator.assess([line])[0] for line in lines] == assessments
    for assessment, trace in zip(assessments, traces, strict=True):
        assert assessment.notes() == trace.assessment.notes()
    (mark,) = (mark for mark in traces[0].sentences[1].marks if mark.kind == "copied")
    assert lines[0][slice(*mark.source[0])] == traces[0].text[slice(*mark.target[0])] == "qqq"


def test_a_pivot_has_both_steps_marks_and_confidences():
    def trace(source, text, confidence, mark):
        links = [((0, 1), (2, 3)), ((2, 3), (0, 1))]  # the two words change places
        sentence = Sentence((0, 3), (0, 3), "", "", [], confidence, [mark])
        return Trace(source, text, [], links, [sentence], [], [])

    first = trace("a b", "B A", 0.5, Mark("unknown", "first", [(0, 1)], [(2, 3)]))
    second = trace("B A", "x y", 0.4, Mark("dropped", "second", [(0, 1)]))
    (sentence,) = compose(first, second).sentences
    assert sentence.confidence == 0.2
    assert sentence.marks == [
        Mark("unknown", "first", [(0, 1)], [(0, 1)]),
        Mark("dropped", "second", [(2, 3)], ()),
    ]


def test_the_command_counts_marked_lines_on_standard_error(trained):
    def run(text):
        return CliRunner().invoke(translate, ["--model", str(trained.folder)], text)

    assert "to check" not in run("child sees water\n").stderr
    result = run("child sees water\n\nchild sees qqq\n")
    assert "1 of 2 lines to check (1 copied)" in result.stderr
    assert result.stdout.count("\n") == 3


def test_explain_gives_the_reasons(trained):
    shown = str(explain(Translator(trained, 1), "child sees qqq"))
    assert "Confidence" in shown
    assert '"qqq" is left untranslated' in shown
