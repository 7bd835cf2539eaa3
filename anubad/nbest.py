"""Model scores and n-best lists: `translate --scores` and `translate --nbest`."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from anubad.translator import Line, Translator
from anubad_corpora.errors import AnubadError
from anubad_corpora.ragged import Array, Ragged
from anubad_smt.decode.decoder import Decoded
from anubad_smt.engine import PhraseEngine
from anubad_smt.formats.moses_features import Feature, name_features, print_scores, print_words
from anubad_smt.formats.printing import paste, spell
from anubad_smt.formats.spelling import spellings

Batches = Iterable[Sequence[Line]]


def scored_stream(translator: Translator, batches: Batches) -> Iterator[list[str]]:
    """For each line, the model score of its translation, a tab and the translation."""
    engine = _phrase_engine(translator)

    def read(decoded: Decoded) -> list[str]:
        pairs = zip(decoded.derivations.scores.tolist(), decoded.texts(), strict=True)
        return [f"{score:.4f}\t{text}" for score, text in pairs]

    for batch in batches:
        yield from engine.decode([translator.source.encode(text) for text, _ in batch], read)


def nbest_stream(translator: Translator, size: int, batches: Batches) -> Iterator[list[str]]:
    """For each line, up to `size` of `line number ||| translation ||| features ||| score`."""
    engine = _phrase_engine(translator)
    layout, stage = engine.decoder.layout, translator.model.stages.get("import")
    names = [Feature(*f) for f in stage.summary["features"]] if stage else name_features(layout)

    def read(decoded: Decoded) -> tuple[Array, Ragged, Ragged]:
        values = decoded.features()
        values[np.diff(decoded.derivations.first_step) == 0] = 0  # an empty line is not scored
        scores = print_scores(values, decoded.derivations.scores, names, layout)
        return np.diff(decoded.derivations.first), print_words(decoded), scores

    number = 0
    for batch in batches:
        sentences = [translator.source.encode(text) for text, _ in batch]
        for counts, words, scores in engine.decode(sentences, read, nbest=size):
            lines = np.repeat(np.arange(len(counts)), counts)
            numbers = spell(
                Ragged(lines.astype(np.int32), np.arange(len(lines) + 1)),
                spellings([str(number + line) for line in range(len(counts))]),
            )
            number += len(counts)
            yield [str(paste([numbers, b" ||| ", words, scores, b"\n"]).values[:-1].data, "utf-8")]


def _phrase_engine(translator: Translator) -> PhraseEngine:
    if not isinstance(translator.engine, PhraseEngine):
        raise AnubadError("--scores and --nbest need one phrase-based model")
    return translator.engine
