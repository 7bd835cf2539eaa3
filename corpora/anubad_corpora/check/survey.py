"""What the checks need to know of each pair of a set, gathered in one pass."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from anubad_corpora.check.drift import Drift, find_drifts
from anubad_corpora.check.length_model import SURFACE, surface_features
from anubad_corpora.core.bitext import Bitext, encode_bitext
from anubad_corpora.core.files import UnequalFilesError, read_lines
from anubad_corpora.core.ragged import Array, Ragged, concatenate
from anubad_corpora.core.vocabulary import Vocabulary
from anubad_corpora.prepare.batches import MEASURES, PairBatch, read_batches
from anubad_corpora.sets.source_files import SourceFiles
from anubad_corpora.text.languages import Pair
from anubad_corpora.text.processor import TextProcessor
from anubad_corpora.text.scripts import is_wrong_script

_FACTS = np.dtype(
    [
        ("place", "i4"),
        ("line", "i8"),
        ("wrong_script", "?"),
        ("surface", SURFACE, 2),
        ("all", MEASURES),
    ]
)
_DRIFTS_NAMED = 10


class Survey(NamedTuple):
    """A set as the checks see it: word ids, and a record for each pair."""

    places: list[str]  # its files and sheets
    facts: Array  # _FACTS [pair]
    bitext: Bitext
    problems: list[str]  # files that are out of step

    @property
    def measures(self) -> Array:
        """MEASURES [pair], as cleaning takes them."""
        return self.facts["all"]


def survey(parts: Sequence[SourceFiles], pair: Pair, processors: Sequence[TextProcessor]) -> Survey:
    """Read a set, and look for alignment drift in each of its parts."""
    places: dict[str, int] = {}
    words, problems = (Vocabulary(), Vocabulary()), []
    facts, texts = [np.zeros(0, _FACTS)], list[list[Ragged]]()
    for part in parts:
        part_facts, part_texts = [np.zeros(0, _FACTS)], []
        try:
            for batch in read_batches([part], processors):
                part_facts.append(_facts(batch, pair, places))
                part_texts.append(list(map(Vocabulary.add, words, batch.tokens)))
        except UnequalFilesError as error:
            problems += [str(error), *_drifts_in_unequal_files(part, processors)]
            continue
        facts.append(np.concatenate(part_facts))
        texts += part_texts
        source, target = facts[-1]["surface"].T
        drifts = find_drifts(source, target, _joined(part_texts, words))
        problems += _describe(part, drifts, facts[-1]["line"])
    return Survey(list(places), np.concatenate(facts), _joined(texts, words), problems)


def _joined(texts: list[list[Ragged]], words: tuple[Vocabulary, Vocabulary]) -> Bitext:
    source, target = (concatenate([text[side] for text in texts]) for side in (0, 1))
    return Bitext(source, target, *words)


def _facts(batch: PairBatch, pair: Pair, places: dict[str, int]) -> Array:
    facts = np.zeros(len(batch.lines), _FACTS)
    facts["place"], facts["line"] = places.setdefault(batch.place, len(places)), batch.lines
    facts["all"] = batch.measure()
    for side, lines in enumerate(batch.raw):
        facts["surface"][:, side] = surface_features(lines)
        facts["wrong_script"] |= [is_wrong_script(line, pair[side]) for line in lines]
    return facts


def _drifts_in_unequal_files(part: SourceFiles, processors: Sequence[TextProcessor]) -> list[str]:
    source, target = (read_lines(path, part.options.encoding) for path in part.sides)
    bitext = encode_bitext(*map(_encoded, processors, (source, target)))
    drifts = find_drifts(surface_features(source), surface_features(target), bitext)
    return _describe(part, drifts, np.arange(1, len(source) + 1))


def _encoded(processor: TextProcessor, lines: list[str]) -> list[str]:
    return list(map(processor.encode, lines))


def _describe(part: SourceFiles, drifts: list[Drift], lines: Array) -> list[str]:
    sides = " and ".join(map(str, part.sides))
    subject = sides if len(part.sides) == 2 else f"The two sides of {sides}"
    messages = []
    for index, offset in drifts[:_DRIFTS_NAMED]:
        line = lines[index] if index < len(lines) else lines[-1] + 1
        way = f"{abs(offset)} {'later' if offset > 0 else 'earlier'} on the {part.pair.target} side"
        messages.append(
            f"{subject} slip out of step near line {line}: from there, each line's match is {way}"
            if offset
            else f"{subject} are back in step near line {line}"
        )
    if len(drifts) > _DRIFTS_NAMED:
        messages.append(f"{subject} slip {len(drifts) - _DRIFTS_NAMED:,} more times")
    return messages
