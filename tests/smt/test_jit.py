import os
import subprocess
import sys

import numpy as np
import pytest

from anubad_smt.jit import kernel

PROGRAM = """
import sys
import numpy as np
from anubad_smt.jit import kernel

@kernel
def second(values):
    return values[1]

print(second(np.arange(3)), "numba.np.linalg" in sys.modules)
"""


def test_a_second_process_loads_the_kernel_without_the_compiler(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, tmp_path / "program.py"]
    environment = os.environ | {"ANUBAD_CACHE": str(tmp_path / "cache")}
    outputs = [subprocess.check_output(command, env=environment).split() for _ in range(2)]
    assert outputs == [[b"1", b"True"], [b"1", b"False"]]
    (index,) = (tmp_path / "cache").rglob("*.nbi")
    index.write_bytes(b"")  # as a power failure leaves it
    assert subprocess.check_output(command, env=environment).split() == [b"1", b"True"]
    assert index.stat().st_size


@pytest.mark.skipif(os.environ.get("NUMBA_BOUNDSCHECK") != "1", reason="for make test-bounds")
def test_bounds_are_really_checked():
    with pytest.raises(IndexError):
        item(np.arange(3), 3)


@kernel
def item(values, index):
    return values[index]
