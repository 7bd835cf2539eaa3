"""A model's test scores, what they mean, and when they mean little."""

import math
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sacrebleu.metrics import CHRF

from anubad.inspection.blocks import Cell, Heading, Note, Table, ViewBlock, number
from anubad.inspection.terminal import as_text
from anubad.inspection.terms import SCORES, key_to
from anubad.model.manifest import Model
from anubad_corpora.core.files import read_lines
from anubad_corpora.text.composing import composed

METRICS = {"chrf": "chrF++", "bleu": "BLEU"}
# Rules of thumb. Published test sets have 500 to 3,000 lines, of about 20 words.
ENOUGH_TEST_LINES = 500
FEW_PAIRS = 10_000
_SHORT_LINE = 8  # tokens
_SAMPLE = 100  # lines; scoring each of a whole test set would add seconds to training
_FEWEST_FOR_MARGIN = 10
_COMPARING = (
    "Scores compare two models only on the same test set: a toy model scores higher on easy "
    "sentences than a good one on hard sentences."
)


class ScoredSet(NamedTuple):
    """A test set's scores, and the facts that say how far to trust them."""

    name: str
    chrf: float
    bleu: float
    lines: int
    tokens_a_line: float
    is_split_off: bool  # from the training files, rather than given apart


def scored_sets(model: Model) -> list[ScoredSet]:
    """The test sets that the model was scored on. An imported model has none."""
    if not (evaluated := model.stages.get("evaluate")):
        return []
    found = []
    for name, scores in evaluated.summary.items():
        lines, sources = len(model.corpus.raw(name).source), model.corpus.sentences(name).source
        tokens = sum(len(line.split()) for line in sources) / max(1, len(sources))
        is_split_off = name not in model.stages["prepare"].summary["in_training"]
        found.append(ScoredSet(name, scores["chrf"], scores["bleu"], lines, tokens, is_split_off))
    return found


def is_toy(model: Model) -> bool:
    """Whether all that the model knows comes from a very small corpus."""
    return model.engine != "pretrained" and 0 < training_pairs(model) < FEW_PAIRS


def training_pairs(model: Model) -> int:
    """The number of pairs that the model learned from, or 0 if that is not known."""
    prepared = model.stages.get("prepare")
    return int(prepared.summary.get("pairs", {}).get("train", 0)) if prepared else 0


def cautions(model: Model, tests: Sequence[ScoredSet]) -> list[str]:
    """A sentence for each reason why these scores may mislead."""
    found = []
    for test in tests:
        reasons = []
        if test.lines < ENOUGH_TEST_LINES:
            reasons.append(f"it has only {_count_lines(test)}")
        if test.tokens_a_line < _SHORT_LINE:
            reasons.append(f"its lines are short ({test.tokens_a_line:.0f} tokens on average)")
        if test.is_split_off:
            reasons.append("it was set aside from the training files, so it resembles them")
        if reasons:
            found.append(f"Read the scores on {test.name} with care: {'; '.join(reasons)}.")
    if is_toy(model):
        found.append(
            f"The model learned from only {training_pairs(model):,} pairs, so expect it to do "
            "badly on any text that is unlike them."
        )
    if model.engine == "pretrained" and tests:
        found.append("If a test set is public, the pretrained model may have been trained on it.")
    return found


def summarise_scores(model: Model) -> str:
    """The scores and their meaning in a few lines, with which training ends."""
    tests = scored_sets(model)
    lines = [
        f"  {test.name:<16}chrF++ {test.chrf:.2f}   BLEU {test.bleu:.2f}   on {_count_lines(test)}"
        for test in tests
    ]
    meaning = f"Both measure the overlap with a reference translation, from 0 to 100. {_COMPARING}"
    notes = [meaning if tests else "There is no test set, so the model has no score."]
    notes += cautions(model, tests)
    return "\n".join([*lines, *[""] * bool(lines), as_text(map(Note, notes)), ""])


def describe_scores(model: Model) -> Iterator[ViewBlock]:
    """The table of scores, with its cautions and its key."""
    yield Heading("Scores")
    if not (tests := scored_sets(model)):
        yield Note("This model has not been scored on a test set.")
        yield from (Note(text, is_warning=True) for text in cautions(model, tests))
        return
    rows: list[list[Cell]] = [
        [
            test.name,
            number(test.lines),
            number(test.chrf, ".2f"),
            *_margin_and_chance(model, test.name),
            number(test.bleu, ".2f"),
        ]
        for test in tests
    ]
    columns = ["Test set", "Lines", "chrF++", "Margin", "By chance", "BLEU"]
    yield Table(columns, rows)
    yield from (Note(text, is_warning=True) for text in cautions(model, tests))
    yield Note(
        "A score is not the share of right translations. A right one in other words than the "
        f'reference scores far below 100, and one that loses a "not" can score well. {_COMPARING}'
    )
    yield key_to(columns, SCORES)
    signatures = {
        (f"{name} signature", scores[f"{metric}_signature"])
        for metric, name in METRICS.items()
        for scores in model.stages["evaluate"].summary.values()
    }
    yield Note("Quote sacreBLEU's signature with a score, so that others can measure alike.")
    yield Table((), sorted(signatures))


def _count_lines(test: ScoredSet) -> str:
    return "1 line" if test.lines == 1 else f"{test.lines:,} lines"


def _margin_and_chance(model: Model, name: str) -> tuple[Cell, Cell]:
    """Half of chrF++'s 95% confidence interval, and the chrF++ of unrelated references.

    Both come from a sample. A set's chrF++ is close to the mean of its lines' scores, weighted by
    length, so the interval is that mean's, narrowed to the size of the whole set.
    """
    output = read_lines(model.stages["evaluate"].folder / f"{name}.output")
    lines = [line for line in zip(output, model.corpus.raw(name).target, strict=True) if line[1]]
    if len(lines) < _FEWEST_FOR_MARGIN:
        return "", ""
    sample = random.Random(0).sample(lines, min(_SAMPLE, len(lines)))
    pairs = [(composed(ours), composed(theirs)) for ours, theirs in sample]
    metric, references = CHRF(word_order=2), [reference for _, reference in pairs]
    scored = [(len(theirs), metric.sentence_score(ours, [theirs]).score) for ours, theirs in pairs]
    length = sum(map(len, references))
    mean = sum(weight * score for weight, score in scored) / length
    error = math.hypot(*(weight * (score - mean) for weight, score in scored)) / length
    chance = metric.corpus_score(references[1:], [references[:-1]]).score
    return number(1.96 * error * math.sqrt(len(sample) / len(lines)), ".1f"), number(chance, ".0f")
