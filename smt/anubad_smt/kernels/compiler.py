"""numba's compiler, without the work that our kernels do not need.

numba optimises each function of a module before it optimises the module, and gives every helper
machine code of its own. Ours are only ever inlined, so they are optimised once, within a kernel.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher
from numba.core.types.misc import unliteral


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


class KernelCompiler(Compiler):  # type: ignore[misc]
    """Compiles a function that Python calls."""

    code_type = _KernelCode

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.code_type(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class HelperCompiler(KernelCompiler):
    """Compiles a function that only kernels call."""

    code_type = _HelperCode


def ignore_constants(helper: CPUDispatcher) -> None:
    """Compile `helper(x, 0)` and `helper(x, 1)` once. numba gives each constant its own type."""
    resolve = helper.get_call_template
    helper.get_call_template = lambda types, named: resolve(tuple(map(unliteral, types)), named)
