"""Rewriting another engine's drafts with a network that was trained to, as in a hybrid.

The search reads the draft, but the candidates are then scored without it. A network that sees a
draft finds any copy of it likely, its faults included, and so is no judge of it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from anubad_corpora.core.engine import Term
from anubad_nmt.data.context import compose
from anubad_nmt.data.subwords import EMPTY, END, Subwords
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
    score: float  # the network's log probability, given the source and the context alone
    subwords: int  # with END


def revise(
    model: Transformer, subwords: Subwords, search: BeamSearch, sentences: Sequence[Drafted]
) -> list[list[Revision]]:
    """For each sentence, its draft and then the other translations that the search finds.

    There are none for a sentence longer than any in training, as its draft cannot be cut with it.
    """
    wanted, guided = [], []
    for number, (source, terms, context, draft) in enumerate(sentences):
        words = mark_placeholders(source, terms, subwords)
        if split_long(words, subwords, model.config.longest_source) != [words]:
            continue
        ids, (context_ids,) = encode_source(words, subwords), subwords.encode([context])
        drafted = encode_draft(draft, words, subwords)
        unguided = compose(model.config, ids, context_ids, draft=EMPTY)
        wanted.append((number, words, drafted, unguided))
        guided.append(compose(model.config, ids, context_ids, draft=drafted))

    owners, examples = [], []
    searched = search.ranked(guided, search.beam)
    for (number, words, drafted, unguided), hypotheses in zip(wanted, searched, strict=True):
        draft = sentences[number].draft
        distinct = {draft: drafted}
        for hypothesis in hypotheses:
            if not hypothesis.truncated:
                output = restore_placeholders(hypothesis.ids, words, subwords)
                distinct.setdefault(" ".join(word.text for word in output) or draft, hypothesis.ids)
        for text, ids in distinct.items():
            owners.append((number, text))
            examples.append(unguided._replace(target=np.append(ids, np.int32(END))))

    found: list[list[Revision]] = [[] for _ in sentences]
    for (number, text), scores in zip(owners, score_tokens(model, examples), strict=True):
        found[number].append(Revision(text, float(scores.sum()), len(scores)))
    return [
        scored or [Revision(sentence.draft, 0.0, 1)]
        for sentence, scored in zip(sentences, found, strict=True)
    ]
