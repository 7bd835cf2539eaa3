"""A converted pretrained model behind an interface of token strings."""

import json
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from anubad_corpora.core.engine import Hypothesis, Previous, Request
from anubad_corpora.core.progress import say
from anubad_corpora.text.processor import TextProcessor
from anubad_nmt.pretrained import stand_ins
from anubad_nmt.pretrained.links import align
from anubad_nmt.pretrained.search import Input, Output, Search
from anubad_nmt.pretrained.settings import SearchSettings
from anubad_nmt.pretrained.stand_ins import Fragment, OutputWord
from anubad_nmt.pretrained.subwords import Codec, Pieces, Prompt
from anubad_nmt.search.documents import in_waves

_VOCABULARY = "shared_vocabulary.json"  # CTranslate2 writes it
_MOST_HYPOTHESES = 10


class _Translated(NamedTuple):
    """A sentence, or one of the fragments of a long one, and its translation."""

    fragment: Fragment  # as it was last spelled
    previous: Previous  # if it was read
    words: list[OutputWord]
    output: Output | None  # None if the fragment was copied


class PretrainedEngine:
    """Beam search with a pretrained model, as an `Engine` and a `Scorer`."""

    # It copies numbers well unaided, and can then write "7pm" as the target language does.
    forces_numbers = False

    def __init__(
        self,
        folder: Path,
        processors: tuple[TextProcessor, TextProcessor],
        settings: SearchSettings,
        reads_context: bool,
        threads: int,
    ) -> None:
        vocabulary = json.loads((folder / _VOCABULARY).read_bytes())
        self._codec = Codec(folder, Prompt.load(folder), vocabulary, processors)
        self._search = Search(folder, self._codec, settings, threads)
        self._reads_context = reads_context

    def translate(self, request: Request) -> list[list[Hypothesis]]:
        """The n-best list of each sentence, translated after the one before and its translation."""
        sources, given = request.sentences, request.given
        split = [
            [] if n in given else stand_ins.read_sentence(source, terms, self._codec)
            for n, (source, terms) in enumerate(
                zip(sources, request.terms or [()] * len(sources), strict=True)
            )
        ]
        first_source, _ = request.previous or ("", "")
        before = [first_source, *sources]
        found: dict[int, list[_Translated]] = {}
        known: dict[tuple[Fragment, Previous], _Translated] = {}

        def translate(numbers: list[int], targets: list[str]) -> list[str]:
            wanted = [
                [(fragment, (before[n], target) if target else None) for fragment in split[n][:1]]
                + [(fragment, None) for fragment in split[n][1:]]
                for n, target in zip(numbers, targets, strict=True)
            ]
            new = list(dict.fromkeys(job for jobs in wanted for job in jobs if job not in known))
            known.update(zip(new, self._translate(new, request.with_links), strict=True))
            found.update(
                (n, [known[job] for job in jobs]) for n, jobs in zip(numbers, wanted, strict=True)
            )
            return [given[n] if n in given else _text(found[n]) for n in numbers]

        if self._reads_context:
            in_waves(request, translate)
        else:
            translate(list(range(len(sources))), [""] * len(sources))
        sentences = [found[n] for n in range(len(sources))]
        _warn_of_unfinished(sentences)
        others = self._alternatives(sentences, min(request.nbest, _MOST_HYPOTHESES))
        return [
            [Hypothesis(given[n])]
            if n in given
            else [_hypothesis(parts, request.with_links), *map(Hypothesis, others[n])]
            for n, parts in enumerate(sentences)
        ]

    def score(
        self, sources: Sequence[str], contexts: Sequence[Previous], targets: Sequence[str]
    ) -> list[float]:
        """log P(target | source, context) for each triple."""
        inputs, outputs = [], []
        for source, previous, target in zip(sources, contexts, targets, strict=True):
            read, written, _ = stand_ins.with_stand_ins(source, target, self._codec)
            inputs.append(Input(self._codec.source.encode(read), *self._context(previous)))
            outputs.append(self._codec.target.encode(written))
        return self._search.score(inputs, outputs)

    def _translate(
        self, jobs: Sequence[tuple[Fragment, Previous]], with_links: bool
    ) -> list[_Translated]:
        """Translate each fragment, again while a forced word fails and has another spelling."""
        # One that is not translated is copied: an untranslated sentence is better than a lost one.
        done = [_Translated(part, None, stand_ins.copied(part), None) for part, _ in jobs]
        waiting = {at: part for at, (part, _) in enumerate(jobs) if _has_free_word(part)}
        while waiting:
            inputs = [self._input(fragment, jobs[at][1]) for at, fragment in waiting.items()]
            tried, waiting = waiting, {}
            outputs = self._search.best(inputs, with_links)
            for (at, fragment), output in zip(tried.items(), outputs, strict=True):
                words, failed = self._restore(fragment, output)
                if any(word.written for word in words):
                    previous = jobs[at][1] if output.has_context else None
                    done[at] = _Translated(fragment, previous, words, output)
                if (respelled := stand_ins.respelled(fragment, failed)) != fragment:
                    waiting[at] = respelled
        return done

    def _alternatives(self, sentences: list[list[_Translated]], nbest: int) -> list[list[str]]:
        """The rest of each n-best list. Of a sentence in fragments, only the last is varied."""
        varied = [
            n for n, parts in enumerate(sentences) if nbest > 1 and parts and parts[-1].output
        ]
        last = [sentences[n][-1] for n in varied]
        lists = self._search.ranked([self._input(p.fragment, p.previous) for p in last], nbest)
        others: list[list[str]] = [[] for _ in sentences]
        for n, part, outputs in zip(varied, last, lists, strict=True):
            texts = [_text(sentences[n])]
            for words, failed in (self._restore(part.fragment, output) for output in outputs):
                if words and not failed:
                    texts.append(_text([*sentences[n][:-1], part._replace(words=words)]))
            others[n] = list(islice(dict.fromkeys(texts), 1, nbest))
        return others

    def _input(self, fragment: Fragment, previous: Previous) -> Input:
        return Input(self._codec.source.encode(stand_ins.shown(fragment)), *self._context(previous))

    def _context(self, previous: Previous) -> tuple[Pieces, Pieces]:
        """Both sides of a context. A long one is left out, as no cut would keep them parallel."""
        if not (self._reads_context and previous):
            return [], []
        source, target, _ = stand_ins.with_stand_ins(*previous, self._codec, stand_ins.IN_CONTEXT)
        sides = self._codec.source.encode(source), self._codec.target.encode(target)
        fits = all(0 < len(side) <= self._codec.longest_context for side in sides)
        return sides if fits else ([], [])

    def _restore(
        self, fragment: Fragment, output: Output
    ) -> tuple[list[OutputWord], set[stand_ins.SourceWord]]:
        target = self._codec.target
        return stand_ins.restore(target.decode(output.pieces), fragment, target)


def _has_free_word(fragment: Fragment) -> bool:
    return any(word.forced is None and any(map(str.isalpha, word.text)) for word in fragment)


def _text(parts: Sequence[_Translated]) -> str:
    return " ".join(word.text for part in parts for word in part.words if word.text)


def _hypothesis(parts: list[_Translated], with_links: bool) -> Hypothesis:
    previous = parts[0].previous if parts else None
    words = [w for p in parts if with_links for w in align(p.fragment, p.words, p.output)]
    return Hypothesis(_text(parts), words or (), previous[1] if previous else "")


def _warn_of_unfinished(sentences: list[list[_Translated]]) -> None:
    if count := sum(any(p.output and not p.output.is_finished for p in s) for s in sentences):
        say(f"Warning: {count} translation(s) reached the length limit and may be incomplete.")
