"""The phrase-based engine's settings, as `--set` and `--preset` name them."""

from dataclasses import dataclass

from anubad_corpora.errors import AnubadError
from anubad_smt.align.aligner import AlignerSettings
from anubad_smt.decode.decoder import SearchSettings
from anubad_smt.lm.estimate import LanguageModelSettings
from anubad_smt.phrases.scoring import PhraseSettings

INITIAL_WEIGHTS: dict[str, dict[str, list[float]]] = {
    "log-linear": {
        "unknown_word": [1.0],
        "word_penalty": [-1.0],
        "phrase_penalty": [0.2],
        "distortion": [0.2],
        "reordering": [0.3],
        "language_model": [0.5],
        "translation": [0.2, 0.2, 0.2, 0.2],
    },
    # p(source | target) * d(jump) * p(target), with d(x) = 0.6 ** abs(x)
    "noisy-channel": {
        "unknown_word": [1.0],
        "distortion": [0.51],
        "language_model": [1.0],
        "translation": [1.0, 0.0, 0.0, 0.0],
    },
}


@dataclass(frozen=True)
class Settings:
    model1_rounds: int = 4
    hmm_rounds: int = 5
    links: str = "posterior"
    link_threshold: float = 0.4
    phrase_length: int = 5
    phrase_smoothing: str = "kneser-ney"
    phrases_kept: int = 30
    lm: str = "kneser-ney"
    lm_order: int = 5
    weights: str = "log-linear"
    tuning_rounds: int = 6
    tuning_sentences: int = 2000
    seed: int = 0
    beam: int = 50
    distortion_limit: int = 6
    table_limit: int = 20

    def __post_init__(self) -> None:
        _ = self.aligner, self.phrases, self.language_model, self.search  # each checks its own
        if self.weights not in INITIAL_WEIGHTS:
            raise AnubadError(f"weights must be {' or '.join(INITIAL_WEIGHTS)}, not {self.weights}")
        if self.tuning_rounds < 0 or self.tuning_sentences < 1:
            raise AnubadError("tuning_rounds must be 0 or more, and tuning_sentences 1 or more")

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

    @property
    def search(self) -> SearchSettings:
        return SearchSettings(self.beam, self.distortion_limit, self.table_limit)


PRESETS = {
    "default": Settings(),
    # Singh, Borgohain and Gohain (2014).
    "paper": Settings(
        links="grow-diag-final-and",
        phrase_smoothing="none",
        lm="add-one",
        lm_order=2,
        weights="noisy-channel",
        tuning_rounds=0,
    ),
}
