import os
import subprocess
import sys

import numpy as np
import pytest

from anubad_smt.kernels.jit import kernel

PROGRAM = """
import sys
import numpy as np
from anubad_smt.kernels.jit import kernel

@kernel
def second(values):
    return values[1]

print(second(np.arange(3)), "numba.np.linalg" in sys.modules)
"""


def run(tmp_path, folder, program):
    """The kernel's result, and whether it was compiled."""
    (tmp_path / folder).mkdir()
    (tmp_path / folder / "program.py").write_text(program)
    environment = os.environ | {"ANUBAD_CACHE": str(tmp_path / "cache")}
    command = [sys.executable, tmp_path / folder / "program.py"]
    return subprocess.check_output(command, env=environment, text=True).strip()


def test_the_same_source_anywhere_loads_its_kernel_without_the_compiler(tmp_path):
    assert run(tmp_path, "first", PROGRAM) == "1 True"
    assert run(tmp_path, "copy", PROGRAM) == "1 False"
    assert run(tmp_path, "edited", PROGRAM.replace("values[1]", "values[2]")) == "2 True"


def test_a_damaged_kernel_is_compiled_again(tmp_path, monkeypatch):
    def third(values):
        return values[2]

    def is_compiled():
        fresh = kernel(third)
        assert fresh(np.arange(5)) == 2
        return bool(fresh.stats.cache_misses)

    monkeypatch.setenv("ANUBAD_CACHE", str(tmp_path))
    assert is_compiled()
    (file,) = tmp_path.glob("*/*")
    whole = file.read_bytes()
    damaged = [b"", whole[: len(whole) // 2], bytes(len(whole))]
    for at in (0, 8, whole.index(b"third"), len(whole) // 3, len(whole) - 1):
        damaged.append(whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1 :])
    for contents in damaged:
        file.write_bytes(contents)
        assert is_compiled()
    assert not is_compiled()


@pytest.mark.skipif(os.environ.get("NUMBA_BOUNDSCHECK") != "1", reason="for make test-bounds")
def test_bounds_are_really_checked():
    with pytest.raises(IndexError):
        item(np.arange(3), 3)


@kernel
def item(values, index):
    return values[index]
