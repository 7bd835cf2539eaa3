"""numba's compiler, without the work that our kernels do not need.

numba optimises each function of a module before it optimises the module, and gives every helper
machine code of its own. Ours are only ever inlined, so they are optimised once, within a kernel.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.types.misc import unliteral

import anubad_smt.kernels.intrinsics  # noqa: F401 (numba must know them before it starts)
from anubad_corpora.core.progress import say
from anubad_smt.kernels.machine_code import MachineCode

_OPTIONS = {
    "nogil": True,
    "_nrt": False,
    "error_model": "numpy",
    # Enough to vectorise sums. The other fast-math flags would break comparisons with infinity.
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "no_cfunc_wrapper": True,
}


def as_kernel(function: Callable[..., Any]) -> CPUDispatcher:
    """numba's form of a function that Python calls."""
    return numba.njit(pipeline_class=_KernelCompiler, **_OPTIONS)(function)


def as_helper(function: Callable[..., Any]) -> CPUDispatcher:
    """numba's form of a function that only kernels call."""
    options = {"forceinline": True, "no_cpython_wrapper": True, **_OPTIONS}
    helper = numba.njit(pipeline_class=_HelperCompiler, **options)(function)
    # numba gives each constant its own type, and would compile `helper(x, 0)` and `helper(x, 1)`.
    resolve = helper.get_call_template
    helper.get_call_template = lambda types, named: resolve(tuple(map(unliteral, types)), named)
    return helper


def type_of(function: Any) -> Any:
    """The type that numba gives one of its functions."""
    return cpu_target.typing_context.resolve_value_type(function)


def compile_kernel(kernel: CPUDispatcher, arguments: tuple[Any, ...]) -> MachineCode:
    """Its machine code for arguments of these types."""
    if kernel.py_func.__module__.startswith("anubad_smt"):
        _explain_the_wait()
    signature = tuple(map(numba.typeof, arguments))
    kernel.compile(signature)
    compiled = kernel.overloads[signature]
    if compiled.environment.consts or compiled.library.has_dynamic_globals:
        raise TypeError(f"the kernel {kernel.__name__} holds on to objects of this process")
    module = compiled.library._final_module
    declared = (
        one.name for one in [*module.functions, *module.global_variables] if one.is_declaration
    )
    return MachineCode(
        entry=compiled.fndesc.llvm_cpython_wrapper_name,
        environment=compiled.fndesc.env_name,
        needs=[name for name in declared if not name.startswith("llvm.")],
        object_file=compiled.library._compiled_object,
    )


@cache
def _explain_the_wait() -> None:
    say("Compiling for this machine. That takes up to half a minute, the first time only.")


class _KernelCode(JITCodeLibrary):  # type: ignore[misc]
    """The LLVM module of a kernel."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout


class _HelperCode(_KernelCode):
    """The LLVM module of a helper, which kernels link with as it is."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # which makes the copy that kernels get
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"  # so no machine code is made
        super()._finalize_final_module()


class _KernelCompiler(Compiler):  # type: ignore[misc]
    """Compiles a function that Python calls."""

    code_type = _KernelCode

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.code_type(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _HelperCompiler(_KernelCompiler):
    """Compiles a function that only kernels call."""

    code_type = _HelperCode
