"""The report that training leaves in the model folder."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from sacrebleu.metrics import CHRF

from anubad.inspection.blocks import Cell, Heading, LanguageText, Note, Table, ViewBlock, number
from anubad.inspection.info import describe, list_settings
from anubad.inspection.page import as_page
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


def write_report(model: Model) -> Path | None:
    """Return the report's path, or None if a file of the user's has its name."""
    if not is_free(model.folder / REPORT, _OPENING):
        return None
    prepared = model.corpus
    blocks = [*describe(model), *_unknown_words(model, prepared)]
    if evaluated := model.stages.get("evaluate"):
        for name in evaluated.summary:
            blocks += _extremes(model, prepared, name, evaluated.folder / f"{name}.output")
    page = as_page(f"Training report: {model.pair}, {model.engine}", blocks + list_settings(model))
    with replacing(model.folder / REPORT) as file:
        file.write(page)
    return model.folder / REPORT


def remove_report(folder: Path) -> None:
    """Delete the folder's report, if we wrote it."""
    if is_free(folder / REPORT, _OPENING):
        (folder / REPORT).unlink(missing_ok=True)


def _unknown_words(model: Model, prepared: Prepared) -> Iterator[ViewBlock]:
    names = prepared.held_out()
    text = " ".join(line for name in names for line in prepared.sentences(name).source)
    counts = Counter(text.lower().split())
    words = Counter({word: n for word, n in counts.items() if any(map(str.isalpha, word))})
    if not words:
        return
    unseen = set(words)
    for batch in line_batches(prepared.training_paths()[0]):
        unseen.difference_update(" ".join(batch).lower().split())
    unknown = Counter({word: count for word, count in words.items() if word in unseen})
    yield Heading("Commonest unknown words")
    yield Note(
        f"{unknown.total():,} of the {words.total():,} source words in {', '.join(names)} "
        f"({unknown.total() / words.total():.1%}) are not in the training pairs."
    )
    if unknown:
        listed = ", ".join(f"{word}\xa0({n:,})" for word, n in unknown.most_common(_UNKNOWN_WORDS))
        yield Table((), [[LanguageText(listed, model.pair.source)]])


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
            yield Table(["chrF++", "Source", "Translation", "Reference"], rows)


def _overlap(hypothesis: str, reference: str) -> float:
    """Dice's coefficient of the two texts' character trigrams."""
    ours, theirs = (set(zip(t, t[1:], t[2:], strict=False)) for t in (hypothesis, reference))
    return 2 * len(ours & theirs) / max(1, len(ours) + len(theirs))
