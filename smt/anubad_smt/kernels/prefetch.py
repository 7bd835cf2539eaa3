"""A hint that a kernel will soon need an element, for loops that would otherwise wait on memory."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from anubad_corpora.core.ragged import Array


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.gep(data, [context.cast(builder, arguments[1], index, types.intp)])
        read, keep, is_data = map(cgutils.int32_t, (0, 3, 1))
        hint = [builder.bitcast(address, cgutils.voidptr_t), read, keep, is_data]
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in hint])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), hint)
        return context.get_dummy_value()

    return types.none(array, index), generate


# The array is flat. An index out of its range does no harm.
prefetch: Callable[[Array, int], None] = extending.intrinsic(_prefetch)
