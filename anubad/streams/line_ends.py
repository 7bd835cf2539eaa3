"""Carriage returns in a stream, which end the lines of old Macintosh files."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from anubad.streams.files import Stream
from anubad.translator import Line


def keeping_carriage_returns(
    stream: Stream, batches: Iterable[Sequence[Line]]
) -> Iterator[list[str]]:
    """What `stream` gives, but the text on each side of a carriage return is translated alone."""
    returns: deque[int] = deque()  # the numbers of the lines sent that ended in one

    def split() -> Iterator[Sequence[Line]]:
        sent = 0
        for batch in batches:
            if any("\r" in text for text, _ in batch):
                lines: list[Line] = []
                for text, document in batch:
                    start = sent + len(lines)
                    lines += [(part, document) for part in text.split("\r")]
                    returns.extend(range(start, sent + len(lines) - 1))
                batch = lines
            sent += len(batch)
            yield batch

    received, begun = 0, list[str]()
    for texts in stream(split()):
        joined = [] if returns or begun else texts
        for number, text in enumerate(texts if returns or begun else (), received):
            begun.append(text)
            if returns and returns[0] == number:
                returns.popleft()
            else:
                joined.append("\r".join(begun))
                begun.clear()
        received += len(texts)
        yield joined
