"""The small files in packed form: the aligner, the support lexicon, word forms and word maps."""

from pathlib import Path

import numpy as np

from anubad_corpora.core.ragged import Array
from anubad_corpora.core.vocabulary import MARKERS
from anubad_smt import fidelity
from anubad_smt.align import aligner
from anubad_smt.align.hmm import BUCKETS
from anubad_smt.kernels.storage import load_arrays, save_arrays
from anubad_smt.lm.ensemble import WORD_MAP
from anubad_smt.morphology import segmentation
from anubad_smt.packing.checks import (
    ANY,
    Arrays,
    indices,
    reals,
    require,
    run_offsets,
    text,
    vocabulary,
)
from anubad_smt.packing.gaps import from_gaps, to_gaps

_SIDES = ("source", "target")
_ANY_INDEX = 2**31
_MOST_STEM_TABLES = 8
_TOP_HALF = np.uint32(0xFFFF0000)  # of a float32: its whole range, with 8 bits of precision


def pack_aligner(path: Path) -> Arrays:
    """The packed form of an aligner."""
    arrays = load_arrays(path, aligner.KIND)
    for n in arrays["stem_lengths"].tolist():
        keys, stems = arrays.pop(f"keys.{n}"), vocabulary(arrays[f"source_stems.{n}"])
        arrays[f"sizes.{n}"], arrays[f"gaps.{n}"] = to_gaps(
            keys >> 32, keys & 0xFFFFFFFF, stems.size
        )
        arrays[f"association.{n}"] = _rounded(arrays[f"association.{n}"])
    return arrays | {name: _rounded(arrays[name]) for name in ("source_null", "target_null")}


def unpack_aligner(arrays: Arrays, path: Path) -> None:
    """Check a packed aligner and save it."""
    lengths = indices(arrays["stem_lengths"], _ANY_INDEX, ANY).astype(np.int64)
    require(1 <= len(lengths) <= _MOST_STEM_TABLES, "an aligner has too many tables, or none")
    jumps = reals(arrays["jumps"], ANY, BUCKETS, least=float(np.finfo(np.float32).tiny))
    require(len(jumps) in (0, 2), "an aligner needs the jumps of both directions")
    checked = {"stem_lengths": lengths, "jumps": jumps}
    for side in _SIDES:
        size = vocabulary(arrays[f"{side}_words"]).size
        checked[f"{side}_words"] = arrays[f"{side}_words"]
        for name in (f"{side}_trust", f"{side}_null"):
            checked[name] = reals(arrays[name], size, least=0)
    for n in lengths.tolist():
        stems = {name: arrays[name] for name in (f"{side}_stems.{n}" for side in _SIDES)}
        sources, targets = (vocabulary(words).size for words in stems.values())
        parents, children = from_gaps(arrays[f"sizes.{n}"], arrays[f"gaps.{n}"], sources, targets)
        checked |= stems | {
            f"keys.{n}": parents.astype(np.int64) << 32 | children,
            f"association.{n}": reals(arrays[f"association.{n}"], len(parents), least=0),
        }
    save_arrays(path, aligner.KIND, checked)


def pack_fidelity(path: Path) -> Arrays:
    """The packed form of the support lexicon and the forms of negation."""
    arrays = load_arrays(path, fidelity.KIND)
    sizes = np.diff(arrays.pop("offsets"))
    return arrays | {"sizes": sizes, "support": _rounded(arrays["support"])}


def unpack_fidelity(arrays: Arrays, path: Path) -> None:
    """Check a packed support lexicon and save it."""
    partners = indices(arrays["partners"], _ANY_INDEX, ANY)
    offsets = run_offsets(arrays["sizes"], ANY, len(partners))
    source_stems = indices(arrays["source_stems"], len(offsets) - 1, ANY)
    target_stems = indices(arrays["target_stems"], _ANY_INDEX, ANY)
    sources, targets = len(source_stems), len(target_stems)
    sizes = {"source_content": sources, "target_content": targets, "support": len(partners)}
    checked = {
        name: reals(arrays[name], size, least=0, most=1)
        for name, size in (sizes | {"scepticism": 1}).items()
    } | {
        "source_stems": source_stems,
        "target_stems": target_stems,
        "offsets": offsets,
        "partners": partners,
        "best_targets": indices(arrays["best_targets"], targets, sources),
        "negation": text(arrays["negation"]),
    }
    save_arrays(path, fidelity.KIND, checked)


def pack_forms(path: Path) -> Arrays:
    """The packed form of a segmenter."""
    return load_arrays(path, segmentation.KIND)


def unpack_forms(arrays: Arrays, path: Path) -> None:
    """Check a packed segmenter and save it."""
    words, suffixes = (vocabulary(arrays[name]).size for name in ("words", "suffixes"))
    checked = {
        "words": arrays["words"],
        "counts": indices(arrays["counts"], _ANY_INDEX, words).astype(np.int64),
        "suffixes": arrays["suffixes"],
        "stems": indices(arrays["stems"], _ANY_INDEX, suffixes - len(MARKERS)).astype(np.int64),
    }
    save_arrays(path, segmentation.KIND, checked)


def pack_word_map(path: Path) -> Arrays:
    """The packed form of a language model's ids for the target words."""
    return load_arrays(path, WORD_MAP)


def unpack_word_map(arrays: Arrays, path: Path) -> None:
    """Save a packed word map. agreement.py compares it with its language model."""
    save_arrays(path, WORD_MAP, {"ids": indices(arrays["ids"], _ANY_INDEX, ANY)})


def _rounded(values: Array) -> Array:
    """To the nearest bfloat16, but still as float32: the zero bytes compress to nothing."""
    rounded: Array = (values.view(np.uint32) + np.uint32(0x8000) & _TOP_HALF).view(np.float32)
    return rounded
