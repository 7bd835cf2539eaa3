"""The hybrid engine: draft every sentence, then rewrite each in the context of the one before."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import partial
from typing import NamedTuple, Self

from anubad.engines.hybrid.selection import Candidates, Selector
from anubad_corpora.core.engine import AlignedPair, AlignedWord, Hypothesis, Request, Segment
from anubad_nmt.engine import NeuralEngine
from anubad_nmt.search.documents import in_waves
from anubad_nmt.search.revisions import Drafted
from anubad_smt.engine import PhraseEngine


class Revised(NamedTuple):
    """All that was found for one sentence."""

    drafts: list[Hypothesis]  # the phrase-based engine's n-best list
    context: str
    candidates: Candidates  # the best draft, and then its faithful rewrites
    ranking: list[int]  # their places, best first


@dataclass(frozen=True)
class HybridEngine:
    """An `Engine`, which is `Adaptable` through its drafts."""

    phrase_engine: PhraseEngine
    network: NeuralEngine
    selector: Selector

    forces_numbers = False

    @property
    def survives_fork(self) -> bool:
        """Whether the network does."""
        return self.network.survives_fork

    def translate(self, request: Request) -> list[list[Hypothesis]]:
        """Each sentence's best translations. A list of two or more always holds the draft.

        A close match reaches the network through the draft, which was made with it.
        """
        found = self.revise(
            request, lambda lists: self.selector.ranked(self.phrase_engine.decoder, lists)
        )
        return [
            _hypotheses(found[n], request) if n in found else [Hypothesis(request.given[n])]
            for n in range(len(request.sentences))
        ]

    def align(self, pairs: Sequence[tuple[str, str]]) -> list[AlignedPair] | None:
        """As the phrase-based engine aligns them."""
        return self.phrase_engine.align(pairs)

    def adapted(self, pairs: Sequence[AlignedPair]) -> Self:
        """The same network over an adapted phrase-based engine."""
        return replace(self, phrase_engine=self.phrase_engine.adapted(pairs))

    def revise(
        self, request: Request, rank: Callable[[list[Candidates]], list[list[int]]]
    ) -> dict[int, Revised]:
        """The candidates of each sentence that is not given. `rank` decides the next's context."""
        sources, given = request.sentences, request.given
        terms = request.terms or [()] * len(sources)
        drafts = self.phrase_engine.translate(replace(request, with_links=True))
        found: dict[int, Revised] = {}

        def translate(wave: list[int], contexts: list[str]) -> list[str]:
            wanted = {
                n: Drafted(sources[n], terms[n], context, drafts[n][0].text)
                for n, context in zip(wave, contexts, strict=True)
                if n not in given
            }
            lists: list[Candidates] = []
            revisions = self.network.revise(list(wanted.values()))
            for n, (own, *rewrites) in zip(wanted, revisions, strict=True):
                is_faithful = partial(self.selector.is_faithful, sources[n], drafts[n][0])
                lists.append([own, *(one for one in rewrites if is_faithful(one.text))])
            rankings = rank(lists) if lists else []
            for n, candidates, ranking in zip(wanted, lists, rankings, strict=True):
                found[n] = Revised(drafts[n], wanted[n].context, candidates, ranking)
            return [
                given[n] if n in given else found[n].candidates[found[n].ranking[0]].text
                for n in wave
            ]

        if self.network.reads_translations:
            in_waves(request, translate)
        else:
            translate(list(range(len(sources))), [""] * len(sources))
        return found


def _hypotheses(revised: Revised, request: Request) -> list[Hypothesis]:
    """The ranked candidates, and then the decoder's other translations."""
    draft, *others = revised.drafts
    places = revised.ranking[: request.nbest]
    if len(places) > 1 and 0 not in places:
        places[-1] = 0
    listed = {}
    for place in places:
        text = revised.candidates[place].text
        words = _align_rewrite(draft, text) if place and request.with_links else ()
        listed[text] = Hypothesis(text, words) if place else draft
    listed |= {other.text: other for other in others if other.text not in listed}
    return [one._replace(context=revised.context) for one in listed.values()][: request.nbest]


def _align_rewrite(draft: Hypothesis, text: str) -> list[AlignedWord]:
    """A rewrite's words, linked to the source through the draft.

    A word that was kept or moved has its links. A new one takes those of the words it replaced.
    """
    old, new = draft.aligned_words(), text.split()
    edits = SequenceMatcher(None, [word.text for word in old], new, autojunk=False).get_opcodes()
    kept: dict[int, int] = {}
    removed = defaultdict[str, list[int]](list)
    for kind, start, stop, new_start, new_stop in edits:
        if kind == "equal":
            kept.update(zip(range(new_start, new_stop), range(start, stop), strict=True))
        else:
            for at in range(start, stop):
                removed[old[at].text].append(at)
    for place, token in enumerate(new):
        if place not in kept and removed[token]:
            kept[place] = removed[token].pop(0)

    words = []
    for _, start, stop, new_start, new_stop in edits:
        replaced = [old[at] for at in range(start, stop) if at in removed[old[at].text]]
        inherited = sorted({link for word in replaced for link in word.links})
        written = Segment(inherited, "network")
        for place in range(new_start, new_stop):
            word = (
                old[kept[place]] if place in kept else AlignedWord(new[place], inherited, written)
            )
            if word.segment.origin == "table":  # its phrase may not have been kept whole
                word = word._replace(segment=Segment(word.links, "network"))
            words.append(word)
    return words
