"""Making sure, after decoding, that numbers and stand-ins came out exactly once and in order.

A sentence that fails goes down this list until it passes, so only the few that need it pay:

1. Decode it again with those tokens forced.
2. Take the best of its other translations that passes. (A neural model, which has its tokens
   forced from the start, skips these two.)
3. Cut it into stretches with one order-bound placeholder each, and translate those.
4. Delete what is there too often, and add what is missing.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from anubad.translation.digits import NUMBER, to_ascii
from anubad.translation.drafts import Draft, Drafter, Part, Word
from anubad.translation.masking import find_strays
from anubad.translation.source import Preprocessor, SourceSentence
from anubad_corpora.core.engine import Term
from anubad_corpora.text import languages
from anubad_corpora.text.normalise import GLUE

_RUNNERS_UP = 20
_LONGEST_RERANKED = 400  # characters; the runners-up of a longer sentence differ too little
_GLUED = re.compile(f" ?{GLUE} ?")
_ITEM = re.compile(rf"(?<![^ {GLUE}])(?:%[sd]|\{{\d+\}})(?![^ {GLUE}])")
_SUSPECT = re.compile("[%${<&@_~/]")


@dataclass(frozen=True)
class Checker:
    planner: Preprocessor
    drafter: Drafter

    def passes(self, task: SourceSentence, output: str) -> bool:
        if task.correction or self.planner.source.tokenized:
            return True
        if not output or (task.owed and not _pays(task, output)):
            return False
        return not (_SUSPECT.search(output) and find_strays(self._text(task, output)))

    def settle(
        self, tasks: Sequence[SourceSentence], drafts: list[list[Draft]], alternatives: int | None
    ) -> list[list[Draft]]:
        """Each sentence's acceptable drafts, of which there is at least one."""
        failed = [at for at, task in enumerate(tasks) if not self.passes(task, drafts[at][0].text)]
        if self.drafter.is_phrase_based:
            owing = [at for at in failed if tasks[at].owed]
            for at, found in self._force(tasks, owing, alternatives).items():
                drafts[at] = found
            failed = [at for at in failed if not self.passes(tasks[at], drafts[at][0].text)]
            short = [at for at in failed if len(tasks[at].tokens) <= _LONGEST_RERANKED]
            for at, found in self._force(tasks, short, _RUNNERS_UP).items():
                drafts[at] = [d for d in found if self.passes(tasks[at], d.text)] or drafts[at]
        for at in range(len(tasks)) if alternatives else failed:
            task, (best, *others) = tasks[at], drafts[at]
            if not self.passes(task, best.text):
                best = self._mend(task, best, alternatives)
            others = [d for d in others if d.text != best.text and self.passes(task, d.text)]
            drafts[at] = [best, *others[: alternatives or 0]]
        return drafts

    def _force(
        self, tasks: Sequence[SourceSentence], chosen: list[int], alternatives: int | None
    ) -> dict[int, list[Draft]]:
        sentences = [[tasks[at].tokens] for at in chosen]
        terms = [tasks[at].all_terms() for at in chosen]
        again = self.drafter.draft(sentences, None, terms, alternatives) if chosen else []
        return dict(zip(chosen, again, strict=True))

    def _mend(self, task: SourceSentence, draft: Draft, alternatives: int | None) -> Draft:
        if _in_order(task, draft.text):
            draft = _edit(task, draft)
        else:
            draft = _edit(task, self._in_stretches(task, draft, alternatives))
        text = self._text(task, draft.text)
        if len(text) > sum(stop - start for start, stop, _ in find_strays(text)):
            return draft
        # Nothing would be left, and an untranslated sentence is better than a lost one.
        tokens = enumerate(task.tokens.split(" "))
        return draft.with_words([_added(token, at) for at, token in tokens])

    def _in_stretches(self, task: SourceSentence, draft: Draft, alternatives: int | None) -> Draft:
        tokens, ordered = task.tokens.split(" "), set(task.ordered)
        places = [term.start for term in task.owed if term.target in ordered]
        # A placeholder stays with its preposition, or with its postposition.
        head_final = languages.base(self.planner.source.language) in {*languages.DANDA, "ja"}
        cuts = places[1:] if head_final else [at + 1 for at in places[:-1]]
        stretches, terms = list(pairwise([0, *cuts, len(tokens)])), task.all_terms()
        found = self.drafter.draft(
            [[" ".join(tokens[start:stop])] for start, stop in stretches],
            None,
            [_terms_within(terms, *stretch) for stretch in stretches],
            alternatives and 0,
        )
        words = []
        for (start, _), place, (own, *_) in zip(stretches, places, found, strict=True):
            kept = [
                w for w in own.spelled_out() if w.text == tokens[place] or w.text not in ordered
            ]
            words += _shift(kept, start)
            if all(word.text != tokens[place] for word in kept):
                words.append(_added(tokens[place], place))
        return Draft("", context=draft.context).with_words(words)

    def _text(self, task: SourceSentence, output: str) -> str:
        return self.planner.target.decode([self.planner.seal(task, output)])


def _items(tokens: str) -> list[str]:
    """The stand-ins in a text, and then its numbers as they will read once it is detokenised."""
    rest = _GLUED.sub("", _ITEM.sub("|", tokens))
    return _ITEM.findall(tokens) + NUMBER.findall(to_ascii(rest))


def _debts(task: SourceSentence) -> Counter[str]:
    return Counter(item for term in task.owed for item in _items(term.target))


def _pays(task: SourceSentence, output: str) -> bool:
    found = Counter(_items(output))
    return all(found[item] == n for item, n in _debts(task).items()) and _in_order(task, output)


def _in_order(task: SourceSentence, output: str) -> bool:
    if len(task.ordered) < 2:
        return True
    ordered = set(task.ordered)
    return [
        item for item in dict.fromkeys(_ITEM.findall(output)) if item in ordered
    ] == task.ordered


def _edit(task: SourceSentence, draft: Draft) -> Draft:
    debts, words = _debts(task), []
    for word in draft.spelled_out():
        own = Counter(item for item in _items(word.text) if item in debts)
        if all(times <= debts[item] for item, times in own.items()):
            debts.subtract(own)
            words.append(word)
    missing = []
    for start, _, target in task.owed:
        for item in _items(target):
            if debts[item] > 0:
                debts[item] -= 1
                missing.append(_added(item, start))
    end = len(words) - bool(words and not any(map(str.isalnum, words[-1].text)))
    draft = draft.with_words([*words[:end], *missing, *words[end:]])
    if _pays(task, draft.text):
        return draft
    # Glue has run two numbers together.
    loose = [word._replace(text=word.text.strip(GLUE)) for word in draft.words]
    return draft.with_words([word for word in loose if word.text])


def _added(text: str, source: int) -> Word:
    return Word(text, [source], Part([source], "copied"))


def _terms_within(terms: list[Term], start: int, stop: int) -> list[Term]:
    within = terms[bisect_left(terms, (start,)) : bisect_left(terms, (stop,))]
    return [Term(a - start, b - start, target) for a, b, target in within]


def _shift(words: list[Word], by: int) -> list[Word]:
    parts = {
        part: Part([at + by for at in part.tokens], part.origin, part.alternatives)
        for _, _, part in words
    }
    return [Word(text, [at + by for at in links], parts[part]) for text, links, part in words]
