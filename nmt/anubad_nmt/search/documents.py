"""Translating in batches when each sentence needs the translation of the one before.

Taken strictly in order, one document gives batches of one sentence. So a long document is cut
into chunks that advance side by side, each starting from a provisional empty context. A sentence
is translated again whenever the output before it differs from the context that it was given.
When none is left, every sentence has had its predecessor's final output, so the result is that
of the strict order. A corrected context seldom changes more than a sentence or two.
"""

from collections.abc import Callable, Sequence

from anubad_corpora.core.engine import Request

_CHUNKS = 128
_SHORTEST_CHUNK = 8


def in_waves(request: Request, translate: Callable[[list[int], list[str]], list[str]]) -> list[str]:
    """Each sentence's output, given `translate(sentence numbers, their contexts)`."""
    follows = [place > 0 for document in request.documents for place in range(len(document))]
    outputs = [""] * len(follows)
    given: list[str | None] = [None] * len(follows)

    def context(number: int) -> str:
        if number == 0:
            return request.previous[1] if request.previous else ""
        return outputs[number - 1] if follows[number] else ""

    wave = _chunk_starts(follows)
    while wave:
        contexts = [context(number) for number in wave]
        for number, used, output in zip(wave, contexts, translate(wave, contexts), strict=True):
            given[number], outputs[number] = used, output
        successors = (number + 1 for number in wave if number + 1 < len(follows))
        wave = [number for number in successors if given[number] != context(number)]
    return outputs


def _chunk_starts(follows: Sequence[bool]) -> list[int]:
    length = max(_SHORTEST_CHUNK, len(follows) // _CHUNKS)
    starts: list[int] = []
    for number, continues in enumerate(follows):
        if not starts or not continues or number - starts[-1] == length:
            starts.append(number)
    return starts
