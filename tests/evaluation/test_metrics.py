import json
import random

import pytest
import sacrebleu
from click.testing import CliRunner
from nltk.translate.ribes_score import corpus_ribes

import anubad
from anubad.cli import main
from anubad.evaluation.metrics import score_quickly
from anubad_corpora.core.files import write_lines


def noisy(lines, share, seed):
    draw = random.Random(seed)
    return [" ".join("x" if draw.random() < share else w for w in s.split()) for s in lines]


REFERENCES = [" ".join(f"w{n}" for n in random.Random(s).sample(range(50), 9)) for s in range(40)]


def command(folder, reference, *systems, options=()):
    write_lines(folder / "ref", reference)
    for number, lines in enumerate(systems):
        write_lines(folder / f"hyp{number}", lines)
    given = [f"--hyp={folder}/hyp{number}" for number in range(len(systems))]
    return CliRunner().invoke(main, ["evaluate", f"--ref={folder}/ref", *given, *options])


def test_scores_are_those_of_sacrebleu_and_nltk():
    output = noisy(REFERENCES, 0.3, 0)
    bleu = sacrebleu.corpus_bleu(output, [REFERENCES], tokenize="intl").score
    chrf = sacrebleu.corpus_chrf(output, [REFERENCES], word_order=2).score
    ribes = corpus_ribes([[line.split()] for line in REFERENCES], [line.split() for line in output])
    (scores,), quick = anubad.evaluate(REFERENCES, output), score_quickly(REFERENCES, output)
    assert (scores.bleu, scores.chrf, scores.ribes) == pytest.approx((bleu, chrf, ribes))
    assert (quick["bleu"], quick["chrf"]) == pytest.approx((bleu, chrf))


@pytest.mark.parametrize(
    ("reference", "output"),
    [
        ("আজি মই ভাত খালোঁ ।", "আজি মই ভাত খালোঁ।"),
        ("মই ঘৰলৈ যাম হ\u09df নে", "মই ঘৰলৈ যাম হ\u09af\u09bc নে"),
    ],
)
def test_spacing_and_encoding_cost_no_bleu_and_the_signature_is_printed(
    tmp_path, reference, output
):
    printed = command(tmp_path, [reference], [output]).stdout
    assert "BLEU 100.00" in printed
    assert "tok:intl" in printed and "nw:2" in printed


def test_the_bootstrap_tells_a_real_gain_from_chance(tmp_path):
    systems = [noisy(REFERENCES, *noise) for noise in [(0.4, 0), (0.1, 1), (0.4, 0)]]
    printed = command(tmp_path, REFERENCES, *systems, options=["--json"]).stdout
    first, better, same = json.loads(printed)
    assert first["bleu_p"] is None
    assert max(better["bleu_p"], better["chrf_p"]) < 0.01
    assert same["bleu_p"] == same["chrf_p"] == 1


def test_bad_files_get_one_error_and_no_score(tmp_path):
    result = command(tmp_path, ["a", "b", "c"], ["a", "b"])
    assert (result.exit_code, result.stdout) == (1, "")
    assert "ref has 3 lines" in result.stderr and "hyp0 has 2" in result.stderr
    assert "no text to score" in command(tmp_path, [""], ["a"]).stderr


def test_how_a_file_was_saved_changes_nothing(tmp_path):
    text = "un café au lait\nle thé est prêt\n"
    (tmp_path / "plain").write_bytes(text.encode())
    (tmp_path / "windows").write_bytes(text.strip().replace("\n", "\r\n").encode("utf-16"))
    (tmp_path / "old").write_bytes(text.encode("cp1252"))
    assert anubad.evaluate(tmp_path / "plain", tmp_path / "windows")[0].chrf == 100
    assert anubad.evaluate(tmp_path / "old", text.splitlines(), encoding="cp1252")[0].chrf == 100


def test_empty_and_very_long_lines_are_scored():
    words = [f"w{n}" for n in range(20_000)]
    (scores,) = anubad.evaluate([" ".join(words), "a b"], [" ".join(["x", *words[1:]]), ""])
    assert scores.ribes == pytest.approx(0.5, abs=0.001)
