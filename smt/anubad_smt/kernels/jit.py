"""How kernels are compiled and cached. numba is imported only when one must be compiled.

A kernel is a function that numba compiles to machine code. It runs without the GIL and without
numba's reference counting, which would cost more than the work in its inner loops. So it may not
allocate, copy a slice or return an array: Python validates and allocates, and the kernel fills
buffers and returns scalars.

Hot loops index with unsigned casts, as in `values[np.uint32(index)]`. A signed index might be
negative and count from the end, so numba tests it on every access, which also keeps a loop from
being vectorised. A cast says that it is not negative, and changes no result. It goes on the index
alone, because arithmetic that mixes signed and unsigned integers changes their type.

Indices are not checked, unless NUMBA_BOUNDSCHECK=1 is set, as it is by `make test-bounds`.
"""

import os
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cache, update_wrapper
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import platformdirs
import xxhash

import anubad_smt
from anubad_corpora.core.ragged import Array, Ragged
from anubad_corpora.core.source_code import digest_code, digest_modules
from anubad_smt.kernels.machine_code import Linked, MachineCode, describe_platform

Function = TypeVar("Function", bound=Callable[..., Any])
Record = Any  # one element of a structured array

_SCALARS = {bool: np.dtype("?"), int: np.dtype("i8"), float: np.dtype("f8"), type(None): None}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache the machine code."""
    return cast(Function, update_wrapper(_Kernel(function), function))


def inline(function: Function) -> Function:
    """Compile a helper into the kernels that call it. Python cannot call it."""
    return cast(Function, Deferred(lambda: _compiler().as_helper(function)))


def cache_folder(function: Callable[..., Any]) -> Path:
    """Where the machine code of the kernels in this function's module is kept."""
    root = os.environ.get("ANUBAD_CACHE") or platformdirs.user_cache_dir("anubad")
    return Path(root, _source_digest(function.__module__, function.__code__.co_filename))


class Deferred:
    """Stands for one of numba's functions, and makes it when a kernel that calls it is compiled."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self._make = cache(make)

    @property
    def _numba_type_(self) -> Any:
        return _compiler().type_of(self._make())


class _Pasted(Deferred):
    """A helper whose body numba pastes in before typing, so that it may return an array."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(lambda: _compiler().as_helper(function))
        self.py_func, self.targetoptions = function, {"inline": "always"}


def _row(rows: Ragged, index: int) -> Array:
    return rows.values[rows.offsets[index] : rows.offsets[index + 1]]


row = cast(Callable[[Ragged, int], Array], _Pasted(_row))  # `Ragged.row` for kernels


class _Kernel(Deferred):
    """A function with its machine code for each signature, from the cache or else compiled.

    numba's own cache runs whatever bytes it finds, notices a change to the kernel's own file only,
    and is tied to that file's path. Here the folder is named after a digest of the source, so
    edited code never finds what was compiled before.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(lambda: _compiler().as_kernel(function))
        self._linked: dict[Hashable, Linked] = {}
        self._lock, self._stem = threading.Lock(), None
        with suppress(OSError, RuntimeError):  # no source file or no home: compile in every process
            name = f"{function.__name__}-{function.__code__.co_firstlineno}"
            self._stem = cache_folder(function) / name

    def __call__(self, *arguments: Any) -> Any:
        signature = _type_of(arguments)
        if (linked := self._linked.get(signature)) is None:
            with self._lock:
                if signature not in self._linked:
                    self._linked[signature] = self._machine_code(signature, arguments).link()
            linked = self._linked[signature]
        return linked(arguments)

    def _machine_code(self, signature: Hashable, arguments: tuple[Any, ...]) -> MachineCode:
        key = xxhash.xxh3_64_hexdigest(f"{signature!r} {describe_platform()}".encode())
        path = self._stem and Path(f"{self._stem}-{key}.kernel")
        if path and (cached := MachineCode.load(path)):
            return cached
        compiled: MachineCode = _compiler().compile_kernel(self._make(), arguments)
        if path:
            compiled.save(path)
        return compiled


def _type_of(value: Any) -> Hashable:
    """All about an argument that its kernel's machine code depends on."""
    if isinstance(value, np.ndarray):
        flags = value.flags
        layout = "C" if flags.c_contiguous else "F" if flags.f_contiguous else "any"
        return value.dtype, value.ndim, layout, flags.writeable
    if isinstance(value, tuple):
        return type(value), getattr(value, "_fields", ()), *map(_type_of, value)
    if isinstance(value, np.generic):
        return value.dtype
    if type(value) not in _SCALARS or (type(value) is int and value.bit_length() > 63):
        raise TypeError(f"a kernel cannot take {value!r:.50}")
    return _SCALARS[type(value)]


def _compiler() -> Any:
    from anubad_smt.kernels import compiler

    return compiler


@cache
def _source_digest(module: str, file: str) -> str:
    """A digest of all that a module's kernels can compile in: helpers, constants and fields."""
    if module.startswith("anubad_smt."):
        return digest_modules([module])
    # The imports of a test or a script are not followed, so the whole engine counts.
    return xxhash.xxh3_64_hexdigest(Path(file).read_bytes() + digest_code(anubad_smt).encode())
