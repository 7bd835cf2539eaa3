"""The checks of a finished translation. They read its tokens and the source's, and no links."""

from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from anubad.checks import confidence
from anubad.checks.confidence import Calibration, Evidence
from anubad.checks.lexicon import CAPITALISED, UNSEEN, WORD, Side, Tokens
from anubad.checks.stored import statistics_of
from anubad.model.manifest import Model
from anubad_corpora.core.ragged import Array
from anubad_corpora.text import languages
from anubad_corpora.text.normalise import GLUE
from anubad_corpora.text.polarity import Sign, fold

_RELIABLE = 0.75  # the least share of a stem's training pairs that held a translation of it
_FEWEST_TRANSLATIONS = 0.5  # of its links, that go to its commonest translation
_RARE = 2  # sentence pairs
_SHORTEST_MEASURED = 30  # characters; the length of less says nothing
_TOO_SHORT, _TOO_LONG = 0.45, 2.5  # of the usual length
# chrF++ hardly sees these faults, so each lowers the confidence by this factor.
_GRAVE, _GRAVE_FACTOR = ("negation", "length", "repaired"), 0.5

_Doubted = Callable[[Tokens, Array], Iterator[tuple[int, int, str]]]  # see `_doubted`


class Finding(NamedTuple):
    """A mark, with the positions of tokens in place of spans."""

    kind: str
    reason: str
    source: Sequence[int] = ()
    target: Sequence[int] = ()


class Translated(NamedTuple):
    """A tokenised sentence and its translation."""

    source: str
    output: str
    fixed: Container[str] = ()  # folded words of either side that the user chose; never doubted
    repairs: Sequence[str] = ()  # what had to be done to the engine's output


class Verdict(NamedTuple):
    """What the checks make of a sentence."""

    confidence: float = 1.0
    findings: Sequence[Finding] = ()


class Checker:
    """One model's checks. If it `is_pretrained`, it knows more words than its corpus has."""

    def __init__(self, model: Model, is_pretrained: bool = False) -> None:
        self.polarity, self._tables = statistics_of(model.stages, model.pair)
        source_size, target_size = (int(tables.characters) for tables in self._tables)
        self._pair, has_text = model.pair, bool(source_size and target_size)
        self._knows_vocabulary = has_text and not is_pretrained
        scripts = [set(languages.scripts(language)) for language in model.pair]
        self._changes_script = all(scripts) and scripts[0].isdisjoint(scripts[1])
        is_unspaced = any(languages.base(language) in languages.UNSPACED for language in model.pair)
        self._length_ratio = target_size / source_size if has_text else None if is_unspaced else 1.0
        self.calibration = Calibration.default(has_text)
        if stage := model.stages.get(confidence.STAGE):
            self.calibration = Calibration.load(stage.folder / confidence.FILE)

    def evidence(self, sentences: Sequence[Translated]) -> list[Evidence]:
        """The sources and the translations of at least one sentence, as the lexicon sees them."""
        source = self._sides[0].look_up([sentence.source for sentence in sentences])
        target = self._sides[1].look_up([sentence.output for sentence in sentences])
        return [Evidence(a, a.supported_by(b)) for a, b in ((source, target), (target, source))]

    def check(self, sentences: Sequence[Translated], taught: Container[str] = ()) -> list[Verdict]:
        """Each sentence's verdict, which does not depend on the other sentences.

        The folded words that corrections have `taught` are newer than the lexicon, and pass.
        """
        if not sentences:
            return []
        source, target = sides = self.evidence(sentences)
        found = [
            [*self._negation(sentence), *(Finding("repaired", one) for one in sentence.repairs)]
            for sentence in sentences
        ]
        doubted = partial(_doubted, sentences, taught)
        for at, finding in (
            *self._length(source.tokens, target.tokens),
            *self._dropped(doubted, source, target.tokens),
            *self._unsupported(doubted, source, target),
            *self._unknown(doubted, source.tokens, target.tokens),
        ):
            found[at].append(finding)
        verdicts = []
        for score, findings in zip(self.calibration.predict(sides).tolist(), found, strict=True):
            is_grave = findings and findings[0].kind in _GRAVE  # those come first
            verdicts.append(Verdict(round(score * (_GRAVE_FACTOR if is_grave else 1), 3), findings))
        return verdicts

    @cached_property
    def _sides(self) -> list[Side]:
        """Indexed on first use, since translating alone needs only the negators."""
        return list(map(Side, self._tables, self._pair))

    def _negation(self, sentence: Translated) -> list[Finding]:
        source, output, *_ = sentence
        signs, after = self.polarity.source.signs(source), self.polarity.target.signs(output)
        if mismatch := self.polarity.compare(signs, after):
            at = mismatch.tokens
            if mismatch.is_lost:
                return [Finding("negation", f"the negation {_quote(source, at)} may be lost", at)]
            reason = f"{_quote(output, at)} adds a negation that the source may not have"
            return [Finding("negation", reason, (), at)]
        # Concord spreads one negation over different words, but the same word twice is two.
        if signs.count(Sign.NEGATIVE) < 2 or not self.polarity:
            return []
        at, words = [n for n, sign in enumerate(signs) if sign is Sign.NEGATIVE], source.split(" ")
        times = max(Counter(fold(words[n]) for n in at).values())
        if times <= sum(map(bool, after)):
            return []
        return [Finding("negation", f"one of the negations {_quote(source, at)} may be lost", at)]

    def _length(self, source: Tokens, target: Tokens) -> Iterator[tuple[int, Finding]]:
        if self._length_ratio is None:
            return
        usual = source.total(source.characters) * self._length_ratio
        actual = target.total(target.characters)
        is_measured = np.maximum(usual, actual) >= _SHORTEST_MEASURED
        for is_odd, reason in (
            (actual < _TOO_SHORT * usual, "the translation is so short that it may be cut off"),
            (actual > _TOO_LONG * usual, "the translation is far longer than its source"),
        ):
            for at in np.flatnonzero(is_odd & is_measured).tolist():
                yield at, Finding("length", reason)

    def _dropped(
        self, doubted: _Doubted, source: Evidence, target: Tokens
    ) -> Iterator[tuple[int, Finding]]:
        is_missed = _is_reliable(source.tokens) & ~source.is_supported
        for at, position, word in doubted(source.tokens, is_missed):
            if word not in target.of(at) and self.polarity.source.sign(word) < Sign.NEGATIVE:
                reason = f'"{word}" may be left out or mistranslated'
                yield at, Finding("dropped", reason, [position])

    def _unsupported(
        self, doubted: _Doubted, source: Evidence, target: Evidence
    ) -> Iterator[tuple[int, Finding]]:
        """A rare word may stand for any source word that the lexicon cannot translate."""
        is_open = _is_rare(source.tokens) & ~source.is_supported
        tokens = target.tokens
        is_stray = _is_rare(tokens) & (source.tokens.total(is_open) == 0)[tokens.sentence]
        is_stray &= (tokens.stem != UNSEEN) & self._knows_vocabulary
        is_doubted = (_is_reliable(tokens) | is_stray) & ~target.is_supported
        for at, position, word in doubted(tokens, is_doubted):
            is_negator = self.polarity.target.sign(word) is Sign.NEGATIVE  # checked apart
            if word not in source.tokens.of(at) and not is_negator:
                reason = f'"{word}" may stand for nothing in the source'
                yield at, Finding("unsupported", reason, (), [position])

    def _unknown(
        self, doubted: _Doubted, source: Tokens, target: Tokens
    ) -> Iterator[tuple[int, Finding]]:
        is_new = (source.word == UNSEEN) & (source.shape >= WORD)
        for at, position, word in doubted(source, is_new):
            output = target.of(at)
            copies = (
                [n for n, other in enumerate(output) if other == word] if word in output else []
            )
            if not copies and self._knows_vocabulary:
                yield at, Finding("unknown", f'"{word}" is unknown, and was guessed', [position])
            elif copies and self._is_foreign(source.shape[source.offsets[at] + position]):
                yield at, Finding("copied", f'"{word}" is left untranslated', [position], copies)

    def _is_foreign(self, shape: int) -> bool:
        """Whether copying an unknown word is a fault. In one script, it is right for a name."""
        return self._changes_script or (self._knows_vocabulary and shape != CAPITALISED)


def _is_reliable(tokens: Tokens) -> Array:
    """bool [token]: whether the lexicon knows its translations so well that a miss is news."""
    tables, stem = tokens.tables, tokens.stem
    has_few = tables.best[stem] >= _FEWEST_TRANSLATIONS * tables.found[stem]
    is_reliable: Array = has_few & (tokens.reliability() >= _RELIABLE)
    return is_reliable


def _is_rare(tokens: Tokens) -> Array:
    tables, stem = tokens.tables, tokens.stem
    is_content = tables.is_content[stem] | (stem == UNSEEN)
    is_rare: Array = (tokens.shape >= WORD) & is_content & (tables.sampled[stem] <= _RARE)
    return is_rare


def _doubted(
    sentences: Sequence[Translated], taught: Container[str], tokens: Tokens, is_doubted: Array
) -> Iterator[tuple[int, int, str]]:
    """The sentence, position and text of each of these tokens that the user did not choose."""
    chosen = np.flatnonzero(is_doubted)
    rows = tokens.sentence[chosen]
    positions = chosen - tokens.offsets[rows]
    for token, at, position in zip(chosen.tolist(), rows.tolist(), positions.tolist(), strict=True):
        word = tokens.texts[token]
        if (folded := fold(word)) not in sentences[at].fixed and folded not in taught:
            yield at, position, word.strip(GLUE)


def _quote(sentence: str, positions: Sequence[int]) -> str:
    tokens = sentence.split(" ")
    words = dict.fromkeys(tokens[at].strip(GLUE) for at in positions)
    return ", ".join(f'"{word}"' for word in words)
