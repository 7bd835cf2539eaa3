"""A trained network behind an interface of token strings. It keeps nothing between calls."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from anubad_corpora.core.engine import Hypothesis, Previous, Request, Term
from anubad_corpora.core.errors import AnubadError
from anubad_nmt.data.context import Example, after_break, compose
from anubad_nmt.data.subwords import END, Ids, Subwords
from anubad_nmt.network.files import load_network
from anubad_nmt.network.hardware import choose_device, choose_precision, has_int8
from anubad_nmt.network.transformer import Transformer
from anubad_nmt.search.beam import BeamSearch
from anubad_nmt.search.documents import in_waves
from anubad_nmt.search.fragments import (
    Fragment,
    as_hypotheses,
    link_sentences,
    text_of,
    with_links,
)
from anubad_nmt.search.long_sentences import split_long
from anubad_nmt.search.placeholders import (
    OutputWord,
    SourceWords,
    encode_source,
    mark_placeholders,
    restore_placeholders,
)
from anubad_nmt.search.revisions import Drafted, Revision, revise
from anubad_nmt.search.scoring import score_tokens
from anubad_nmt.search.shortlist import Shortlist, load_shortlist
from anubad_nmt.settings import DecodingSettings

NO_PREVIOUS = ("", "")
_LEAST_SIMILARITY = 0.8  # a more distant match misleads the network more than it helps


class _Input(NamedTuple):
    """All that the translation of one fragment depends on."""

    words: SourceWords
    context: str


class NeuralEngine:
    """Beam search with a trained network, as an `Engine` and a `Scorer`."""

    forces_numbers = True

    def __init__(
        self,
        model: Transformer,
        subwords: Subwords,
        settings: DecodingSettings,
        shortlist: Shortlist | None = None,
    ) -> None:
        """bfloat16 is used on a CPU that has it, where a row of a product does not depend on the
        other rows, so batching cannot change a translation.

        A setting cannot demand what the hardware lacks, as models move between machines.
        """
        device = choose_device("cpu" if settings.device == "cpu" else "auto")
        exact = settings.precision == "float32" or device.type == "cuda"
        precision = choose_precision("float32" if exact else "auto", device)
        if settings.precision == "int8" and has_int8(device):
            precision = torch.int8
        self._model = model.to(device).frozen(precision)
        self._config, self._subwords = model.config, subwords
        self._search = BeamSearch(
            self._model,
            settings.beam,
            settings.length_penalty,
            shortlist,
            settings.shortlist,
            settings.coverage,
        )

    @classmethod
    def load(
        cls,
        network: Path,
        subwords: Path,
        settings: DecodingSettings,
        shortlist: Path | None = None,
    ) -> "NeuralEngine":
        """The engine for a network, its subwords and its shortlist, each in its folder."""
        model, vocabulary = load_network(network), Subwords.load(subwords)
        if len(vocabulary) != model.config.vocabulary:
            raise AnubadError(f"{subwords} is not the vocabulary of {network}; train again.")
        listed = load_shortlist(shortlist, len(vocabulary)) if shortlist else None
        return cls(model, vocabulary, settings, listed)

    @property
    def reads_translations(self) -> bool:
        """Whether a sentence must wait for the translation of the one before."""
        return self._config.side == "target"

    @property
    def survives_fork(self) -> bool:
        """Whether the network is on the CPU."""
        return self._model.device.type == "cpu"

    def translate(self, request: Request) -> list[list[Hypothesis]]:
        """The n-best list of each sentence, translated in the context of the one before.

        Links and n-best lists each cost another pass, and never change the best text. A network
        with a pointer reads a close match as it would an earlier sentence, and may copy from it.
        """
        sources, documents, given = request.sentences, request.documents, request.given
        terms = request.terms or [()] * len(sources)
        split = list(map(self._split, sources, terms))
        found: dict[int, list[Fragment]] = {}

        def translate(numbers: list[int], contexts: list[str]) -> list[str]:
            wanted = [[] if n in given else split[n] for n in numbers]
            if self._config.has_pointer and self.reads_translations:
                contexts = list(map(partial(_after_match, request), numbers, contexts))
            wave = self._translate(wanted, contexts)
            found.update(zip(numbers, wave, strict=True))
            return [given[n] if n in given else text_of(found[n]) for n in numbers]

        if self.reads_translations:
            in_waves(request, translate)
        else:
            before = [source for document in documents for source in ["", *document][:-1]]
            first, _ = request.previous or NO_PREVIOUS
            translate(list(range(len(sources))), [first, *before[1:]][: len(sources)])
        sentences = [found[n] for n in range(len(sources))]
        best = as_hypotheses(sentences)
        if request.with_links:
            links = link_sentences(self._model, self._subwords, sentences)
            best = list(map(with_links, best, links, terms))
        lists = [[Hypothesis(given[n]) if n in given else one] for n, one in enumerate(best)]
        if request.nbest > 1:
            for listed, others in zip(
                lists, self._alternatives(sentences, request.nbest), strict=True
            ):
                listed += map(Hypothesis, others)
        return lists

    def translate_in_contexts(
        self, sources: Sequence[str], contexts: Sequence[Previous]
    ) -> list[Hypothesis]:
        """Translate each sentence after a given one. With references, this is for evaluation."""
        split = [self._split(source) for source in sources]
        return as_hypotheses(self._translate(split, list(map(self._context_text, contexts))))

    def revise(self, sentences: Sequence[Drafted]) -> list[list[Revision]]:
        """For a hybrid: each sentence's draft and then the network's rewrites, all scored."""
        shortened = [one._replace(context=self._shortened(one.context)) for one in sentences]
        return revise(self._model, self._subwords, self._search, shortened)

    def score(
        self, sources: Sequence[str], contexts: Sequence[Previous], targets: Sequence[str]
    ) -> list[float]:
        """log P(target | source, context) for each triple."""
        return [float(tokens.sum()) for tokens in self.score_subwords(sources, contexts, targets)]

    def score_subwords(
        self, sources: Sequence[str], contexts: Sequence[Previous], targets: Sequence[str]
    ) -> list[NDArray[np.float32]]:
        """For each triple, log P of each of the target's subwords and of the sentence's end.

        Triples with the same source and context share their work, so pass them in one call.
        """
        texts = [
            (source, self._context_text(previous), target, (previous or NO_PREVIOUS)[1])
            for source, previous, target in zip(sources, contexts, targets, strict=True)
        ]
        distinct = list(set(chain.from_iterable(texts)))
        ids = dict(zip(distinct, self._subwords.encode(distinct), strict=True))
        examples = [
            compose(self._config, ids[source], ids[context], ids[target], ids[previous_target])
            for source, context, target, previous_target in texts
        ]
        scores = zip(score_tokens(self._model, examples), targets, strict=True)
        # A 2-to-2 target begins with the previous sentence, which is not scored.
        return [tokens[-len(ids[target]) - 1 :] for tokens, target in scores]

    def _context_text(self, previous: Previous) -> str:
        source, target = previous or NO_PREVIOUS
        return {"none": "", "source": source, "target": target}[self._config.side]

    def _split(self, sentence: str, terms: Sequence[Term] = ()) -> list[SourceWords]:
        words = mark_placeholders(sentence, terms, self._subwords)
        return split_long(words, self._subwords, self._config.longest_source)

    def _translate(
        self, split: list[list[SourceWords]], contexts: list[str]
    ) -> list[list[Fragment]]:
        """Translate each sentence's fragments, all in that sentence's context."""
        wanted = [
            [_Input(words, context) for words in fragments]
            for fragments, context in zip(split, map(self._shortened, contexts), strict=True)
        ]
        found = self._search_all(list(chain.from_iterable(wanted)))
        return [[found[fragment] for fragment in sentence] for sentence in wanted]

    def _shortened(self, context: str) -> str:
        """As much of the end of a context as the network reads."""
        if self._config.side == "none":
            return ""
        if self._config.translates_context and (fragments := self._split(context)):
            # 2-to-2 translates its context too, so that cannot be shortened a subword at a time.
            return " ".join(word.text for word in fragments[-1])
        return " ".join(context.split()[-self._config.context_length :])

    def _search_all(self, inputs: list[_Input]) -> dict[_Input, Fragment]:
        """The translation of each distinct input."""
        inputs = list(dict.fromkeys(inputs))
        examples = list(map(self._compose, inputs))
        found, without_break = {}, []
        for given, example, best in zip(inputs, examples, self._search(examples), strict=True):
            written = example._replace(target=np.append(best.ids, np.int32(END)))
            output = self._restore(best.ids, given.words, given.context)
            found[given] = Fragment(given.words, given.context, written, output, best.truncated)
            if self._config.translates_context and given.context and not output:
                without_break.append(given)
        if without_break:
            alone = self._search_all([given._replace(context="") for given in without_break])
            found |= {given: alone[given._replace(context="")] for given in without_break}
        return found

    def _compose(self, given: _Input) -> Example:
        source = encode_source(given.words, self._subwords)
        return compose(self._config, source, *self._subwords.encode([given.context]))

    def _restore(self, ids: Ids, words: SourceWords, context: str) -> list[OutputWord]:
        if self._config.translates_context and context:
            ids = after_break(ids)
        return restore_placeholders(ids, words, self._subwords) if len(ids) else []

    def _alternatives(self, sentences: list[list[Fragment]], nbest: int) -> Iterator[list[str]]:
        """The rest of each sentence's n-best list.

        Of a sentence in fragments, only the last is varied.
        """
        last = [fragments[-1].example for fragments in sentences if fragments]
        found = iter(self._search.ranked(last, nbest))
        for fragments in sentences:
            texts = [text_of(fragments)]
            for ids, _, truncated in next(found) if fragments else ():
                output = self._restore(ids, fragments[-1].words, fragments[-1].context)
                if output and not truncated:
                    texts.append(text_of([*fragments[:-1], fragments[-1]._replace(output=output)]))
            yield list(dict.fromkeys(texts))[1:nbest]


def _after_match(request: Request, sentence: int, context: str) -> str:
    """A sentence's context, with its match from the memory before it if that is close enough."""
    example = request.examples.get(sentence)
    if example and example.similarity >= _LEAST_SIMILARITY:
        return f"{request.guide(sentence)} {context}"
    return context
