"""What the checks learn from a model's training text, and where it is kept.

Training writes it in the stage "checks". A model of format 2 has the text but not the stage, so
the same is learned when it is first loaded, and kept in a hidden file for the next time.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from anubad.model.digests import seal, unseal
from anubad.model.manifest import MALFORMED, BuiltStage
from anubad_corpora.core.bitext import encode_bitext
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.files import read_lines, replacing
from anubad_corpora.prepare.prepared import Prepared
from anubad_corpora.text.languages import Pair
from anubad_corpora.text.polarity import Polarity
from anubad_corpora.text.polarity_learning import learn_polarity


def polarity_of(stages: Mapping[str, BuiltStage], pair: Pair) -> Polarity:
    """The negators of the model that these stages make up."""
    prepared = stages["prepare"]
    if "train.source" not in prepared.files:
        return Polarity.seeded(pair)
    return _learned(prepared.folder, pair, prepared.files["train.source"].size)


@lru_cache(4)
def _learned(prepared: Path, pair: Pair, size: int) -> Polarity:
    cache = prepared.parent / f".polarity.{prepared.suffix[1:]}"
    with suppress(OSError, *MALFORMED):
        return Polarity.from_json(unseal(json.loads(cache.read_bytes()))["sides"])
    bitext = encode_bitext(*map(read_lines, Prepared(prepared).training_paths()))
    polarity = learn_polarity(bitext, pair)
    if size > 1 << 18:
        with suppress(OSError, AnubadError), replacing(cache) as file:
            file.write(json.dumps(seal({"sides": polarity.to_json()})).encode())
    return polarity
