"""Enforcing a sentence's constraints after decoding: numbers and placeholders must come out
exactly once and in order, and quantities and acronyms with their value, whatever the engine did.

A sentence that fails goes down this list until it passes, so only the few that need it pay:

1. Decode it again with those tokens forced.
2. Take the best of its other translations that passes. (An engine that had the tokens forced from
   the start needs these two only for an item that it was free to translate.)
3. Cut it into chunks with one order-bound placeholder each, and translate those.
4. Delete what is there too often, and add what is missing.

Then stray stops are deleted, and paired marks and tags put back (`prose`).
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from anubad.translation.digits import NUMBER, to_ascii
from anubad.translation.masking import find_invented
from anubad.translation.prose import punctuation
from anubad.translation.prose.labels import beside_heads
from anubad.translation.prose.punctuation import copied
from anubad.translation.prose.tags import placements
from anubad.translation.source import Preprocessor, SourceSentence, examples_of
from anubad_corpora.core.engine import AlignedWord, Engine, Hypothesis, Request, Segment, Term
from anubad_corpora.text import languages
from anubad_corpora.text.normalise import GLUE

_RUNNERS_UP = 20
_LONGEST_RERANKED = 400  # characters; the runners-up of a longer sentence differ too little
_MOST_PLACED = 100  # pairs of marks and labels in a sentence; each costs a pass over it
_GLUED = re.compile(f" ?{GLUE} ?")
_MASK = re.compile(rf"(?<![^ {GLUE}])(?:%[sd]|\{{\d+\}})(?![^ {GLUE}])")
_MAY_HOLD_PLACEHOLDER = re.compile("[%${<&@_~/]")


@dataclass(frozen=True)
class ConstrainedDecoder:
    """An engine whose every translation satisfies its sentence's constraints."""

    preprocessor: Preprocessor
    engine: Engine

    def terms(self, sentence: SourceSentence) -> list[Term]:
        """What to force in the first attempt."""
        if not (self.engine.forces_numbers and sentence.required):
            return sentence.terms
        free = {at for item in sentence.expected if item.changed for at in range(*item.term[:2])}
        return sorted([*sentence.terms, *(t for t in sentence.required if t.start not in free)])

    def enforce(
        self, sentences: Sequence[SourceSentence], lists: list[list[Hypothesis]], request: Request
    ) -> list[list[Hypothesis]]:
        """The engine's answer to `request`, with only sound hypotheses, and at least one."""
        lists = self._satisfy(sentences, lists, request)
        if self.preprocessor.source.tokenized:
            return lists
        source, target = self._languages
        marks = {
            at: punctuation.enclosures(sentence.tokens, source)
            for at, sentence in enumerate(sentences)
            if not sentence.correction
        }
        marks = {
            at: found
            for at, found in marks.items()
            if len(found) + len(sentences[at].labels) + len(sentences[at].tags) <= _MOST_PLACED
        }
        misplaced = [
            at
            for at, wanted in marks.items()
            if sentences[at].labels
            or sentences[at].tags
            or (wanted and not punctuation.are_paired(wanted, lists[at][0].text, target))
        ]
        linked = self._with_links([sentences[at] for at in misplaced])
        for at, best in zip(misplaced, linked, strict=True):
            lists[at] = [best, *lists[at][1:]]
        for at, wanted in marks.items():
            lists[at] = self._tidy(sentences[at], wanted, lists[at])
        return lists

    def _tidy(
        self,
        sentence: SourceSentence,
        wanted: list[punctuation.Enclosure],
        listed: list[Hypothesis],
    ) -> list[Hypothesis]:
        """The hypotheses without stray marks, with marks in pairs and labels beside their words."""
        target = self._languages[1]
        best, *others = (self._without_strays(sentence, hypothesis) for hypothesis in listed)
        if sentence.labels:
            best = _if_sound(sentence, best, beside_heads(best.aligned_words(), sentence.labels))
        if not punctuation.are_paired(wanted, best.text, target):
            words = punctuation.with_marks(sentence.tokens, wanted, best.aligned_words(), target)
            best = _if_sound(sentence, best, words)
            sentence.repairs += ["quotation marks or brackets were put back"] * bool(wanted)
        for pair in sentence.tags:
            tried = placements(best.aligned_words(), sentence.tokens.split(" "), pair)
            best = next(
                (h for h in map(best.with_words, tried) if _satisfies(sentence, h.text)), best
            )
        if not others:
            return [best]
        sound = {h.text: h for h in others if punctuation.are_paired(wanted, h.text, target)}
        return [best, *(hypothesis for text, hypothesis in sound.items() if text != best.text)]

    @cached_property
    def _languages(self) -> list[str]:
        sides = self.preprocessor.source, self.preprocessor.target
        return [languages.base(side.language) for side in sides]

    def _without_strays(self, sentence: SourceSentence, hypothesis: Hypothesis) -> Hypothesis:
        kept = punctuation.without_strays(sentence.tokens, hypothesis.text, self._languages[1])
        if kept is None:
            return hypothesis
        words = hypothesis.aligned_words()
        return _if_sound(sentence, hypothesis, [words[at] for at in kept])

    def _with_links(self, sentences: list[SourceSentence]) -> list[Hypothesis]:
        """The sentences decoded again. Links are too slow to ask for with every sentence."""
        for sentence in sentences:
            sentence.repairs.clear()
        documents = [[sentence.tokens] for sentence in sentences]
        terms, examples = list(map(self.terms, sentences)), examples_of(sentences)
        request = Request(documents, terms=terms, examples=examples, with_links=True)
        lists = self.engine.translate(request) if sentences else []
        return [best for best, *_ in self._satisfy(sentences, lists, request)]

    def _satisfy(
        self, sentences: Sequence[SourceSentence], lists: list[list[Hypothesis]], request: Request
    ) -> list[list[Hypothesis]]:
        failed = [at for at, one in enumerate(sentences) if not self.passes(one, lists[at][0].text)]
        lists = lists.copy()
        retried = {at: sentences[at].all_terms(lists[at][0].text) for at in failed}
        retried = {at: terms for at, terms in retried.items() if terms != self.terms(sentences[at])}
        for at, found in self._force(sentences, retried, request.nbest, request.with_links):
            lists[at] = found
        failed = [at for at in failed if not self.passes(sentences[at], lists[at][0].text)]
        by_nbest = defaultdict[int, dict[int, list[Term]]](dict)
        for at in failed:
            sentence = sentences[at]
            reranks = len(sentence.tokens) <= _LONGEST_RERANKED and not self.engine.forces_numbers
            if reranks or sentence.expected:
                by_nbest[1 + _RUNNERS_UP * reranks][at] = sentence.all_terms()
        for nbest, forced in by_nbest.items():
            for at, found in self._force(sentences, forced, nbest, request.with_links):
                lists[at] = [h for h in found if self.passes(sentences[at], h.text)] or lists[at]
        for at in range(len(sentences)) if request.nbest > 1 else failed:
            sentence, (best, *others) = sentences[at], lists[at]
            if not self.passes(sentence, best.text):
                best = self._repair(sentence, best, request.with_links)
                sentence.repairs.append("a number, label or placeholder had to be mended")
            others = [h for h in others if h.text != best.text and self.passes(sentence, h.text)]
            lists[at] = [best, *others][: request.nbest]
        return lists

    def passes(self, sentence: SourceSentence, output: str) -> bool:
        """Whether the output has all that is required of it, and no placeholder of its own."""
        if sentence.correction or self.preprocessor.source.tokenized:
            return True
        if not output or (sentence.required and not _satisfies(sentence, output)):
            return False
        if sentence.expected and not all(item.is_met(output) for item in sentence.expected):
            return False
        if not _MAY_HOLD_PLACEHOLDER.search(output):
            return True
        return not find_invented(self._detokenise(sentence, output))

    def _force(
        self,
        sentences: Sequence[SourceSentence],
        chosen: dict[int, list[Term]],
        nbest: int,
        with_links: bool,
    ) -> list[tuple[int, list[Hypothesis]]]:
        documents = [[sentences[at].tokens] for at in chosen]
        terms, examples = list(chosen.values()), examples_of(sentences[at] for at in chosen)
        request = Request(
            documents, terms=terms, examples=examples, nbest=nbest, with_links=with_links
        )
        return list(zip(chosen, self.engine.translate(request), strict=True)) if chosen else []

    def _repair(self, sentence: SourceSentence, best: Hypothesis, with_links: bool) -> Hypothesis:
        if not _in_order(sentence, best.text):
            words = self._translate_in_chunks(sentence, with_links)
            best = Hypothesis("", context=best.context).with_words(words)
        best = _edit(sentence, best)
        text = self._detokenise(sentence, best.text)
        if len(text) > sum(stop - start for start, stop, _ in find_invented(text)):
            return best
        # Nothing would be left, and an untranslated sentence is better than a lost one.
        tokens = enumerate(sentence.tokens.split(" "))
        return best.with_words([copied(token, at) for at, token in tokens])

    def _translate_in_chunks(self, sentence: SourceSentence, with_links: bool) -> list[AlignedWord]:
        """Chunks are translated apart and joined in source order, so their placeholders keep it."""
        tokens, ordered = sentence.tokens.split(" "), set(sentence.ordered)
        places = [term.start for term in sentence.required if term.target in ordered]
        # A placeholder stays with its preposition, or with its postposition.
        head_final = languages.base(self.preprocessor.source.language) in {*languages.DANDA, "ja"}
        cuts = places[1:] if head_final else [at + 1 for at in places[:-1]]
        chunks, terms = list(pairwise([0, *cuts, len(tokens)])), sentence.all_terms()
        request = Request(
            [[" ".join(tokens[start:stop])] for start, stop in chunks],
            terms=[_terms_within(terms, *chunk) for chunk in chunks],
            with_links=with_links,
        )
        words = []
        for (start, _), place, (best,) in zip(
            chunks, places, self.engine.translate(request), strict=True
        ):
            kept = [
                w for w in best.aligned_words() if w.text == tokens[place] or w.text not in ordered
            ]
            words += _shift(kept, start)
            if all(word.text != tokens[place] for word in kept):
                words.append(copied(tokens[place], place))
        return words

    def _detokenise(self, sentence: SourceSentence, output: str) -> str:
        return self.preprocessor.target.decode([self.preprocessor.with_markers(sentence, output)])


def _items(tokens: str) -> list[str]:
    """The mask tokens in a text, and then its numbers as they will read once it is detokenised."""
    rest = _GLUED.sub("", _MASK.sub("|", tokens))
    return _MASK.findall(tokens) + NUMBER.findall(to_ascii(rest))


def _required_items(sentence: SourceSentence, found: Counter[str]) -> Counter[str]:
    """What the output must hold. A number counts as its item writes it, if that was `found`."""
    required = Counter(item for term in sentence.required for item in _items(term.target))
    for item in sentence.expected:
        for written, typed in item.changed:
            if found[written] > required[written] and required[typed]:
                required.update({written: 1, typed: -1})
    return required


def _satisfies(sentence: SourceSentence, output: str) -> bool:
    found = Counter(_items(output))
    required = _required_items(sentence, found)
    return all(found[item] == n for item, n in required.items()) and _in_order(sentence, output)


def _if_sound(sentence: SourceSentence, old: Hypothesis, words: list[AlignedWord]) -> Hypothesis:
    """The hypothesis with these words, unless that runs two numbers together or leaves none."""
    new = old.with_words(words)
    return new if words and _satisfies(sentence, new.text) else old


def _in_order(sentence: SourceSentence, output: str) -> bool:
    if len(sentence.ordered) < 2:
        return True
    ordered = set(sentence.ordered)
    masks = dict.fromkeys(_MASK.findall(output))
    return [mask for mask in masks if mask in ordered] == sentence.ordered


def _edit(sentence: SourceSentence, hypothesis: Hypothesis) -> Hypothesis:
    """Delete the surplus numbers and masks, and add the missing ones before the final stop."""
    wanted, words = _required_items(sentence, Counter(_items(hypothesis.text))), []
    for word in hypothesis.aligned_words():
        items = Counter(item for item in _items(word.text) if item in wanted)
        if all(times <= wanted[item] for item, times in items.items()):
            wanted.subtract(items)
            words.append(word)
    missing = []
    for start, _, target in sentence.required:
        for item in _items(target):
            if wanted[item] > 0:
                wanted[item] -= 1
                missing.append(copied(item, start))
    ends_in_punctuation = words and not any(map(str.isalnum, words[-1].text))
    end = len(words) - 1 if ends_in_punctuation else len(words)
    hypothesis = hypothesis.with_words([*words[:end], *missing, *words[end:]])
    if _satisfies(sentence, hypothesis.text):
        return hypothesis
    # Glue has run two numbers together.
    loose = [word._replace(text=word.text.strip(GLUE)) for word in hypothesis.words]
    return hypothesis.with_words([word for word in loose if word.text])


def _terms_within(terms: list[Term], start: int, stop: int) -> list[Term]:
    within = terms[bisect_left(terms, (start,)) : bisect_left(terms, (stop,))]
    return [Term(a - start, b - start, target) for a, b, target in within]


def _shift(words: list[AlignedWord], by: int) -> list[AlignedWord]:
    """The words of a chunk, with source positions counted from the start of its sentence."""
    shifted = {
        segment: Segment([at + by for at in segment.tokens], segment.origin, segment.alternatives)
        for _, _, segment in words
    }
    return [
        AlignedWord(text, [at + by for at in links], shifted[segment])
        for text, links, segment in words
    ]
