"""Rewriting another engine's drafts with a network that was trained to, as in a hybrid."""

from collections.abc import Sequence
from typing import NamedTuple

from anubad_corpora.core.engine import Term
from anubad_nmt.data.context import compose
from anubad_nmt.data.subwords import EMPTY, Subwords
from anubad_nmt.network.transformer import Transformer
from anubad_nmt.search.beam import BeamSearch
from anubad_nmt.search.long_sentences import split_long
from anubad_nmt.search.placeholders import (
    encode_draft,
    encode_source,
    mark_placeholders,
    restore_placeholders,
)
from anubad_nmt.search.scoring import score_tokens


class Drafted(NamedTuple):
    """A sentence with a draft of its translation. All are tokenised."""

    source: str
    terms: Sequence[Term]
    context: str  # the translation of the sentence before
    draft: str


class Revision(NamedTuple):
    """A candidate translation."""

    text: str
    score: float  # the network's log probability
    subwords: int  # with END


def revise(
    model: Transformer, subwords: Subwords, search: BeamSearch, sentences: Sequence[Drafted]
) -> list[list[Revision]]:
    """For each sentence, its draft and then the other translations that the search finds.

    There are none for a sentence longer than any in training, as its draft cannot be cut with it.
    """
    found = [[Revision(sentence.draft, 0.0, 1)] for sentence in sentences]
    wanted, examples = [], []
    for number, (source, terms, context, draft) in enumerate(sentences):
        words = mark_placeholders(source, terms, subwords)
        if split_long(words, subwords, model.config.longest_source) != [words]:
            continue
        target = encode_draft(draft, words, subwords)
        ids = encode_source(words, subwords)
        (context_ids,) = subwords.encode([context])
        wanted.append((number, words))
        examples.append(compose(model.config, ids, context_ids, target, EMPTY, draft=target))

    searched = zip(score_tokens(model, examples), search.ranked(examples, search.beam), strict=True)
    for (number, words), (of_draft, hypotheses) in zip(wanted, searched, strict=True):
        draft = sentences[number].draft
        distinct = {draft: Revision(draft, float(of_draft.sum()), len(of_draft))}
        for hypothesis in hypotheses:
            if not hypothesis.truncated:
                output = restore_placeholders(hypothesis.ids, words, subwords)
                text = " ".join(word.text for word in output) or draft
                length = len(hypothesis.ids) + 1
                distinct.setdefault(text, Revision(text, hypothesis.log_probability, length))
        found[number] = list(distinct.values())
    return found
