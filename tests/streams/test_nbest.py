"""Scores and n-best lists of a trained model. test_moses.py has those of an imported one."""

from itertools import chain, product

import numpy as np
import pytest

from anubad import Translator
from anubad.streams.nbest import best_sums, nbest_stream, scored_stream

LINES = ["We eat rice.", "", "Open {door} now.", "We eat rice. Open {door} now.", "a ||| b"]


def scored(translator, lines):
    output = chain(*scored_stream(translator, [[(line, 0) for line in lines]]))
    return [(float(score), text) for score, text in (line.split("\t") for line in output)]


def listed(translator, lines, size):
    output = "\n".join(chain(*nbest_stream(translator, size, [[(line, 0)] for line in lines])))
    rows = [line.split(" ||| ") for line in output.split("\n")]
    return [[row[1:] for row in rows if row[0] == str(at)] for at in range(len(lines))]


@pytest.mark.parametrize("size", [1, 7, 200])
def test_the_best_sums_are_those_of_all_combinations(size):
    rng = np.random.default_rng(size)
    lists = [-np.sort(rng.random(length)) for length in (9, 1, 4, 3)]
    choices, sums = best_sums(lists, size)
    assert sums == pytest.approx(sorted(map(sum, product(*lists)), reverse=True)[:size])
    assert sum(scores[at] for scores, at in zip(lists, choices, strict=True)) == pytest.approx(sums)


def test_scores_come_with_the_ordinary_translations_and_add_up(trained_starter):
    translator = Translator(trained_starter, 1)
    scores, texts = zip(*scored(translator, LINES), strict=True)
    assert list(texts) == translator.translate(LINES)
    assert scores[1] == 0 != scores[0]
    assert scores[3] == pytest.approx(scores[0] + scores[2], abs=1e-3)


def test_each_list_starts_with_the_translation_and_keeps_placeholders(trained_starter):
    translator = Translator(trained_starter, 1)
    lists = listed(translator, LINES, 6)
    assert [len(rows) for rows in lists[:4]] == [6, 1, 6, 6]
    for rows, (score, text) in zip(lists[:4], scored(translator, LINES), strict=False):
        totals = [float(total) for _, _, total in rows]
        assert totals == sorted(totals, reverse=True)
        assert (rows[0][0], totals[0]) == (text, pytest.approx(score, abs=2e-3))
    assert all(text.count("{door}") == 1 for text, _, _ in lists[3])
    assert {len(row) for row in lists[4]} == {3}
    first, _, second, both = (
        np.array([word for word in rows[0][1].split() if "=" not in word], float)
        for rows in lists[:4]
    )
    assert both == pytest.approx(first + second, abs=1e-2)


def test_corrections_and_the_glossary_apply(starter_model):
    translator = Translator(starter_model, 1, glossary={"rice": "ZX9"})
    translator.learn([("Open the gate", "গেটখন খোলক")])
    corrected, with_term = listed(translator, ["Open the gate", "We eat rice."], 4)
    assert [(text, total) for text, _, total in corrected] == [("গেটখন খোলক", "0")]
    assert all("ZX9" in text for text, _, _ in with_term)
