"""The statistics of the checks in packed form: the arrays of their file, without its zip format."""

from pathlib import Path

import numpy as np

from anubad.checks.lexicon import Tables
from anubad.packing.json_files import POLARITY, read_json
from anubad_smt.packing.checks import ANY, Arrays, indices, reals, require, shaped, text

_ANY_COUNT = 2**31


def pack(path: Path) -> Arrays:
    """The arrays of a file that `Statistics.to_bytes` made."""
    with np.load(path) as arrays:
        return dict(arrays)


def unpack(arrays: Arrays, path: Path) -> None:
    """Check the arrays, and write that file again."""
    read_json(arrays["negators"].tobytes(), POLARITY, path.name)
    checked = {"negators": text(arrays["negators"])}
    for side in (0, 1):
        given = Tables(*(arrays[f"{side}.{name}"] for name in Tables._fields))
        tables = _checked(given, other_stems=len(arrays[f"{1 - side}.is_content"]))
        checked |= {f"{side}.{name}": array for name, array in tables._asdict().items()}
    np.savez(path, allow_pickle=False, **checked)


def _checked(given: Tables, other_stems: int) -> Tables:
    words = text(given.words).tobytes().decode().count("\n") + 1
    stems = len(shaped(given.is_content, "b", ANY))
    translations = indices(given.translations, other_stems, ANY)
    offsets = indices(given.offsets, len(translations) + 1, stems + 1).astype(np.int64)
    require((np.diff(offsets) >= 0).all(), "offsets fall")
    require(len(text(given.ngrams)), "a filter is empty")
    require(shaped(given.characters, "i") >= 0, "a count is below 0")
    return given._replace(
        counts=indices(given.counts, _ANY_COUNT, words),
        stems=indices(given.stems, stems, words),
        sampled=indices(given.sampled, _ANY_COUNT - 2, stems),
        found=indices(given.found, _ANY_COUNT, stems),
        best=reals(given.best, stems, least=0, most=_ANY_COUNT),
        offsets=offsets,
        translations=translations,
    )
