"""The LLVM code behind instructions.py, as extensions of numba. Only compiling imports it."""

import operator
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.cpython.unsafe import numbers

from anubad_smt.kernels.simd import LANES

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_ROWS = types.Array(types.float32, 2, "C")


class _LanesType(types.Type):  # type: ignore[misc]
    pass


class _LanesModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_LANES = _LanesType("lanes")
extending.register_model(_LanesType)(_LanesModel)


def _as_vector(context: Any, builder: Any, value: Any, numba_type: Any) -> Any:
    if numba_type == _LANES:
        return value
    number = context.cast(builder, value, numba_type, types.float32)
    first = builder.insert_element(_VECTOR(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    rows = context.make_array(_ROWS)(context, builder, arguments[0])
    index = [context.cast(builder, arguments[1], signature.args[1], types.intp), cgutils.intp_t(0)]
    checked = context.enable_boundscheck
    first = cgutils.get_item_pointer(context, builder, _ROWS, rows, index, boundscheck=checked)
    return builder.bitcast(first, _VECTOR.as_pointer())


def _load(_: Any, rows: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return (_LANES(rows, index), generate) if rows == _ROWS else None


def _store(_: Any, rows: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = _as_vector(context, builder, arguments[2], signature.args[2])
        builder.store(vector, _address(context, builder, signature, arguments), align=4)
        return context.get_dummy_value()

    return (types.none(rows, index, value), generate) if rows == _ROWS else None


def _every_lane(_: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _as_vector(context, builder, arguments[0], signature.args[0])

    return _LANES(number), generate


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


load, store = extending.intrinsic(_load), extending.intrinsic(_store)
every_lane, prefetch = extending.intrinsic(_every_lane), extending.intrinsic(_prefetch)
trailing_zeros = numbers.trailing_zeros


def _define(operation: Any, instruction: str) -> None:
    """Make a Python operator on vectors compile to one LLVM instruction."""

    def result_type(left: Any, right: Any) -> Any:
        return _LANES if _LANES in (left, right) else None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        typed = zip(arguments, signature.args, strict=True)
        vectors = [_as_vector(context, builder, *argument) for argument in typed]
        return getattr(builder, instruction)(*vectors, flags=["contract"])

    extending.type_callable(operation)(lambda _: result_type)
    for operands in ((_LANES, _LANES), (_LANES, types.Number), (types.Number, _LANES)):
        extending.lower_builtin(operation, *operands)(generate)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), _instruction)
    _define(getattr(operator, f"i{_name}"), _instruction)
