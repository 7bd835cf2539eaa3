"""Applying `anubad.checks` to one model's output: choosing a translation of the right polarity,
and telling the checks which words the user chose."""

from collections.abc import Sequence

from anubad.checks.findings import Translated
from anubad.translation.constraints import ConstrainedDecoder
from anubad.translation.source import SourceSentence
from anubad_corpora.core.engine import Hypothesis, Request
from anubad_corpora.text.polarity import Polarity, fold

_RUNNERS_UP = 30
_NEURAL_RUNNERS_UP = 8  # each costs a network a place in its beam
_LONGEST_RERANKED = 400  # characters; the runners-up of a longer sentence differ too little


def keep_polarity(
    decoder: ConstrainedDecoder,
    polarity: Polarity,
    sentences: Sequence[SourceSentence],
    lists: list[list[Hypothesis]],
    request: Request,
) -> None:
    """Where the best hypothesis loses or invents a negation, put first the best that does not.

    Only those sentences are decoded again. As with the constraints, a model of tokenised text is
    left to answer as its decoder does.
    """
    if decoder.preprocessor.source.tokenized or not polarity:
        return
    failed = [
        at
        for at, one in enumerate(sentences)
        if not one.correction
        and len(one.tokens) <= _LONGEST_RERANKED
        and polarity.mismatch(one.tokens, lists[at][0].text)
    ]
    if not failed:
        return
    retry = Request(
        [[sentences[at].tokens] for at in failed],
        terms=[sentences[at].all_terms(lists[at][0].text) for at in failed],
        nbest=_NEURAL_RUNNERS_UP if decoder.engine.forces_numbers else _RUNNERS_UP,
        with_links=request.with_links,
    )
    for at, hypotheses in zip(failed, decoder.engine.translate(retry), strict=True):
        sentence = sentences[at]
        for found in hypotheses:
            is_faithful = not polarity.mismatch(sentence.tokens, found.text)
            if is_faithful and decoder.passes(sentence, found.text):
                others = [other for other in lists[at] if other.text != found.text]
                lists[at] = [found, *others][: request.nbest]
                sentence.repairs.clear()
                break


def as_translated(sentence: SourceSentence, best: Hypothesis) -> Translated:
    """A sentence for the checks, which are not to doubt its terms."""
    terms = [*sentence.terms, *(item.term for item in sentence.expected)]
    if not terms:
        return Translated(sentence.tokens, best.text, (), sentence.repairs, best.truncated)
    tokens = sentence.tokens.split(" ")
    words = (word for start, stop, text in terms for word in [*tokens[start:stop], *text.split()])
    fixed = set(map(fold, words))
    return Translated(sentence.tokens, best.text, fixed, sentence.repairs, best.truncated)
