"""The checks of single words: dropped, unsupported, unknown, copied and rare."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from anubad.checks.confidence import Evidence
from anubad.checks.findings import Finding, Translated
from anubad.checks.lexicon import CAPITALISED, UNSEEN, WORD, Tokens
from anubad_corpora.core.ragged import Array
from anubad_corpora.text.normalise import GLUE
from anubad_corpora.text.polarity import Polarity, Sign, fold

Findings = Iterator[tuple[int, Finding]]  # each after its sentence's number

_RELIABLE = 0.75  # the least share of a stem's training pairs that held a translation of it
_RARE = 2  # sentence pairs
_LARGE_CORPUS = 500_000  # characters; in a smaller one, rare words are the rule


@dataclass(frozen=True)
class WordChecks:
    """A batch of sentences. Arrays pick the doubtful tokens, and only those reach a loop."""

    sentences: Sequence[Translated]
    source: Evidence
    target: Evidence
    polarity: Polarity  # whose negators have a check of their own
    taught: Container[str]  # folded words that are newer than the lexicon
    knows_vocabulary: bool  # whether a word that the lexicon lacks is unknown to the engine
    changes_script: bool

    def findings(self) -> Findings:
        """Those of all the checks."""
        return chain(self._dropped(), self._unsupported(), self._unknown(), self._rare())

    def _dropped(self) -> Findings:
        tokens, is_supported = self.source
        is_missed = (tokens.reliability() >= _RELIABLE) & ~is_supported & (tokens.word != UNSEEN)
        for at, position, word in self._doubted(tokens, is_missed):
            is_negator = self.polarity.source.sign(word) is Sign.NEGATIVE
            if not is_negator and word not in self.target.tokens.of(at):
                reason = f'"{word}" may be left out or mistranslated'
                yield at, Finding("dropped", reason, [position])

    def _unsupported(self) -> Findings:
        (source, is_translated), (tokens, is_supported) = self.source, self.target
        # A rare word may stand for any source word that the lexicon cannot translate.
        is_explained = source.total(_is_rare(source) & ~is_translated) > 0
        is_stray = _is_rare(tokens) & (tokens.stem != UNSEEN) & ~is_explained[tokens.sentence]
        is_doubted = (tokens.reliability() >= _RELIABLE) | (is_stray & self.knows_vocabulary)
        for at, position, word in self._doubted(tokens, is_doubted & ~is_supported):
            is_negator = self.polarity.target.sign(word) is Sign.NEGATIVE
            if not is_negator and word not in source.of(at):
                reason = f'"{word}" may stand for nothing in the source'
                yield at, Finding("unsupported", reason, (), [position])

    def _unknown(self) -> Findings:
        tokens = self.source.tokens
        is_new = (tokens.word == UNSEEN) & (tokens.shape >= WORD)
        for at, position, word in self._doubted(tokens, is_new):
            if word not in (output := self.target.tokens.of(at)):
                if self.knows_vocabulary:
                    reason = f'"{word}" is unknown, and was guessed'
                    yield at, Finding("unknown", reason, [position])
                continue
            # Within one script, copying is right for a name.
            is_name = tokens.shape[tokens.offsets[at] + position] == CAPITALISED
            if self.changes_script or (self.knows_vocabulary and not is_name):
                reason = f'"{word}" is left untranslated'
                yield at, Finding("copied", reason, [position], [output.index(word)])

    def _rare(self) -> Findings:
        """If a word's only pair is a bad one, the engine and the lexicon are wrong together."""
        tokens, tables = self.source.tokens, self.source.tokens.tables
        if not self.knows_vocabulary or tables.characters < _LARGE_CORPUS:
            return
        is_rare = _is_rare(tokens) & (tokens.word != UNSEEN) & (tables.counts[tokens.word] <= _RARE)
        for at, position, word in self._doubted(tokens, is_rare):
            if word not in self.target.tokens.of(at):
                yield at, Finding("rare", f'"{word}" is too rare in training to trust', [position])

    def _doubted(self, tokens: Tokens, is_doubted: Array) -> Iterator[tuple[int, int, str]]:
        """The sentence, position and text of each of these tokens that the user did not choose."""
        chosen = np.flatnonzero(is_doubted)
        rows = tokens.sentence[chosen]
        places = chosen, rows, chosen - tokens.offsets[rows]
        for token, at, position in zip(*(place.tolist() for place in places), strict=True):
            word = tokens.texts[token]
            if (folded := fold(word)) not in self.sentences[at].fixed and folded not in self.taught:
                yield at, position, word.strip(GLUE)


def _is_rare(tokens: Tokens) -> Array:
    """bool [token]: whether it is a content word whose stem the lexicon has hardly seen."""
    tables, stem = tokens.tables, tokens.stem
    is_content = tables.is_content[stem] | (stem == UNSEEN)
    is_rare: Array = (tokens.shape >= WORD) & is_content & (tables.sampled[stem] <= _RARE)
    return is_rare
