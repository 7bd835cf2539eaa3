"""What a packed model holds: for each file of each stage, whether it travels and in what form.

List a new stage's files here. The reader takes a file's form from these tables and never from the
archive, so nothing reaches a loader without passing its check.
"""

import re
from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from anubad.packing import checks_file, json_files
from anubad.packing.foreign import check_subwords
from anubad_corpora.core.ragged import Array
from anubad_smt.packing.checks import Arrays, text

_SHARE_KEPT = 0.3  # of the phrase pairs and n-grams that training found, if they are many

# Patterns of STAGE/FILE.
TRAINING_ONLY = (
    *("back-translate/*", "drafts/*", "predictions/*", "memory/*", "*/adapters.safetensors"),
    *("words/bitext.bin", "align/links.bin", "subwords/corpus.safetensors"),
    *("guides/*", "references/*"),
)
# Read by libraries that trust what they read, in formats that we cannot check.
UNCHECKED = ("rescore/kenlm.bin", "converted/*")
TEXT_PROCESSORS = ("prepare/text.source.json", "prepare/text.target.json")
CORPUS = ("prepare/*", "evaluate/*")  # but for the text processors
_TENSORS = ("*/network.safetensors", "shortlist/shortlist.safetensors")  # torch checks indices
_JSON: dict[str, object] = {
    **dict.fromkeys(TEXT_PROCESSORS, json_files.TEXT_PROCESSOR),
    "confidence/confidence.json": json_files.CALIBRATION,
    "concordance/concordance.json": json_files.CONCORDANCE,
    "guesses/guesses.json": json_files.GUESSES,
}

# One part of a path, which no system reads as a parent, a drive, a device or a hidden file.
_NAME = re.compile(r"(?!(?i:con|prn|aux|nul|com\d|lpt\d)(\.|$))\w[\w .,+()@=-]{0,150}(?<![. ])")


class Codec(NamedTuple):
    """How one kind of file travels."""

    pack: Callable[[Path], Arrays]
    unpack: Callable[[Arrays, Path], None]  # raises ValueError for what a loader must not read


def matches(stage: str, name: str, patterns: tuple[str, ...]) -> bool:
    """Whether a stage's file is among these."""
    return any(fnmatchcase(f"{stage}/{name}", pattern) for pattern in patterns)


def is_plain_name(name: str) -> bool:
    """Whether a stage or a file may be called this."""
    return bool(_NAME.fullmatch(name))


def codec_for(stage: str, name: str, share_kept: float = 1) -> Codec | None:
    """None for a file that no packed model has. Packing needs the model's `share_kept`."""
    if not (is_plain_name(stage) and is_plain_name(name)):
        return None
    if shape := _JSON.get(f"{stage}/{name}"):
        return Codec(_read_bytes, partial(_write_json, shape))
    if matches(stage, name, (*_TENSORS, *CORPUS, *UNCHECKED)):
        return Codec(_read_bytes, _write_bytes)
    if (stage, name) == ("subwords", "subwords.model"):
        return Codec(_read_bytes, _write_subwords)
    if (stage, name) == ("checks", "checks.npz"):
        return Codec(checks_file.pack, checks_file.unpack)
    codecs = _phrase_based(min(1, _SHARE_KEPT / share_kept))
    return next((codec for key, codec in codecs.items() if matches(stage, name, (key,))), None)


def _phrase_based(share: float) -> Mapping[str, Codec]:
    """`share` is of a stored table. An imported one is never pruned: it may have no counts."""
    # Imported here, so that a neural model never waits for numba.
    from anubad_smt.packing import language_model as lm
    from anubad_smt.packing import lexicons, networks, table

    whole_table = Codec(table.pack_table, table.unpack_table)
    whole_lm = Codec(lm.pack_language_model, lm.unpack_language_model)
    word_map = Codec(lexicons.pack_word_map, lexicons.unpack_word_map)

    def unpack_fidelity(arrays: Arrays, path: Path) -> None:
        json_files.read_json(arrays["negation"].tobytes(), json_files.NEGATION, path.name)
        lexicons.unpack_fidelity(arrays, path)

    return {
        "words/forms.bin": Codec(lexicons.pack_forms, lexicons.unpack_forms),
        "align/aligner.bin": Codec(lexicons.pack_aligner, lexicons.unpack_aligner),
        "phrases/phrases.bin": whole_table._replace(pack=partial(table.pack_table, share=share)),
        "order/order.bin": Codec(networks.pack_order, networks.unpack_order),
        "choice/choice.bin": Codec(networks.pack_choice, networks.unpack_choice),
        "guesses/letters.bin": whole_table,
        "guesses/lm0.bin": whole_lm,
        "fidelity/fidelity.bin": Codec(lexicons.pack_fidelity, unpack_fidelity),
        "lm/lm[0-9].bin": whole_lm._replace(pack=partial(lm.pack_language_model, share=share)),
        "lm/lm[0-9].map": word_map,
        "import/phrases.bin": whole_table,
        "import/shortlist.bin": whole_table,
        "import/lm[0-9].bin": whole_lm,
        "import/lm[0-9].map": word_map,
    }


def _read_bytes(path: Path) -> Mapping[str, Array]:
    return {"bytes": np.fromfile(path, np.uint8)}


def _write_bytes(arrays: Arrays, path: Path) -> None:
    path.write_bytes(text(arrays["bytes"]).data)


def _write_json(shape: object, arrays: Arrays, path: Path) -> None:
    json_files.read_json(text(arrays["bytes"]).tobytes(), shape, path.name)
    _write_bytes(arrays, path)


def _write_subwords(arrays: Arrays, path: Path) -> None:
    check_subwords(text(arrays["bytes"]).tobytes())
    _write_bytes(arrays, path)
