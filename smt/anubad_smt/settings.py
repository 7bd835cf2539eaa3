"""The phrase-based engine's settings, as `--set` and `--preset` name them."""

from dataclasses import dataclass

from anubad_corpora.core.errors import AnubadError
from anubad_smt.align.aligner import AlignerSettings
from anubad_smt.decode.decoder import SearchSettings
from anubad_smt.features.standard import FeatureIndex, Weights
from anubad_smt.lm.estimate import LanguageModelSettings
from anubad_smt.phrases.scoring import PhraseSettings

CHOSEN_ON_DEV = -1
LIMITS = (6, 12)  # of distortion: the usual one, and then the others to try on dev
MOST_CLASSES = 1000

# A feature that a model lacks is left out, and one with no weight here gets 0.
_WEIGHTS: dict[str, dict[str, list[float]]] = {
    "log-linear": {
        "unknown_word": [1.0],
        "word_penalty": [-0.55],
        "distortion": [0.05],
        "reordering": [0.17] * 6,
        "language_model": [0.24, 0.08, 0.08, 0.08],
        "translation": [0.15, 0.07, 0.17, 0.08, 0.5, -0.4, 0.0, 0.0, 0.25],
        "guess": [-1.3, 0.4, 0.7, 0.6, 0.5, -0.8],
        "word_choice": [0.3, 0.6, -1.4],
        "word_order": [0.22],
    },
    # p(source | target) * d(jump) * p(target), with d(x) = 0.6 ** abs(x)
    "noisy-channel": {
        "unknown_word": [1.0],
        "distortion": [0.51],
        "language_model": [1.0],
        "translation": [1.0],
    },
}


@dataclass(frozen=True)
class Settings:
    word_forms: bool = True
    suffixes: bool = True
    variants: bool = True
    transliteration: bool = True
    model1_rounds: int = 4
    hmm_rounds: int = 3
    links: str = "posterior"
    link_threshold: float = 0.5
    phrase_length: int = 5
    phrase_smoothing: str = "kneser-ney"
    phrases_kept: int = 30
    enriched: bool = True
    relevance: bool = True
    word_order: bool = True
    word_choice: bool = True
    lm: str = "kneser-ney"
    lm_order: int = 5
    word_classes: int = 100
    back_translation: bool = True
    weights: str = "log-linear"
    tuning_rounds: int = 5
    tuning_sentences: int = 2000
    seed: int = 0
    beam: int = 20
    distortion_limit: int = CHOSEN_ON_DEV
    table_limit: int = 20

    def __post_init__(self) -> None:
        _ = self.aligner, self.phrases, self.language_model, self.search()  # each checks its own
        if self.weights not in _WEIGHTS:
            raise AnubadError(f"weights must be {' or '.join(_WEIGHTS)}, not {self.weights}")
        if self.tuning_rounds < 0 or self.tuning_sentences < 1:
            raise AnubadError("tuning_rounds must be 0 or more, and tuning_sentences 1 or more")
        if not 0 <= self.word_classes <= MOST_CLASSES:
            raise AnubadError(f"word_classes must be 0 to {MOST_CLASSES}, not {self.word_classes}")

    @property
    def aligner(self) -> AlignerSettings:
        rounds = self.model1_rounds, self.hmm_rounds
        return AlignerSettings(*rounds, links=self.links, threshold=self.link_threshold)

    @property
    def phrases(self) -> PhraseSettings:
        return PhraseSettings(self.phrase_length, self.phrase_smoothing, self.phrases_kept)

    @property
    def language_model(self) -> LanguageModelSettings:
        return LanguageModelSettings(self.lm, self.lm_order)

    def search(self, chosen_limit: int = LIMITS[0]) -> SearchSettings:
        limit = chosen_limit if self.distortion_limit == CHOSEN_ON_DEV else self.distortion_limit
        return SearchSettings(self.beam, limit, self.table_limit)

    def initial_weights(self, layout: FeatureIndex) -> Weights:
        sizes = {name: at.stop - at.start for name, at in layout.columns.items()}
        given = _WEIGHTS[self.weights]
        return {name: (given.get(name, []) + [0.0] * size)[:size] for name, size in sizes.items()}


PRESETS = {
    "default": Settings(),
    # Singh, Borgohain and Gohain (2014).
    "paper": Settings(
        word_forms=False,
        hmm_rounds=5,
        links="grow-diag-final-and",
        phrase_smoothing="none",
        enriched=False,
        word_order=False,
        word_choice=False,
        lm="add-one",
        lm_order=2,
        word_classes=0,
        back_translation=False,
        weights="noisy-channel",
        tuning_rounds=0,
    ),
}
