"""How kernels are compiled and cached. Only this folder imports numba.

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
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
import xxhash
from numba.core import event
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from numba.cpython.unsafe import numbers

import anubad_smt
from anubad_corpora.core.progress import say
from anubad_corpora.core.ragged import Array, Ragged
from anubad_corpora.core.source_code import digest_code, digest_modules
from anubad_smt.kernels.compiler import HelperCompiler, KernelCompiler, ignore_constants

Function = TypeVar("Function", bound=Callable[..., Any])
Record = Any  # one element of a structured array

_OPTIONS = {
    "nogil": True,
    "_nrt": False,
    "error_model": "numpy",
    # Enough to vectorise sums. The other fast-math flags would break comparisons with infinity.
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "no_cfunc_wrapper": True,
}
_CHECKSUM_BYTES = 8

trailing_zeros: Callable[[Any], Any] = numbers.trailing_zeros


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache the machine code."""
    compiled = numba.njit(pipeline_class=KernelCompiler, **_OPTIONS)(function)
    with suppress(OSError, RuntimeError):  # no source file or no home: compile in every process
        compiled._cache = _KernelCache(function)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a helper into the kernels that call it. Python cannot call it."""
    options = {"forceinline": True, "no_cpython_wrapper": True, **_OPTIONS}
    helper = numba.njit(pipeline_class=HelperCompiler, **options)(function)
    ignore_constants(helper)
    return cast(Function, helper)


def cache_folder(function: Callable[..., Any]) -> Path:
    """Where the machine code of the kernels in this function's module is kept."""
    root = os.environ.get("ANUBAD_CACHE") or platformdirs.user_cache_dir("anubad")
    return Path(root, _source_digest(function.__module__, function.__code__.co_filename))


def _row(rows: Ragged, index: int) -> Array:
    return rows.values[rows.offsets[index] : rows.offsets[index + 1]]


# `Ragged.row` for kernels. numba pastes it in before typing, so no array is really returned.
row: Callable[[Ragged, int], Array] = numba.njit(inline="always")(_row)


class _KernelCache(NullCache):  # type: ignore[misc]
    """A kernel's machine code on disk: one file for each signature, which starts with a checksum.

    numba's own cache runs whatever bytes it finds, notices a change to the kernel's own file only,
    is tied to that file's path, and imports the whole compiler before loading. Here a file that is
    damaged or half written is a miss, so writers need neither a lock nor a rename. The folder is
    named after a digest of the source, so edited code never finds what was compiled before.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._folder = cache_folder(function)
        self._name = f"{function.__name__}-{function.__code__.co_firstlineno}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            stored = memoryview(self._path(signature, context.codegen()).read_bytes())
        except OSError:
            return None
        checksum, pickled = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if checksum != xxhash.xxh3_64_digest(pickled):
            return None
        try:
            compiled_for, parts = pickle.loads(pickled)
        except (ImportError, AttributeError):  # an argument's class has moved
            return None
        # Two classes can share a name, and so a file.
        return CompileResult._rebuild(context, *parts) if compiled_for == signature else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # addresses that hold in this process only
            return
        pickled = dumps((signature, compiled._reduce()))
        with suppress(OSError):  # on a full or read-only disk, the kernel still runs
            self._folder.mkdir(parents=True, exist_ok=True)
            path = self._path(signature, compiled.codegen)
            path.write_bytes(xxhash.xxh3_64_digest(pickled) + pickled)

    def _path(self, signature: Any, codegen: Any) -> Path:
        versions = sys.implementation.cache_tag, numba.__version__
        key = [*map(str, signature)], codegen.magic_tuple(), versions, numba.config.BOUNDSCHECK
        return self._folder / f"{self._name}-{xxhash.xxh3_64_hexdigest(repr(key).encode())}.kernel"


@cache
def _source_digest(module: str, file: str) -> str:
    """A digest of all that a module's kernels can compile in: helpers, constants and fields."""
    if module.startswith("anubad_smt."):
        return digest_modules([module])
    # The imports of a test or a script are not followed, so the whole engine counts.
    return xxhash.xxh3_64_hexdigest(Path(file).read_bytes() + digest_code(anubad_smt).encode())


class _CompilationNotice(event.Listener):  # type: ignore[misc]
    """Tells the user, once, why nothing seems to happen."""

    explained = False

    def on_start(self, compiling: Any) -> None:
        ours = compiling.data["dispatcher"].py_func.__module__.startswith("anubad_smt")
        if ours and not self.explained:
            self.explained = True
            say("Compiling for this machine. That takes up to half a minute, the first time only.")

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
