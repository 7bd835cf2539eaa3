"""Why a text was translated as it was.

The table of phrases follows Singh, Borgohain and Gohain (2014), Table 1 and equation 12: words
count from 1, and a phrase's distortion is `start - previous end - 1`.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from anubad.engines import phrase_engine
from anubad.inspection import terms
from anubad.inspection.alignment import alignment_grid
from anubad.inspection.blocks import (
    Cell,
    Heading,
    Key,
    LanguageText,
    Note,
    Number,
    Table,
    ViewBlock,
    number,
)
from anubad.inspection.terms import key_to
from anubad.tracing import Sentence, Trace
from anubad.translator import Translator
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.text.languages import Pair

if TYPE_CHECKING:
    from anubad_corpora.core.derivation import Derivation, Phrase
    from anubad_smt.decode.decoder import Decoder

_RUNNERS_UP = 4
_SHOWN_SCORES = ("p(s|t)", "p(t|s)")  # of the phrase table
_RECALLED = {"correction": "a saved correction", "memory": "the same sentence in the corpus"}
_COUNTED = ("table", "learned")  # only these origins have probabilities of their own


def explain(translator: Translator, text: str) -> list[ViewBlock]:
    """Translate a text, and show each sentence's phrases, features and runners-up."""
    traces = translator.trace(text.split("\n"), alternatives=_RUNNERS_UP)
    if not any(trace.sentences for trace in traces):
        raise AnubadError("there is no text to explain")
    engine = phrase_engine(translator.engine)
    blocks: list[ViewBlock] = []
    for trace in traces:
        for sentence in trace.sentences:
            blocks += _sentence(trace, sentence, translator)
            blocks += alignment_grid(trace, sentence, translator.pair)
            if engine and sentence.derivations:
                blocks += _phrases(sentence.derivations[0], engine.decoder, translator.pair)
                blocks += _features(sentence.derivations[0], engine.decoder)
                blocks += _runners_up(sentence.derivations, translator)
        if trace.alternatives and not any(sentence.derivations for sentence in trace.sentences):
            others = [[LanguageText(other, translator.pair.target)] for other in trace.alternatives]
            blocks += [Heading("Runners-up"), Table((), others)]
    return list(_without_repeated_keys(blocks))


def _without_repeated_keys(blocks: Iterable[ViewBlock]) -> Iterator[ViewBlock]:
    """A term is explained under the first sentence that has it."""
    told: set[tuple[str, str]] = set()
    for block in blocks:
        if not isinstance(block, Key):
            yield block
        elif new := [entry for entry in block.meanings.items() if entry not in told]:
            told.update(new)
            yield Key(dict(new))


def _sentence(trace: Trace, sentence: Sentence, translator: Translator) -> Iterator[ViewBlock]:
    pair, (start, stop) = translator.pair, sentence.target
    pieces = [piece for piece in trace.pieces if start <= piece.target[0] < stop]
    recalled = [p.origin for p in pieces if p.origin in _RECALLED and p.target == sentence.target]
    facts: list[tuple[str, Cell]] = [
        ("Source", LanguageText(trace.source[slice(*sentence.source)], pair.source)),
        ("Translation", LanguageText(trace.text[slice(*sentence.target)], pair.target)),
    ]
    if recalled:
        facts.append(("Reason", f"{_RECALLED[recalled[0]]}; the model was not asked"))
    elif sentence.derivations:
        derivation = sentence.derivations[0]
        if any(piece.origin == "network" for piece in pieces):
            draft = LanguageText(translator.target.decode([derivation.text]), pair.target)
            facts += [("Reason", "the network's rewrite was preferred"), ("Draft", draft)]
        words = "  ".join(f"{at}:{word}" for at, word in enumerate(derivation.source, 1))
        facts.append(("Decoder's input", LanguageText(words, pair.source)))
        facts.append(("Model score", number(derivation.score, ".3f")))
    else:
        context = LanguageText(sentence.context, pair.target) if sentence.context else "none"
        facts += [("Reason", "the neural network's beam search"), ("Context", context)]
    facts.append(("Confidence", number(sentence.confidence, ".2f")))
    facts += [(f"Check: {mark.kind}", mark.reason) for mark in sentence.marks]
    facts += [
        (f"Match, {match.score:.0%}", LanguageText(" ".join(match.source.split()), pair.source))
        for match in sentence.matches
    ]
    yield Heading("Sentence")
    yield Table((), facts)
    yield key_to((name for name, _ in facts), terms.SENTENCE)


def _phrases(derivation: "Derivation", decoder: "Decoder", pair: Pair) -> Iterator[ViewBlock]:
    features = decoder.feature_index.features
    table_columns = enumerate(features["translation"].columns)
    shown = {column.name: at for at, column in table_columns if column.name in _SHOWN_SCORES}
    rows: list[list[Cell]] = []
    for at, phrase in enumerate(derivation.phrases, 1):
        (start, stop), scores = phrase.span, phrase.features["translation"]
        given = [
            _probability(scores[column]) if phrase.origin in _COUNTED else ""
            for column in shown.values()
        ]
        rows.append(
            [
                number(at),
                _positions(start, stop),
                _movement(start, phrase.jump),
                number(phrase.jump, "+d" if phrase.jump else "d"),
                *given,
                *map(_probability, phrase.features["language_model"]),
                number(phrase.score, ".3f"),
                phrase.origin,
                LanguageText(
                    f"{_source(derivation, phrase)} → {_target(phrase.target)}", pair.target
                ),
            ]
        )
    models = [f"p(LM) {column.name}".rstrip() for column in features["language_model"].columns]
    columns = ["#", "Translates", "Movement", "Distortion", *shown, *models]
    score = sum(phrase.score for phrase in derivation.phrases)
    if rescoring := _rescoring(derivation):
        rows.append([*[""] * len(columns), number(rescoring, ".3f"), "rescoring", ""])
    total = ["Sum", *[""] * (len(columns) - 1), number(score + rescoring, ".3f"), "", ""]
    yield Heading("Phrases, in the order of the translation")
    yield Table([*columns, "Score", "Origin", "Phrase"], [*rows, total])
    yield Key(terms.PHRASES)


def _features(derivation: "Derivation", decoder: "Decoder") -> Iterator[ViewBlock]:
    rows: list[Sequence[Cell]] = []
    total = 0.0
    for name, feature in decoder.feature_index.features.items():
        weights = decoder.weights_of(name).tolist()
        for at, (column, weight) in enumerate(zip(feature.columns, weights, strict=True)):
            value = sum(phrase.features[name][at] for phrase in derivation.phrases)
            total += value * weight
            if value and weight:
                label = f"{feature.label}, {column.name}" if column.name else feature.label
                figures = (number(figure, ".3f") for figure in (value, weight, value * weight))
                rows.append([label, *figures, column.description])
    if rescoring := _rescoring(derivation):
        meaning = "a second model's score for the whole sentence"
        rows.append(["rescoring", "", "", number(rescoring, ".3f"), meaning])
    rows.append(["Sum", "", "", number(total + rescoring, ".3f"), ""])
    yield Heading("Features")
    yield Table(["Feature", "Value", "Weight", "Score", "Meaning"], rows)
    yield Key(terms.FEATURES)


def _runners_up(derivations: Sequence["Derivation"], translator: Translator) -> Iterator[ViewBlock]:
    (source, target), best = translator.pair, derivations[0]
    phrases: list[list[Cell]] = [
        [
            number(at),
            LanguageText(_source(best, phrase), source),
            LanguageText(
                ", ".join(f"{_target(t)} ({s:.1f})" for t, s in others[:_RUNNERS_UP]), target
            ),
        ]
        for at, phrase in enumerate(best.phrases, 1)
        if (others := phrase.alternatives)
    ]
    sentences: list[list[Cell]] = [
        [number(other.score, ".3f"), LanguageText(translator.target.decode([other.text]), target)]
        for other in derivations[1:]
    ]
    yield Heading("Runners-up")
    if phrases:
        yield Table(["#", "Source", "Other translations"], phrases)
    yield Table(["Score", "Sentence"], sentences) if sentences else Note("No other sentence.")
    yield Key(terms.RUNNERS_UP)


def _rescoring(derivation: "Derivation") -> float:
    """What a second model, which sees only whole sentences, added to the decoder's score."""
    decoded = sum(phrase.score for phrase in derivation.phrases)
    is_rounding = math.isclose(derivation.score, decoded, rel_tol=1e-4, abs_tol=1e-3)
    return 0.0 if is_rounding else derivation.score - decoded


def _source(derivation: "Derivation", phrase: "Phrase") -> str:
    return " ".join(derivation.source[slice(*phrase.span)])


def _target(tokens: str) -> str:
    return tokens or "(nothing)"


def _probability(log: float) -> Number:
    return number(math.exp(log), ".3g")


def _positions(start: int, stop: int) -> str:
    return str(stop) if stop == start + 1 else f"{start + 1}-{stop}"


def _movement(start: int, jump: int) -> str:
    if jump > 0:
        return f"skip over {_positions(start - jump, start)}"
    if jump < 0:
        return f"move back over {_positions(start, start - jump)}"
    return "go on" if start else "start at beginning"
