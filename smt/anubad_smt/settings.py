"""The phrase-based engine's settings, as `--set` and `--preset` name them.

Models store these keys, so they stay flat. A default that a component has is taken from it.
"""

from dataclasses import dataclass

from anubad_corpora.core.errors import AnubadError
from anubad_smt.align.aligner import AlignerSettings
from anubad_smt.decode.decoder import SearchSettings
from anubad_smt.lm.estimate import LanguageModelSettings
from anubad_smt.phrases.building import PhraseSettings

CHOSEN_ON_DEV = -1
USUAL_LIMIT, OTHER_LIMITS = SearchSettings.distortion_limit, (12,)  # of distortion, to try on dev
MOST_CLASSES = 1000
LOG_LINEAR, NOISY_CHANNEL = "log-linear", "noisy-channel"


@dataclass(frozen=True)
class DecoderSettings:
    """What it takes to load a trained model, beside its files."""

    weights: str = LOG_LINEAR  # before tuning
    beam: int = 20
    distortion_limit: int = CHOSEN_ON_DEV
    table_limit: int = SearchSettings.table_limit

    def search(self, chosen_limit: int = USUAL_LIMIT) -> SearchSettings:
        """The search settings, given the distortion limit that dev chose."""
        limit = chosen_limit if self.distortion_limit == CHOSEN_ON_DEV else self.distortion_limit
        return SearchSettings(self.beam, limit, self.table_limit)


@dataclass(frozen=True)
class TuningSettings(DecoderSettings):
    """What it takes to tune a model."""

    tuning_rounds: int = 5
    tuning_sentences: int = 2000
    seed: int = 0


@dataclass(frozen=True)
class Settings(TuningSettings):
    """Every setting. docs/phrase-based.md says what each one means."""

    word_forms: bool = True
    suffixes: bool = True
    variants: bool = True
    transliteration: bool = True
    model1_rounds: int = AlignerSettings.model1_rounds
    hmm_rounds: int = AlignerSettings.hmm_rounds
    links: str = AlignerSettings.links
    link_threshold: float = AlignerSettings.threshold
    phrase_length: int = PhraseSettings.longest
    phrase_smoothing: str = PhraseSettings.smoothing
    phrases_kept: int = 30
    share_kept: float = 0.25  # of a large phrase table and of a large language model
    enriched: bool = True  # the table has the count features
    relevance: bool = True
    word_order: bool = True
    word_choice: bool = True
    fidelity: bool = True
    lm: str = LanguageModelSettings.smoothing
    lm_order: int = LanguageModelSettings.order
    word_classes: int = 100
    back_translation: bool = True

    def __post_init__(self) -> None:
        _ = self.aligner, self.phrases, self.language_model, self.search()  # each checks itself
        if self.weights not in (LOG_LINEAR, NOISY_CHANNEL):
            raise AnubadError(
                f"weights must be {LOG_LINEAR} or {NOISY_CHANNEL}, not {self.weights}"
            )
        if self.tuning_rounds < 0 or self.tuning_sentences < 1:
            raise AnubadError("tuning_rounds must be 0 or more, and tuning_sentences 1 or more")
        if not 0 < self.share_kept <= 1:
            raise AnubadError(f"share_kept must be above 0 and at most 1, not {self.share_kept}")
        if not 0 <= self.word_classes <= MOST_CLASSES:
            raise AnubadError(f"word_classes must be 0 to {MOST_CLASSES}, not {self.word_classes}")

    @property
    def aligner(self) -> AlignerSettings:
        """The word aligner's share of the settings."""
        return AlignerSettings(
            self.model1_rounds, self.hmm_rounds, links=self.links, threshold=self.link_threshold
        )

    @property
    def phrases(self) -> PhraseSettings:
        """The phrase table's share."""
        return PhraseSettings(
            self.phrase_length, self.phrase_smoothing, self.phrases_kept, self.share_kept
        )

    @property
    def language_model(self) -> LanguageModelSettings:
        """The language model's share."""
        return LanguageModelSettings(self.lm, self.lm_order)


PRESETS = {
    "default": Settings(),
    # Singh, Borgohain and Gohain (2014).
    "paper": Settings(
        word_forms=False,
        fidelity=False,
        hmm_rounds=5,
        links="grow-diag-final-and",
        phrase_smoothing="none",
        share_kept=1.0,
        enriched=False,
        word_order=False,
        word_choice=False,
        lm="add-one",
        lm_order=2,
        word_classes=0,
        back_translation=False,
        weights=NOISY_CHANNEL,
        tuning_rounds=0,
    ),
}
