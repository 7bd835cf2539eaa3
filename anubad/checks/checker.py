"""The checks of a finished translation. They read its tokens and the source's, and no links."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from functools import cached_property

import numpy as np

from anubad.checks import confidence
from anubad.checks.confidence import Calibration, Evidence
from anubad.checks.findings import Finding, Translated, Verdict
from anubad.checks.lexicon import Side, Tokens
from anubad.checks.stored import statistics_of
from anubad.checks.words import WordChecks
from anubad.model.manifest import Model
from anubad_corpora.text import languages
from anubad_corpora.text.normalise import GLUE
from anubad_corpora.text.polarity import Sign, fold

_SHORTEST_MEASURED = 30  # characters; the length of less says nothing
_TOO_SHORT, _TOO_LONG = 0.45, 2.5  # of the usual length
# chrF++ hardly sees these faults, so each lowers the confidence by this factor.
_GRAVE, _GRAVE_FACTOR = ("negation", "length", "repaired", "untranslated"), 0.5
_FEWEST_UNTRANSLATED = 3  # words


class Checker:
    """One model's checks. If it `is_pretrained`, it knows more words than its corpus has."""

    def __init__(self, model: Model, is_pretrained: bool = False) -> None:
        self.polarity, self.tables = statistics_of(model.stages, model.pair)
        source_size, target_size = (int(tables.characters) for tables in self.tables)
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
        for findings, sentence in zip(found, sentences, strict=True):
            if sentence.truncated:
                findings.append(Finding("length", "it reached the length limit, and was cut short"))
            if sentence.source[1:] == sentence.output[1:] and self._needs_translating(sentence):
                findings.append(Finding("untranslated", "the sentence is left as it was"))
        words = WordChecks(
            sentences,
            source,
            target,
            self.polarity,
            taught,
            self._knows_vocabulary,
            self._changes_script,
        )
        for at, finding in (*self._length(source.tokens, target.tokens), *words.findings()):
            found[at].append(finding)
        verdicts = []
        for score, findings in zip(self.calibration.predict(sides).tolist(), found, strict=True):
            is_grave = findings and findings[0].kind in _GRAVE  # those come first
            verdicts.append(Verdict(round(score * (_GRAVE_FACTOR if is_grave else 1), 3), findings))
        return verdicts

    @cached_property
    def _sides(self) -> list[Side]:
        """Indexed on first use, since translating alone needs only the negators."""
        return list(map(Side, self.tables, self._pair))

    def _negation(self, sentence: Translated) -> list[Finding]:
        source, output, *_ = sentence
        signs, after = self.polarity.source.signs(source), self.polarity.target.signs(output)
        if mismatch := self.polarity.compare(signs, after):
            at = mismatch.tokens
            if mismatch.is_lost:
                return [Finding("negation", f"the negation {_quote(source, at)} may be lost", at)]
            reason = f"{_quote(output, at)} adds a negation that the source may not have"
            return [Finding("negation", reason, (), at)]
        if not any(signs) or not self.polarity:
            return []
        # What follows is too uncertain to choose a hypothesis by, but is worth a look.
        words, by_affix = list(map(fold, source.split(" "))), self.polarity.source.sign_by_affix
        at = [n for n, sign in enumerate(signs) if sign is Sign.NEGATIVE]
        # Concord spreads one negation over different words, but the same word twice is two.
        needed = max(Counter(words[n] for n in at).values(), default=0)
        if not at and not any(after):  # a word with a negative affix, which training left in doubt
            at = [n for n, word in enumerate(words) if signs[n] and by_affix(word) is Sign.NEGATIVE]
            needed = len(at)
        if needed <= after.count(Sign.NEGATIVE):
            return []
        which = "one of the negations" if needed > 1 else "the negation"
        return [Finding("negation", f"{which} {_quote(source, at)} may be lost", at)]

    def _needs_translating(self, sentence: Translated) -> bool:
        """Whether it has words that are neither names nor the user's choice.

        Within one script, a word or two may well be the same in both languages.
        """
        words = (
            word for word in sentence.source.split(" ") if word[1:].isalpha() or not word.isascii()
        )
        ordinary = [
            w
            for w in words
            if w[0].isalpha() and not w[0].isupper() and fold(w) not in sentence.fixed
        ]
        return len(ordinary) >= (1 if self._changes_script else _FEWEST_UNTRANSLATED)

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


def _quote(sentence: str, positions: Sequence[int]) -> str:
    tokens = sentence.split(" ")
    words = dict.fromkeys(tokens[at].strip(GLUE) for at in positions)
    return ", ".join(f'"{word}"' for word in words)
