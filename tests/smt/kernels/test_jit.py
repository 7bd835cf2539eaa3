import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import anubad_corpora
import anubad_smt
from anubad_smt.kernels import compiler
from anubad_smt.kernels.jit import kernel
from anubad_smt.kernels.machine_code import MachineCode

PROGRAM = """
import sys
import numpy as np
from anubad_smt.kernels.jit import kernel

@kernel
def second(values):
    return values[1]

print(second(np.arange(3)), "numba" in sys.modules)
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


CALLER = """
from anubad_corpora.core.toy import SCALE
from anubad_smt.kernels.jit import kernel
from anubad_smt.toy import callee

@kernel
def caller():
    return SCALE * callee()
"""
CALLEES = """
from anubad_smt.kernels.jit import inline

@inline
def first():
    return 1

@inline
def second():
    return 5
"""


def test_an_edit_to_a_callee_a_re_export_or_a_constant_renames_the_cache(tmp_path):
    for package in (anubad_smt, anubad_corpora):
        shutil.copytree(Path(package.__file__).parent, tmp_path / package.__name__)
    toy, constants = tmp_path / "anubad_smt/toy", tmp_path / "anubad_corpora/core/toy.py"
    toy.mkdir()
    (toy / "caller.py").write_text(CALLER)
    (toy / "callees.py").write_text(CALLEES)
    (toy / "__init__.py").write_text("from anubad_smt.toy.callees import first as callee\n")
    constants.write_text("SCALE = 10\n")

    def result_after(file, old, new):
        file.write_text(file.read_text().replace(old, new))
        program = "from anubad_smt.toy.caller import caller; print(caller())"
        environment = os.environ | {"ANUBAD_CACHE": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", program]
        return int(subprocess.check_output(command, cwd=tmp_path, env=environment))

    assert result_after(constants, "", "") == 10
    assert result_after(toy / "callees.py", "return 1", "return 2") == 20
    assert result_after(toy / "__init__.py", "first", "second") == 50
    assert result_after(constants, "10", "100") == 500
    assert len(list((tmp_path / "cache").iterdir())) == 4


def test_a_damaged_kernel_is_compiled_again(tmp_path, monkeypatch):
    def third(values):
        return values[2]

    def is_compiled():
        compiled.clear()
        assert kernel(third)(np.arange(5)) == 2
        return bool(compiled)

    compiled, compile_kernel = [], compiler.compile_kernel
    monkeypatch.setattr(
        compiler, "compile_kernel", lambda *given: compiled.append(1) or compile_kernel(*given)
    )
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
    MachineCode.load(file)._replace(needs=["a_symbol_of_another_numba"]).save(file)
    assert is_compiled()


def test_each_kind_of_array_gets_its_own_machine_code():
    values = np.arange(10, 20)
    assert [item(one, 2) for one in (values, values[::2], values / 4)] == [12, 14, 3]
    with pytest.raises(TypeError, match="a kernel cannot take"):
        item([1, 2, 3], 2)


def test_an_error_in_a_kernel_reaches_python_without_the_compiler(tmp_path):
    program = PROGRAM.replace("return values[1]", "raise ValueError('raised')")
    program = program.replace("print(second(np.arange(3)),", "try: second(np.arange(3))\n#")
    program += "except ValueError as error: print(error)"
    assert run(tmp_path, "first", program) == run(tmp_path, "copy", program) == "raised"


@pytest.mark.skipif(os.environ.get("NUMBA_BOUNDSCHECK") != "1", reason="for make test-bounds")
def test_bounds_are_really_checked():
    with pytest.raises(IndexError):
        item(np.arange(3), 3)


@kernel
def item(values, index):
    return values[index]
