"""A trained network behind an interface of token strings. It keeps nothing between calls."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from anubad_corpora.core.engine import AlignedWord, Hypothesis, Previous, Request, Segment, Term
from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.progress import say
from anubad_nmt.data.context import Example, after_break, compose
from anubad_nmt.data.subwords import END, Ids, Subwords
from anubad_nmt.network.files import load_network
from anubad_nmt.network.hardware import choose_device, choose_precision
from anubad_nmt.network.transformer import Transformer
from anubad_nmt.search.attention_links import WordLink, link_words, read_attention
from anubad_nmt.search.beam import BeamSearch
from anubad_nmt.search.documents import in_waves
from anubad_nmt.search.long_sentences import split_long
from anubad_nmt.search.placeholders import (
    OutputWord,
    SourceWords,
    encode_words,
    mark_placeholders,
    restore_placeholders,
)
from anubad_nmt.search.scoring import score_tokens
from anubad_nmt.search.shortlist import Shortlist, load_shortlist
from anubad_nmt.settings import DecodingSettings

NO_PREVIOUS = ("", "")


class _Fragment(NamedTuple):
    """A translated sentence, or one of the fragments of a long one."""

    words: SourceWords
    context: str
    example: Example  # its target is what the network wrote
    output: list[OutputWord]
    truncated: bool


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

        A setting can rule out the GPU or bfloat16 but not demand it: models move between machines.
        """
        device = choose_device("cpu" if settings.device == "cpu" else "auto")
        exact = settings.precision == "float32" or device.type == "cuda"
        precision = choose_precision("float32" if exact else "auto", device)
        self._model = model.to(device).frozen(precision)
        self._config, self._subwords = model.config, subwords
        self._search = BeamSearch(
            self._model, settings.beam, settings.length_penalty, shortlist, settings.shortlist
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

    def translate(self, request: Request) -> list[list[Hypothesis]]:
        """The n-best list of each sentence, translated in the context of the one before.

        Links and n-best lists each cost another pass, and never change the best text.
        """
        sources, documents, given = request.sentences, request.documents, request.given
        terms = request.terms or [()] * len(sources)
        split = list(map(self._split, sources, terms))
        follows = [place > 0 for document in documents for place in range(len(document))]
        previous_source, previous_output = request.previous or NO_PREVIOUS
        found: dict[int, list[_Fragment]] = {}

        def translate(numbers: list[int], contexts: list[str]) -> list[str]:
            wave = self._translate([[] if n in given else split[n] for n in numbers], contexts)
            found.update(zip(numbers, wave, strict=True))
            return [given[n] if n in given else _text(found[n]) for n in numbers]

        if self._config.side == "target":
            in_waves(follows, translate, previous_output)
        else:
            before = [sources[i - 1] if follows[i] else "" for i in range(1, len(sources))]
            translate(list(range(len(sources))), [previous_source, *before][: len(sources)])
        sentences = [found[n] for n in range(len(sources))]
        best = _hypotheses(sentences)
        if request.with_links:
            best = list(map(_with_links, best, self._links(sentences), terms))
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
        return _hypotheses(self._translate(split, list(map(self._context_text, contexts))))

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
    ) -> list[list[_Fragment]]:
        """Translate each sentence's fragments, all in that sentence's context."""
        wanted = [
            [(fragment, context) for fragment in fragments]
            for fragments, context in zip(split, map(self._shortened, contexts), strict=True)
        ]
        found = self._search_all(list(chain.from_iterable(wanted)))
        return [[found[pair] for pair in sentence] for sentence in wanted]

    def _shortened(self, context: str) -> str:
        """As much of the end of a context as the network reads."""
        if self._config.side == "none":
            return ""
        if self._config.translates_context and (fragments := self._split(context)):
            # 2-to-2 translates its context too, so that cannot be shortened a subword at a time.
            return " ".join(word.text for word in fragments[-1])
        return " ".join(context.split()[-self._config.context_length :])

    def _search_all(
        self, pairs: list[tuple[SourceWords, str]]
    ) -> dict[tuple[SourceWords, str], _Fragment]:
        """The translation of each distinct (source, context)."""
        pairs = list(dict.fromkeys(pairs))
        examples = [self._compose(*pair) for pair in pairs]
        found, without_break = {}, []
        for pair, example, best in zip(pairs, examples, self._search(examples), strict=True):
            written = example._replace(target=np.append(best.ids, np.int32(END)))
            found[pair] = _Fragment(*pair, written, self._restore(best.ids, *pair), best.truncated)
            if self._config.translates_context and pair[1] and not found[pair].output:
                without_break.append(pair)
        if without_break:
            alone = self._search_all([(words, "") for words, _ in without_break])
            found |= {pair: alone[pair[0], ""] for pair in without_break}
        return found

    def _compose(self, words: SourceWords, context: str) -> Example:
        source = np.concatenate(encode_words(words, self._subwords), dtype=np.int32)
        return compose(self._config, source, *self._subwords.encode([context]))

    def _restore(self, ids: Ids, words: SourceWords, context: str) -> list[OutputWord]:
        if self._config.translates_context and context:
            ids = after_break(ids)
        return restore_placeholders(ids, words, self._subwords) if len(ids) else []

    def _links(self, sentences: list[list[_Fragment]]) -> Iterator[list[WordLink]]:
        """The word alignment of each sentence, across its fragments."""
        examples = [fragment.example for fragments in sentences for fragment in fragments]
        attention = iter(read_attention(self._model, examples))
        for fragments in sentences:
            links, written = [], 0
            for fragment in fragments:
                pairs = link_words(fragment.words, fragment.output, next(attention), self._subwords)
                links += [(source, written + target) for source, target in pairs]
                written += len(fragment.output)
            yield links

    def _alternatives(self, sentences: list[list[_Fragment]], nbest: int) -> Iterator[list[str]]:
        """The rest of each sentence's n-best list.

        Of a sentence in fragments, only the last is varied.
        """
        last = [fragments[-1].example for fragments in sentences if fragments]
        found = iter(self._search.ranked(last, nbest))
        for fragments in sentences:
            texts = [_text(fragments)]
            for ids, _, truncated in next(found) if fragments else ():
                output = self._restore(ids, fragments[-1].words, fragments[-1].context)
                if output and not truncated:
                    texts.append(_text([*fragments[:-1], fragments[-1]._replace(output=output)]))
            yield list(dict.fromkeys(texts))[1:nbest]


def _hypotheses(sentences: list[list[_Fragment]]) -> list[Hypothesis]:
    if truncated := sum(
        any(fragment.truncated for fragment in fragments) for fragments in sentences
    ):
        say(f"Warning: {truncated} translation(s) reached the length limit and may be incomplete.")
    return [
        Hypothesis(_text(fragments), context=fragments[0].context if fragments else "")
        for fragments in sentences
    ]


def _with_links(hypothesis: Hypothesis, links: list[WordLink], terms: Sequence[Term]) -> Hypothesis:
    """Each word is one segment, except that the words of a term share one."""
    texts = hypothesis.text.split()
    sources: list[list[int]] = [[] for _ in texts]
    for source, target in links:
        sources[target].append(source)
    forced: dict[tuple[int, str], Segment] = {}
    for term in terms:
        segment = Segment(range(term.start, term.stop), "forced")
        forced |= {(at, word): segment for at in segment.tokens for word in term.target.split(" ")}
    words = []
    for text, linked in zip(texts, sources, strict=True):
        segments = (forced[at, text] for at in linked if (at, text) in forced)
        words.append(AlignedWord(text, linked, next(segments, None) or Segment(linked, "network")))
    return hypothesis._replace(words=words)


def _text(fragments: Sequence[_Fragment]) -> str:
    return " ".join(token.text for fragment in fragments for token in fragment.output)
