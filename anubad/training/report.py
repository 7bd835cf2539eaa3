"""The report that training leaves in the model folder."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from sacrebleu.metrics import CHRF

from anubad.inspection.advice import next_steps
from anubad.inspection.blocks import Cell, Heading, LanguageText, Note, Table, ViewBlock, number
from anubad.inspection.info import describe, list_settings
from anubad.inspection.page import as_page
from anubad.inspection.scores import training_pairs
from anubad.model.manifest import Model
from anubad.model.ownership import is_free
from anubad_corpora.core.files import line_batches, read_lines, replacing
from anubad_corpora.prepare.prepared import Prepared
from anubad_corpora.text.composing import composed

REPORT = "report.html"
_OPENING = rb"<!doctype html>\s*<html .*<title>Training report: [\w@-]+, [a-z-]+</title><style>"
_UNKNOWN_WORDS = 30
_SENTENCES = 5  # at each end
_SHORTLIST = 25
_FEWEST_WORDS = 4  # a shorter line is right or wrong by luck
_ENDS = {
    "Best": "The model's translations that are closest to the reference, by their own chrF++.",
    "Worst": "Look for the cause: an unknown word, a reference that is wrong, or just other words.",
}


def write_report(model: Model) -> Path | None:
    """Return the report's path, or None if a file of the user's has its name."""
    if not is_free(model.folder / REPORT, _OPENING):
        return None
    page = report_page(model)
    with replacing(model.folder / REPORT) as file:
        file.write(page)
    return model.folder / REPORT


def report_page(model: Model) -> bytes:
    """The report of any model, as one HTML file."""
    examples: list[ViewBlock] = []
    if evaluated := model.stages.get("evaluate"):
        for name in evaluated.summary:
            examples += _extremes(model, model.corpus, name, evaluated.folder / f"{name}.output")
    # A pretrained model knows many words that its corpus lacks, and an imported one has no corpus.
    has_own_words = model.engine != "pretrained" and training_pairs(model)
    unknown, share = _unknown_words(model, model.corpus) if has_own_words else ([], 0.0)
    blocks = describe(model, examples + unknown) + list_settings(model) + next_steps(model, share)
    return as_page(f"Training report: {model.pair}, {model.engine}", blocks)


def remove_report(folder: Path) -> None:
    """Delete the folder's report, if we wrote it."""
    if is_free(folder / REPORT, _OPENING):
        (folder / REPORT).unlink(missing_ok=True)


def _unknown_words(model: Model, prepared: Prepared) -> tuple[list[ViewBlock], float]:
    """The section on held-out words that the training pairs lack, and the share of such words."""
    names = prepared.held_out()
    text = " ".join(line for name in names for line in prepared.sentences(name).source)
    counts = Counter(text.lower().split())
    words = Counter({word: n for word, n in counts.items() if any(map(str.isalpha, word))})
    if not words:
        return [], 0.0
    unseen = set(words)
    for batch in line_batches(prepared.training_paths()[0]):
        unseen.difference_update(" ".join(batch).lower().split())
    unknown = Counter({word: count for word, count in words.items() if word in unseen})
    share = unknown.total() / words.total()
    note = Note(
        f"{unknown.total():,} of the {words.total():,} source words in {', '.join(names)} "
        f"({share:.1%}) are not in the training pairs. The model must copy or guess such a word."
    )
    blocks: list[ViewBlock] = [Heading("Commonest unknown words"), note]
    if unknown:
        listed = ", ".join(f"{word}\xa0({n:,})" for word, n in unknown.most_common(_UNKNOWN_WORDS))
        blocks.append(Table((), [[LanguageText(listed, model.pair.source)]]))
    return blocks, share


def _extremes(model: Model, prepared: Prepared, name: str, output: Path) -> Iterator[ViewBlock]:
    """chrF++ of every sentence would take seconds, so a rough measure makes a shortlist first."""
    source, target = model.pair
    test = prepared.raw(name)
    lines = list(dict.fromkeys(zip(test.source, read_lines(output), test.target, strict=True)))
    lines = [line for line in lines if line[0].strip() and line[2].strip()]
    lines = [line for line in lines if len(line[0].split()) >= _FEWEST_WORDS] or lines
    if len(lines) > 2 * _SHORTLIST:
        lines.sort(key=lambda line: _overlap(*line[1:]))
        del lines[_SHORTLIST:-_SHORTLIST]
    chrf = CHRF(word_order=2)

    def score(line: tuple[str, str, str]) -> float:
        hypothesis, reference = map(composed, line[1:])
        return float(chrf.sentence_score(hypothesis, [reference]).score)

    scored = sorted(((score(line), line) for line in lines), reverse=True)
    count = min(_SENTENCES, (len(scored) + 1) // 2)
    for end, chosen in (("Best", scored[:count]), ("Worst", scored[count:][::-1][:count])):
        if chosen:
            rows: list[list[Cell]] = [
                [number(value, ".1f"), *map(LanguageText, line, (source, target, target))]
                for value, line in chosen
            ]
            yield Heading(f"{end} sentences of {name}")
            yield Note(_ENDS[end])
            yield Table(["chrF++", "Source", "Translation", "Reference"], rows)


def _overlap(hypothesis: str, reference: str) -> float:
    """Dice's coefficient of the two texts' character trigrams."""
    ours, theirs = (set(zip(t, t[1:], t[2:], strict=False)) for t in (hypothesis, reference))
    return 2 * len(ours & theirs) / max(1, len(ours) + len(theirs))
