"""Translated sentences, each in one fragment or several, and the hypotheses made of them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from anubad_corpora.core.engine import AlignedWord, Hypothesis, Segment, Term
from anubad_corpora.core.progress import say
from anubad_nmt.data.context import Example
from anubad_nmt.data.subwords import Subwords
from anubad_nmt.network.transformer import Transformer
from anubad_nmt.search.attention_links import WordLink, link_words, read_attention
from anubad_nmt.search.placeholders import OutputWord, SourceWords


class Fragment(NamedTuple):
    """A translated sentence, or one of the fragments of a long one."""

    words: SourceWords
    context: str
    example: Example  # its target is what the network wrote
    output: list[OutputWord]
    truncated: bool


def text_of(fragments: Sequence[Fragment]) -> str:
    """The translation that these fragments make."""
    return " ".join(token.text for fragment in fragments for token in fragment.output)


def as_hypotheses(sentences: list[list[Fragment]]) -> list[Hypothesis]:
    """Each sentence's hypothesis, with one warning if any was cut short."""
    if truncated := sum(any(fragment.truncated for fragment in parts) for parts in sentences):
        say(f"Warning: {truncated} translation(s) reached the length limit and may be incomplete.")
    return [
        Hypothesis(
            text_of(fragments),
            context=fragments[0].context if fragments else "",
            truncated=any(fragment.truncated for fragment in fragments),
        )
        for fragments in sentences
    ]


def link_sentences(
    model: Transformer, subwords: Subwords, sentences: list[list[Fragment]]
) -> Iterator[list[WordLink]]:
    """The word alignment of each sentence, across its fragments."""
    examples = [fragment.example for fragments in sentences for fragment in fragments]
    attention = iter(read_attention(model, examples))
    for fragments in sentences:
        links, written = [], 0
        for fragment in fragments:
            pairs = link_words(fragment.words, fragment.output, next(attention), subwords)
            links += [(source, written + target) for source, target in pairs]
            written += len(fragment.output)
        yield links


def with_links(hypothesis: Hypothesis, links: list[WordLink], terms: Sequence[Term]) -> Hypothesis:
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
