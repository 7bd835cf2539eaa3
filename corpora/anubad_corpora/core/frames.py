"""Lines in a Zstandard file of small frames, so that one can be read without all those before it.

Any Zstandard reader takes such a file as a whole. A line's place is the offset of its frame in the
file, and its own offset in the frame.
"""

from collections.abc import Iterator
from mmap import mmap

from anubad_corpora.core.compression import zstd

_FRAME_BYTES = 1 << 16  # of text; a frame goes on to the end of its last line
_MOST_BYTES = 1 << 28  # in a frame that is read


def compress_lines(text: bytes) -> bytes:
    """Frames that hold this text, which is of whole lines."""
    frames, start = list[bytes](), 0
    while start < len(text) or not frames:
        stop = text.find(b"\n", start + _FRAME_BYTES) + 1 or len(text)
        frames.append(zstd.compress(text[start:stop]))
        start = stop
    return b"".join(frames)


def placed_lines(file: mmap) -> Iterator[tuple[bytes, tuple[int, int]]]:
    """Each line, and its place. Raises ValueError if the file is not of such frames."""
    frame = 0
    while frame < len(file):
        (text, following), offset = _read_frame(file, frame), 0
        for line in text.split(b"\n")[:-1]:
            yield line, (frame, offset)
            offset += len(line) + 1
        frame = following


def line_at(file: mmap, frame: int, offset: int) -> bytes:
    """The line at a place that `placed_lines` gave."""
    text, _ = _read_frame(file, frame)
    return text[offset : text.find(b"\n", offset)]


def _read_frame(file: mmap, start: int) -> tuple[bytes, int]:
    """A frame's text, and the offset of the next."""
    try:
        stop = start + zstd.get_frame_size(memoryview(file)[start:])
        reader = zstd.ZstdDecompressor()
        text = reader.decompress(file[start:stop], _MOST_BYTES)
    except zstd.ZstdError as error:
        raise ValueError("a compressed text is damaged") from error
    if not reader.eof:
        raise ValueError("a compressed text has too long a line")
    return text, stop
