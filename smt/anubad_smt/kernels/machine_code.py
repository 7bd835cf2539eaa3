"""A compiled kernel: keeping it in a file, and calling it without numba.

Importing numba takes longer than loading a model does, and is needed only to compile. What it
compiles is an object file whose entry point is a function of Python's C API, which unpacks the
arguments, releases the GIL and reports errors. LLVM alone can link that into this process.
"""

import builtins
import ctypes
import json
import math
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any, NamedTuple, Self

import xxhash
from llvmlite import binding as llvm

Linked = Callable[[tuple[Any, ...]], Any]  # takes the kernel's arguments as one tuple

_CHECKSUM_BYTES = 8
_ENTRY = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)

_linkers: list[Any] = []  # each owns the memory of one kernel's code


class MachineCode(NamedTuple):
    """One kernel, compiled for one signature.

    Its file starts with a checksum. One that is damaged or half written counts as missing, so
    writers need neither a lock nor a rename.
    """

    entry: str  # the symbol of its entry point
    environment: str  # of numba's pointer to Python constants: a kernel has none, but it is tested
    needs: list[str]  # the symbols that this process must provide
    object_file: bytes

    @classmethod
    def load(cls, path: Path) -> Self | None:
        """What `save` wrote, if it is whole and can be linked."""
        try:
            stored = path.read_bytes()
        except OSError:
            return None
        checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if checksum != xxhash.xxh3_64_digest(content):
            return None
        header, _, object_file = content.partition(b"\n")
        code = cls(**json.loads(header), object_file=object_file)
        _provide_symbols()
        return code if all(map(llvm.address_of_symbol, code.needs)) else None

    def save(self, path: Path) -> None:
        """Write it if possible. On a full or read-only disk, the kernel still runs."""
        symbols = {"entry": self.entry, "environment": self.environment, "needs": self.needs}
        content = json.dumps(symbols).encode() + b"\n" + self.object_file
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(xxhash.xxh3_64_digest(content) + content)

    def link(self) -> Linked:
        """Make it callable. Nothing checks that its arguments have the right types."""
        _provide_symbols()
        linker = _new_linker()
        linker.add_object_file(llvm.ObjectFileRef.from_data(self.object_file))
        linker.finalize_object()
        environment = linker.get_global_value_address(self.environment)
        ctypes.c_void_p.from_address(environment).value = environment
        entry = partial(_ENTRY(linker.get_function_address(self.entry)), None)
        return lambda arguments: entry(arguments, None)


@cache
def describe_platform() -> str:
    """All that machine code depends on besides its source: versions, processor and settings."""
    settings = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
    versions = sys.implementation.cache_tag, (_numba_folder() / "_version.py").read_bytes()
    processor = [llvm.get_process_triple(), llvm.get_host_cpu_name()]
    with suppress(RuntimeError):  # LLVM cannot list every processor's features
        processor.append(llvm.get_host_cpu_features().flatten())
    return repr((versions, processor, settings))


def _new_linker() -> Any:
    """Each kernel has its own, since those of different runs may use one name for two things."""
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    _linkers.append(linker := llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine))
    return linker


@cache
def _provide_symbols() -> None:
    """Name what numba's code expects to find, as numba does when it is imported."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    _new_linker()  # which makes this process's own symbols known
    llvm.add_symbol("_Py_NoneStruct", id(None))
    for name, value in vars(builtins).items():
        if isinstance(value, type) and issubclass(value, BaseException):
            llvm.add_symbol(f"PyExc_{name}", id(value))
    for name, address in _c_helpers().items():
        llvm.add_symbol(f"numba_{name}", address)
        if hasattr(math, name.removesuffix("f")) and not llvm.address_of_symbol(name):
            llvm.add_symbol(name, address)


def _c_helpers() -> dict[str, int]:
    """The addresses in numba's C library, which is loaded without the package around it."""
    spec = PathFinder.find_spec("_helperlib", [str(_numba_folder())])
    assert spec and spec.loader, "pyproject.toml allows only versions of numba that have it"
    spec.loader.exec_module(library := module_from_spec(spec))
    return dict(library.c_helpers)


def _numba_folder() -> Path:
    spec = find_spec("numba")
    if not spec or not spec.origin:
        raise ModuleNotFoundError("No module named 'numba'", name="numba")
    return Path(spec.origin).parent
