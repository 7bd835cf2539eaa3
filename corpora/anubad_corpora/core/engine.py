"""The interface between the application and a translation engine.

An engine reads and writes sentences as tokens joined by spaces. All that concerns raw text, such
as casing, placeholders and markup, happens around it, so every engine gets that for nothing.
`Engine` is all that one must implement; `Adaptable` and `Scorer` are optional.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple, Protocol, Self, runtime_checkable

from anubad_corpora.core.derivation import Derivation

Documents = Sequence[Sequence[str]]
Previous = tuple[str, str] | None  # the sentence before: its source and its translation


class Term(NamedTuple):
    """A lexical constraint: source tokens `start` to `stop` must become the tokens of `target`."""

    start: int
    stop: int
    target: str


Terms = Sequence[Sequence[Term]] | None  # for each sentence, in order and not overlapping


class Example(NamedTuple):
    """A translation memory's close match for a sentence, tokenised."""

    source: str
    target: str
    similarity: float  # of the two sources, up to 1
    stale: frozenset[int] = frozenset()  # target tokens that translate what the sentence lacks

    @property
    def guide(self) -> str:
        """The target without its stale tokens, for an engine that cannot align it."""
        return " ".join(t for at, t in enumerate(self.target.split(" ")) if at not in self.stale)


@dataclass(frozen=True)
class Request:
    """Sentences to translate. They are numbered from 0 through all the documents."""

    documents: Documents
    previous: Previous = None  # comes just before the first document
    terms: Terms = None
    # Translations that are already decided, by sentence number. They are the next sentence's
    # context, and the caller ignores the hypotheses for these numbers.
    given: Mapping[int, str] = field(default_factory=dict)
    # A translation memory's close matches, by sentence number. An engine may copy from them.
    examples: Mapping[int, Example] = field(default_factory=dict)
    nbest: int = 1
    with_links: bool = False  # fill in `Hypothesis.words`, which costs time

    @property
    def sentences(self) -> list[str]:
        return list(chain.from_iterable(self.documents))

    def guide(self, sentence: int) -> str:
        """What may be copied from a sentence's close match; nothing if it has none."""
        return self.examples[sentence].guide if sentence in self.examples else ""


@dataclass(frozen=True, eq=False)
class Segment:
    """What was translated in one step: a phrase, or a network's word.

    Its words share the one object, so segments are compared by identity.
    """

    tokens: Sequence[int]  # positions in the source
    origin: str  # as in `anubad.tracing.Piece`
    alternatives: Sequence[str] = ()


class AlignedWord(NamedTuple):
    """A token of a translation, and where it came from."""

    text: str
    links: Sequence[int]  # positions in the source
    segment: Segment


class Hypothesis(NamedTuple):
    """One translation of a sentence."""

    text: str
    words: Sequence[AlignedWord] = ()  # the best hypothesis has them if links were requested
    context: str = ""  # what the engine read of the sentence before
    derivation: Derivation | None = None  # from a phrase-based engine, with the links
    truncated: bool = False  # a length limit ended it, and not the model

    def aligned_words(self) -> list[AlignedWord]:
        """`words`, or the tokens of `text` with no links if there are none."""
        unknown = Segment((), "")
        return list(self.words) or [AlignedWord(word, (), unknown) for word in self.text.split()]

    def with_words(self, words: Sequence[AlignedWord]) -> Self:
        """The hypothesis with these words, and the text that they make."""
        return self._replace(text=" ".join(word.text for word in words), words=words)


class Engine(Protocol):
    """A loaded model. It keeps no text between calls, and threads may share it."""

    @property
    def forces_numbers(self) -> bool:
        """Whether numbers and placeholders should be given as terms from the first attempt.

        A network is best told at once. In phrase-based search a term breaks up the phrases around
        it, so there they are forced only in a second attempt, if the first one lost them.
        """
        ...

    def translate(self, request: Request) -> list[list[Hypothesis]]:
        """For each sentence, 1 to `nbest` hypotheses with different texts, best first.

        The best text does not depend on `nbest`, on `with_links` or on the other documents.
        """
        ...


class AlignedPair(NamedTuple):
    """A tokenised sentence pair with its word alignment, in plain values that can be cached."""

    source: str
    target: str
    links: str  # for each link, the characters whose code points are its two positions


@runtime_checkable
class Adaptable(Protocol):
    """An engine that learns from corrected sentences at once, with no retraining."""

    def align(self, pairs: Sequence[tuple[str, str]]) -> list[AlignedPair] | None:
        """The slow half of adapting, for (source, target) pairs. None if it has no aligner."""
        ...

    def adapted(self, pairs: Sequence[AlignedPair]) -> Engine:
        """A copy of the engine that has learned from these pairs, oldest first, and no others."""
        ...


@runtime_checkable
class Forkable(Protocol):
    """An engine with a network, which may be able to go on working in a forked process."""

    @property
    def survives_fork(self) -> bool:
        """Whether it can, on one thread. Nothing on a GPU does."""
        ...


@runtime_checkable
class Scorer(Protocol):
    """An engine that can give the probability of any translation (forced decoding)."""

    def score(
        self, sources: Sequence[str], contexts: Sequence[Previous], targets: Sequence[str]
    ) -> list[float]:
        """log P(target | source, context) for each triple."""
        ...


def best_texts(engine: Engine, request: Request) -> list[str]:
    """The best translation of each sentence."""
    return [hypotheses[0].text for hypotheses in engine.translate(request)]
