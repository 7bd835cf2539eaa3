"""A line made ready for an engine: its sentences, and what each one's translation owes."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice

from anubad.offsets import Rewrite, Span, locate
from anubad.translation.digits import NUMBER, to_ascii
from anubad.translation.glossary import Glossary
from anubad.translation.masking import TYPED, Held, Masked, find_strays, mask, sentinel, unmask
from anubad.translation.placeholders import RESERVED
from anubad_corpora.core.engine import Term
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.text.normalise import GLUE
from anubad_corpora.text.processor import TextProcessor

Corrected = Callable[[str], str | None]  # raw source -> the user's translation, if any

MAX_SENTENCE = 100_000  # tokens; the search holds a few kilobytes for each

_ORDINAL = re.compile(r"\d+(?:st|nd|rd|th)")
_SPOKEN_ORDINAL = re.compile(r"(?:[1-9]|10)(?:st|nd|rd|th)")  # may become a word


@dataclass(slots=True)
class SourceSentence:
    """One sentence."""

    tokens: str
    terms: list[Term] = field(default_factory=list)  # always forced
    owed: list[Term] = field(default_factory=list)  # numbers and stand-ins; forced if need be
    sentinels: dict[str, str] = field(default_factory=dict)  # for each stand-in
    ordered: list[str] = field(default_factory=list)  # the stand-ins that may not change places
    correction: str = ""  # the sentinel that replaces the engine's translation
    given: str = ""  # the correction as tokens, which the next sentence may take as context

    def all_terms(self) -> list[Term]:
        return sorted([*self.terms, *self.owed])

    def seal(self, word: str) -> str:
        """An output token, with a sentinel in place of a stand-in."""
        bare = word.strip(GLUE)
        return word.replace(bare, self.sentinels[bare]) if bare in self.sentinels else word


@dataclass(slots=True)
class SourceLine:
    """One line."""

    line: str
    masked: Masked
    tasks: list[SourceSentence]
    verbatim: list[Held] = field(default_factory=list)  # by the number of its sentinel

    def hold(self, held: Held) -> str:
        self.verbatim.append(held)
        return sentinel(len(self.verbatim) - 1)


@dataclass(frozen=True)
class Preprocessor:
    source: TextProcessor
    target: TextProcessor
    glossary: Glossary
    digits: str | None  # None leaves the output alone

    def plan(self, line: str, corrected: Corrected | None) -> SourceLine:
        masked = mask(line, self.source)
        plan = SourceLine(
            line, masked, list(map(SourceSentence, self.source.sentences(masked.rewrite.text)))
        )
        if corrected and plan.tasks:
            self._correct(plan, corrected)
        for task in plan.tasks:
            if task.tokens.count(" ") >= MAX_SENTENCE and not task.correction:
                raise AnubadError(
                    f"the sentence that starts '{task.tokens[:40]}' has over {MAX_SENTENCE:,} "
                    "tokens; break it into lines"
                )
            may_owe = masked.held or (not self.source.tokenized and NUMBER.search(task.tokens))
            if not task.correction and (may_owe or self.glossary):
                self._find_debts(plan, task)
        return plan

    def token_spans(self, plan: SourceLine) -> list[list[Span]]:
        """For each sentence, where its tokens stand in the raw line."""
        tokens, rewrite = [task.tokens.split(" ") for task in plan.tasks], plan.masked.rewrite
        language = None if self.source.tokenized else self.source.language
        spans = locate([token for own in tokens for token in own], rewrite.text, language)
        raw = map(rewrite.backward, spans) if rewrite.has_edits else iter(spans)
        return [list(islice(raw, len(own))) for own in tokens]

    def seal(self, task: SourceSentence, output: str) -> str:
        if task.correction or not task.sentinels:
            return task.correction or output
        return " ".join(map(task.seal, output.split(" ")))

    def finish(self, plan: SourceLine, outputs: Iterable[str]) -> tuple[str, list[Rewrite]]:
        """The sentences' outputs detokenised, and the steps from there to the translation."""
        sealed = filter(None, map(self.seal, plan.tasks, outputs))
        text = self.target.decode(sealed, plan.masked.rewrite.text)
        return text, unmask(text, plan.verbatim, plan.masked.accelerator, self.digits)

    def spell(self, plan: SourceLine, task: SourceSentence, tokens: str) -> str:
        """Part of a sentence's output, for display."""
        sealed = self.seal(task, tokens)
        if RESERVED in sealed:
            return _spell(sealed, self.target, self.digits, plan.verbatim)
        return _spell_remembered(sealed, self.target, self.digits)

    def _correct(self, plan: SourceLine, corrected: Corrected) -> None:
        found = [corrected(plan.line)]
        if found[0]:
            plan.tasks = [SourceSentence(" ".join(task.tokens for task in plan.tasks))]
            plan.masked = plan.masked._replace(accelerator="")
        elif len(plan.tasks) > 1:
            found = [corrected(plan.line[s[0][0] : s[-1][1]]) for s in self.token_spans(plan)]
        for task, text in zip(plan.tasks, found, strict=True):
            if text:
                task.correction = plan.hold(Held(text, TYPED))
                task.given = self.target.encode(text)

    def _find_debts(self, plan: SourceLine, task: SourceSentence) -> None:
        tokens, covered = task.tokens.split(" "), set[int]()
        for term in self.glossary.find(tokens) if self.glossary else ():
            if plan.masked.held.keys().isdisjoint(tokens[term.start : term.stop]):
                task.terms.append(term._replace(target=self._term_tokens(plan, term.target)))
                covered.update(range(term.start, term.stop))
        for at, token in enumerate([] if self.source.tokenized else tokens):
            if at in covered or token.isalpha():
                continue
            if held := plan.masked.held.get(token):
                task.owed.append(Term(at, at + 1, token))
                task.sentinels[token] = plan.hold(held)
                task.ordered += [token] * (held.kind == "ordered")
            elif (numbers := NUMBER.findall(token)) and not _SPOKEN_ORDINAL.fullmatch(token):
                # A code such as ZX9 can stand in any language, but a grammatical ending cannot.
                is_code = token.isascii() and not _ORDINAL.fullmatch(token)
                owed = token if is_code else " ".join(numbers)
                task.owed.append(Term(at, at + 1, to_ascii(owed)))

    def _term_tokens(self, plan: SourceLine, term: str) -> str:
        """Plain words, which the language model can place, unless a later step could alter them."""
        tokens = self.target.encode(term)
        is_plain = tokens == term and not NUMBER.search(term) and not find_strays(term)
        return tokens if is_plain else plan.hold(Held(term, TYPED))


def _spell(
    tokens: str, target: TextProcessor, digits: str | None, held: Sequence[Held] = ()
) -> str:
    return unmask(target.decode([tokens], "small"), held, "", digits)[-1].text


_spell_remembered = lru_cache(1 << 14)(_spell)  # common words have the same alternatives each time
