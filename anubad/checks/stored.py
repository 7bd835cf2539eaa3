"""What the checks learn from a model's training text, and where it is kept.

Training writes it in the stage "checks". A model of format 2 has the text but not the stage, so
the same is learned when it is first loaded, and kept in a hidden file for the next time.
"""

import io
import json
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self
from zipfile import BadZipFile

import numpy as np

from anubad.checks.lexicon import Tables
from anubad.model.manifest import MALFORMED, BuiltStage
from anubad_corpora.core.bitext import Bitext
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import byte_blocks, line_batches, replacing
from anubad_corpora.core.ragged import Array, Ragged, concatenate
from anubad_corpora.core.vocabulary import Vocabulary
from anubad_corpora.prepare.prepared import Prepared
from anubad_corpora.text.languages import Pair
from anubad_corpora.text.polarity import Polarity

STAGE, FILE = "checks", "checks.npz"

_SAMPLED_BYTES = 32 << 20  # of the two sides together
_CACHED_BYTES = 1 << 18  # a smaller text is learned in a few hundredths of a second


class Statistics(NamedTuple):
    """A language pair's negators and its lexicon."""

    polarity: Polarity
    tables: Sequence[Tables]  # the source's and the target's

    def to_bytes(self) -> bytes:
        """An .npz file of plain arrays."""
        arrays = {
            f"{side}.{name}": array
            for side, tables in enumerate(self.tables)
            for name, array in tables._asdict().items()
        }
        negators = np.frombuffer(json.dumps(self.polarity.to_json()).encode(), np.uint8)
        file = io.BytesIO()
        np.savez(file, allow_pickle=False, negators=negators, **arrays)
        return file.getvalue()

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read a file of `to_bytes`."""
        with path.open("rb") as file, np.load(file) as arrays:
            tables = [Tables(*(arrays[f"{side}.{n}"] for n in Tables._fields)) for side in (0, 1)]
            return cls(Polarity.from_json(json.loads(arrays["negators"].tobytes())), tables)


def learn_statistics(
    files: Sequence[Path], pair: Pair, extra: Sequence[tuple[str, str]] = (), threads: int = 1
) -> Statistics:
    """Learn from a tokenised source file and target file, if any, and from some more pairs.

    Every word is counted, but all else is learned from an even sample of a large corpus.
    """
    from anubad.checks.lexicon_learning import learn_lexicon  # translating seldom needs these
    from anubad_corpora.text.polarity_learning import learn_polarity

    stride = 1 + sum(len(block) for path in files for block in byte_blocks(path)) // _SAMPLED_BYTES
    texts, vocabularies, counts = zip(
        *(_read(files[side : side + 1], stride, [one[side] for one in extra]) for side in (0, 1)),
        strict=True,
    )
    bitext = Bitext(*texts, *vocabularies)
    with ThreadPoolExecutor(threads) as pool:  # both spend their time in numpy, without the GIL
        tables = pool.submit(learn_lexicon, bitext, list(counts), pair)
        polarity = pool.submit(learn_polarity, bitext, pair)
    return Statistics(polarity.result(), tables.result())


def statistics_of(stages: Mapping[str, BuiltStage], pair: Pair) -> Statistics:
    """Those of the model that these stages make up. With no training text, only seeds."""
    if STAGE in stages:
        return Statistics.load(stages[STAGE].folder / FILE)
    prepared = stages["prepare"]
    corpus = Prepared(prepared.folder, prepared.files)
    if not corpus.has("train"):
        return learn_statistics((), pair)
    return _learn_once(prepared.folder, pair, corpus.training_paths()[0].stat().st_size)


def polarity_of(stages: Mapping[str, BuiltStage], pair: Pair) -> Polarity:
    """The negators of the model that these stages make up."""
    return statistics_of(stages, pair).polarity


@lru_cache(4)  # a stage's folder is named by a fingerprint, and never changes
def _learn_once(prepared: Path, pair: Pair, size: int) -> Statistics:
    cache = prepared / f".{FILE}"
    with suppress(OSError, EOFError, BadZipFile, *MALFORMED):  # an archive has its own checksums
        return Statistics.load(cache)
    statistics = learn_statistics(Prepared(prepared).training_paths(), pair)
    if size >= _CACHED_BYTES:
        with suppress(OSError, AnubadError), replacing(cache) as file:  # it may be read-only
            file.write(statistics.to_bytes())
    return statistics


def _read(files: Sequence[Path], stride: int, extra: list[str]) -> tuple[Ragged, Vocabulary, Array]:
    """Every `stride`th line as ids, the vocabulary of all lines, and each word's count."""
    words, parts, counts, read = Vocabulary(), [], np.zeros(0, np.int64), 0
    for lines in chain(*map(line_batches, files), [extra]):
        text = words.add(lines)
        counts = np.pad(counts, (0, words.size - len(counts)))
        counts += np.bincount(text.values, minlength=words.size)
        parts.append(text.take(np.arange(-read % stride, text.rows, stride)))
        read += text.rows
    return concatenate(parts), words, counts
