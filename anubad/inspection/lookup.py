"""What a model knows of a phrase: its translations, and where it learned them."""

import math
from collections.abc import Iterator
from itertools import chain, islice

from anubad.engines import phrase_engine
from anubad.inspection.blocks import (
    Cell,
    Heading,
    LanguageText,
    Note,
    Table,
    ViewBlock,
    number,
)
from anubad.translator import Translator
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import line_batches
from anubad_corpora.sets.corpus import one_line

_EXAMPLES = 3


def look_up(translator: Translator, phrase: str, limit: int) -> list[ViewBlock]:
    """A phrase's translation, memory matches, table entries, corrections and training sentences.

    `limit` is the most rows in a table.
    """
    if not (tokens := translator.source.encode(phrase)):
        raise AnubadError("there is no phrase to look up")
    translation = LanguageText(translator.translate([phrase])[0], translator.pair.target)
    return [
        Heading("On its own"),
        Table((), [("Translation", translation)]),
        *_matches(translator, phrase, limit),
        *_table(translator, tokens, limit),
        *_corrections(translator, tokens, limit),
        *_examples(translator, tokens),
    ]


def _matches(translator: Translator, phrase: str, limit: int) -> Iterator[ViewBlock]:
    matches = translator.matches(phrase, limit)
    if matches:
        yield Heading("Translation memory")
    for score, source, target, differences, origin in matches:
        rows: list[tuple[str, Cell]] = [
            (f"{math.floor(100 * score + 1e-6)}%", origin),
            ("Source", LanguageText(one_line(source), translator.pair.source)),
            ("Translation", LanguageText(one_line(target), translator.pair.target)),
        ]
        for new, old in differences:
            before, after = source[slice(*old)] or "(nothing)", phrase[slice(*new)] or "(nothing)"
            rows.append(
                ("Differs", LanguageText(one_line(f"{before} → {after}"), translator.pair.source))
            )
        yield Table((), rows)


def _table(translator: Translator, tokens: str, limit: int) -> Iterator[ViewBlock]:
    yield Heading("Phrase table")
    if not (engine := phrase_engine(translator.engine)):
        yield Note("A neural model has none.")
        return
    if not (entries := engine.look_up(tokens)):
        yield Note("No entry has the whole phrase; anubad explain shows how it is put together.")
        return
    names = engine.probability_names
    entries.sort(key=lambda entry: (-entry.seen, -math.prod(entry.probabilities)))
    rows: list[list[Cell]] = [
        [
            number(entry.seen, ",.0f"),
            *(number(probability, ".3g") for probability in entry.probabilities),
            LanguageText(entry.target or "(nothing)", translator.pair.target),
        ]
        for entry in entries[:limit]
    ]
    yield Table(["Seen", *names, "Translation"], rows)
    if len(entries) > limit:
        yield Note(f"--limit {len(entries)} shows them all.")


def _corrections(translator: Translator, tokens: str, limit: int) -> Iterator[ViewBlock]:
    pairs = reversed(translator.corrections())
    found = (pair for pair in pairs if _holds(translator.source.encode(pair[0]), tokens))
    if rows := [list(map(LanguageText, pair, translator.pair)) for pair in islice(found, limit)]:
        yield Heading("Corrections")
        yield Table((), rows)


def _examples(translator: Translator, tokens: str) -> Iterator[ViewBlock]:
    paths = translator.model.corpus.training_paths()
    if not all(path.exists() for path in paths):  # an imported model has no text
        return
    pairs = zip(*(chain.from_iterable(line_batches(path)) for path in paths), strict=True)
    found = [pair for pair in pairs if _holds(pair[0], tokens)]
    yield Heading("Training text")
    count = f"Pairs that have the phrase: {len(found):,}."
    yield Note(f"{count} The shortest:" if found else count)
    for source, target in sorted(set(found), key=lambda pair: (len(pair[0]), pair))[:_EXAMPLES]:
        sides = translator.source.decode([source]), translator.target.decode([target])
        yield Table((), [[side] for side in map(LanguageText, sides, translator.pair)])


def _holds(sentence: str, tokens: str) -> bool:
    return f" {tokens.lower()} " in f" {sentence.lower()} "
