"""Language identification: naive Bayes over character n-grams (Dunning 1994).

The n-grams have one to three letters, and are counted in the text that each model was trained on.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import regex

from anubad.engines import phrase_engine
from anubad.translator import Translator
from anubad_corpora.core.files import line_batches

Profile = dict[str, float]  # an n-gram -> the log of how much likelier it is than unseen

_ORDER = 3
_SAMPLE_WORDS = 3_000
_READ_CHARACTERS = 500
_UNSEEN = 1e-6  # the same for every language, so that a small sample has no advantage
_WORD = regex.compile(r"[\p{L}\p{M}]+")


def profile_languages(translator: Translator) -> dict[str, Profile]:
    """The n-gram profiles of a model's two languages, by their codes."""
    profiles = {}
    for side, language in zip(("source", "target"), translator.pair, strict=True):
        counts = Counter(_ngrams(_sample(translator, side)))
        unseen = _UNSEEN * counts.total()
        profiles[language] = {ngram: math.log1p(count / unseen) for ngram, count in counts.items()}
    return profiles


def rank_languages(
    texts: Sequence[str], profiles: Mapping[str, Profile]
) -> list[tuple[str, float]]:
    """Languages, likeliest first, each with a confidence out of 100. No evidence gives 0."""
    ngrams = list(_ngrams([" ".join(texts)[:_READ_CHARACTERS]]))
    # Every letter is in several n-grams, which are far from independent evidence.
    scores = {
        language: sum(profile.get(ngram, 0) for ngram in ngrams) / _ORDER**2
        for language, profile in profiles.items()
    }
    if not (best := max(scores.values())):
        return [(language, 0.0) for language in scores]
    odds = Counter({language: math.exp(score - best) for language, score in scores.items()})
    return [(language, round(100 * odd / odds.total(), 1)) for language, odd in odds.most_common()]


def _sample(translator: Translator, side: str) -> list[str]:
    """Words of the training text. An imported model has none, but it has a vocabulary."""
    source_path, target_path = translator.model.corpus.training_paths()
    path = source_path if side == "source" else target_path
    if path.exists():
        words = " ".join(next(line_batches(path), [])).split()
    elif engine := phrase_engine(translator.engine):
        words = getattr(engine.decoder.table, f"{side}_words").words
    else:
        words = []
    return words[:: 1 + len(words) // _SAMPLE_WORDS]


def _ngrams(texts: Iterable[str]) -> Iterator[str]:
    for word in _WORD.findall(" ".join(texts).lower()):
        yield from word
        spaced = f" {word} "
        for length in range(2, _ORDER + 1):
            yield from (spaced[at : at + length] for at in range(len(spaced) - length + 1))
