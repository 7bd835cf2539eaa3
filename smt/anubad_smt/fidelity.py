"""The guarantees that a translation says what its source says, as features of the search.

They are learned from the word-aligned corpus alone, which every trained model holds. So a model
from before they existed can have them too, with no retraining.
"""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.bitext import Bitext
from anubad_corpora.text.polarity import Polarity
from anubad_smt.align.links import Links
from anubad_smt.features.feature import Feature
from anubad_smt.features.polarity import polarity_feature
from anubad_smt.features.punctuation import ZONES, punctuation_feature
from anubad_smt.features.support.feature import support_feature
from anubad_smt.features.support.lexicon import SupportLexicon, learn_support
from anubad_smt.kernels.storage import load_arrays, save_arrays
from anubad_smt.negation.forms import Negation, learn_negation

KIND, FIDELITY_FILE = "fidelity", "fidelity.bin"


class Fidelity(NamedTuple):
    """What the guarantees know of a corpus."""

    lexicon: SupportLexicon
    negation: Negation

    def features(self, vocabulary_size: int) -> list[Feature]:
        """For a decoder with so many target words. Polarity needs negators on both sides."""
        features = [support_feature(self.lexicon), punctuation_feature(vocabulary_size), ZONES]
        if polarity := self.negation.polarity:
            features.append(polarity_feature(polarity.target, vocabulary_size))
        return features


def learn_fidelity(bitext: Bitext, links: Links, polarity: Polarity) -> Fidelity:
    """From an aligned corpus and its negators."""
    return Fidelity(learn_support(bitext, links), learn_negation(bitext, polarity))


def save_fidelity(path: Path, fidelity: Fidelity) -> None:
    """Write one file of arrays."""
    negation = np.frombuffer(json.dumps(fidelity.negation.to_json()).encode(), np.uint8)
    arrays = fidelity.lexicon._asdict() | {"negation": negation}
    save_arrays(path, KIND, arrays, compressed=arrays)


def load_fidelity(path: Path, standalone: bool = False) -> Fidelity:
    """Read a file that `save_fidelity` wrote. A `standalone` one is in no manifest."""
    arrays = load_arrays(path, KIND, standalone)
    negation = Negation.from_json(json.loads(arrays.pop("negation").tobytes()))
    return Fidelity(SupportLexicon(**arrays), negation)
