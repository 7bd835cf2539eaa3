import os
import random

import numpy as np
import pytest

from anubad_corpora.core.errors import AnubadError
from anubad_corpora.core.vocabulary import Vocabulary
from anubad_smt.kernels import storage
from anubad_smt.kernels.storage import Streamed, load_arrays, pack_words, save_arrays, unpack_words

ARRAYS = {
    "odd": np.arange(3, dtype=np.uint8),
    "none": np.zeros((0, 2), np.float32),
    "records": np.array([(1, 2.5)], [("word", "i4"), ("score", "f4")]),
    "grid": np.arange(12).reshape(3, 4).T,
    "packed": np.arange(-300, 300, 50, np.int32).reshape(3, 4).T,
    "packed none": np.zeros(0, np.int64),
}
COMPRESSED = "packed", "packed none"


@pytest.fixture
def saved(tmp_path):
    save_arrays(tmp_path / "file.bin", "toy", ARRAYS, COMPRESSED)
    return tmp_path / "file.bin"


def test_arrays_come_back_from_the_file_and_from_a_copy(saved):
    copy = saved.with_name("copy")
    pieces = Streamed(ARRAYS["grid"].dtype, (4, 3), np.split(ARRAYS["grid"], [1]))
    save_arrays(copy, "toy", ARRAYS | {"grid": pieces}, COMPRESSED)
    assert copy.read_bytes() == saved.read_bytes()
    for path in (saved, copy):
        loaded = load_arrays(path, "toy", standalone=True)
        assert all(np.array_equal(loaded[name], array) for name, array in ARRAYS.items())


def test_any_cut_or_changed_byte_is_refused_by_name(saved):
    content, draw = saved.read_bytes(), random.Random(0)
    for at in range(len(content)):
        changed = content[:at] + bytes([content[at] ^ draw.randint(1, 255)]) + content[at + 1 :]
        for name, damaged in ((f"cut{at}", content[:at]), (f"changed{at}", changed)):
            saved.with_name(name).write_bytes(damaged)
            with pytest.raises(AnubadError, match=name):
                load_arrays(saved.with_name(name), "toy", standalone=True)


def test_a_change_in_place_is_noticed_whatever_the_file_times(saved):
    before = saved.stat()
    with saved.open("r+b") as file:
        file.seek(-20, os.SEEK_END)
        file.write(b"\xff")
    os.utime(saved, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(AnubadError, match="damaged"):
        load_arrays(saved, "toy", standalone=True)


def test_another_kind_a_newer_format_and_a_compressed_name_are_refused(saved):
    with pytest.raises(AnubadError, match="not an Anubad aligner"):
        load_arrays(saved, "aligner")
    saved.write_bytes(saved.read_bytes().replace(f"toy {storage.FORMAT}".encode(), b"toy 99"))
    with pytest.raises(AnubadError, match="newer"):
        load_arrays(saved, "toy", standalone=True)
    with pytest.raises(AnubadError, match="plain file"):
        save_arrays(saved.with_suffix(".gz"), "toy", ARRAYS)


def test_files_with_the_same_words_share_a_vocabulary_that_cannot_grow():
    first, second, other = (unpack_words(pack_words(Vocabulary([*w]))) for w in ("ab", "ab", "ba"))
    assert first is second and (first["a"], other["a"]) == (3, 4)
    with pytest.raises(KeyError):
        first["c"]
    assert first.copy()["c"] == 5 and "c" not in second
