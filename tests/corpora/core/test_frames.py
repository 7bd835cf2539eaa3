import random

import pytest

from anubad_corpora.core import frames
from anubad_corpora.core.compression import zstd


@pytest.mark.parametrize("count", [0, 1, 300])
def test_each_line_is_found_at_its_place_and_any_reader_takes_the_whole(count):
    rng = random.Random(count)
    lines = [rng.randbytes(rng.choice([0, 9, 900])).hex().encode() for _ in range(count)]
    text = b"".join(line + b"\n" for line in lines)
    file = frames.compress_lines(text)
    assert zstd.decompress(file) == text
    placed = list(frames.placed_lines(file))
    assert [line for line, _ in placed] == lines
    assert [frames.line_at(file, *place) for _, place in placed] == lines
    assert (len({frame for _, (frame, _) in placed}) > 1) == (count == 300)


def test_a_cut_file_is_refused():
    with pytest.raises(ValueError, match="damaged"):
        list(frames.placed_lines(frames.compress_lines(b"one\ntwo\n")[:-2]))
