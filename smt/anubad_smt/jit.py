"""The compile policy, and the only module that imports numba.

Kernels run without the GIL and without numba's reference counting, which would cost more than
the work in their inner loops. So a kernel may not allocate, copy a slice or return an array:
Python validates and allocates, and the kernel fills buffers and returns scalars.
"""

import os
import pickle
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
import xxhash
from numba.core import event
from numba.core.caching import FunctionCache
from numba.cpython.unsafe import numbers

from anubad_corpora.progress import say
from anubad_corpora.ragged import Array, Ragged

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

trailing_zeros: Callable[[Any], Any] = numbers.trailing_zeros


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache the machine code."""
    compiled = numba.njit(**_OPTIONS)(function)
    others = numba.config.CACHE_DIR
    with suppress(RuntimeError):  # no home, or nowhere to write, so compile in every process
        numba.config.CACHE_DIR = str(_cache_folder(function.__module__))
        compiled._cache = _QuickCache(function)
    numba.config.CACHE_DIR = others
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a helper into the kernels that call it. Python cannot call it."""
    compiler = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)
    return cast(Function, compiler(function))


def _row(rows: Ragged, index: int) -> Array:
    return rows.values[rows.offsets[index] : rows.offsets[index + 1]]


# `Ragged.row` for kernels. numba pastes it in before typing, so no array is really returned.
row: Callable[[Ragged, int], Array] = numba.njit(inline="always")(_row)


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """numba would import its whole compiler before loading. Our machine code needs none of it."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return self._load_overload(signature, context)
        except (OSError, EOFError, pickle.UnpicklingError):  # cut short, as by a power failure
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # on a full disk, the kernel still runs
            super().save_overload(signature, compiled)


def _cache_folder(module: str) -> Path:
    """numba notices a change to a kernel's own file only, so name the folder by all it imports."""
    root = os.environ.get("ANUBAD_CACHE") or platformdirs.user_cache_dir("anubad")
    return Path(root, _source_digest(module) + "-checked" * bool(numba.config.BOUNDSCHECK))


@cache
def _source_digest(module: str) -> str:
    path = Path(__file__).parent.joinpath(*module.split(".")[1:]).with_suffix(".py")
    source = path.read_text(encoding="utf-8") if path.exists() else ""
    imported = re.findall(r"^from (anubad_smt\.[\w.]+) import", source, re.MULTILINE)
    return xxhash.xxh3_64_hexdigest("".join([source, *map(_source_digest, imported)]).encode())


class _ExplainTheWait(event.Listener):  # type: ignore[misc]
    explained = False

    def on_start(self, compiling: Any) -> None:
        ours = compiling.data["dispatcher"].py_func.__module__.startswith("anubad_smt")
        if ours and not self.explained:
            self.explained = True
            say("Compiling for this machine. That takes up to half a minute, the first time only.")

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _ExplainTheWait())
