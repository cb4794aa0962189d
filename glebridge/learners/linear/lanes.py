"""A value that holds one number for each of `LANES` models, and stays in vector registers.

Numba's own vectoriser keeps such a sum in memory, which takes twice as long. LLVM cuts the value
into the registers of whichever processor it compiles for.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 32
_intrinsic: Callable[..., Callable[..., Any]] = intrinsic  # its callers pass no typing context
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _Lanes(types.Type):
    pass


_lanes = _Lanes("Lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Any) -> None:
        super().__init__(manager, lanes, _VECTOR)  # type: ignore[no-untyped-call]


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of a row in a C-ordered float32 table with `LANES` columns: the first two arguments."""
    table = context.make_array(signature.args[0])(context, builder, arguments[0])
    row = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(table.data, _VECTOR.as_pointer()), [row])


@_intrinsic
def load(typing: Any, table: Any, row: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _lanes(table, row), code


@_intrinsic
def store(typing: Any, table: Any, row: Any, value: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(table, row, _lanes), code


@_intrinsic
def prefetch(typing: Any, array: Any, place: Any) -> Any:
    """Start to fetch the cache line of an array's flat place, which may be beyond its end."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])

    return types.void(array, types.intp), code


def _define(function: Any, instruction: Callable[..., Any]) -> None:
    """Let a function of two numbers take lanes. A single number then stands in all of them."""

    def spread(builder: Any, value: Any) -> Any:
        if value.type == _VECTOR:
            return value
        first = builder.insert_element(_VECTOR(ir.Undefined), value, cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)(None))

    @_intrinsic
    def apply(typing: Any, a: Any, b: Any) -> Any:
        def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return instruction(builder, *(spread(builder, value) for value in arguments))

        return _lanes(*(each if each == _lanes else types.float32 for each in (a, b))), code

    @overload(function)
    def for_lanes(a, b):  # type: ignore[no-untyped-def]
        return (lambda a, b: apply(a, b)) if _lanes in (a, b) else None


_define(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=["contract"]))
_define(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=["contract"]))
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))
_define(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
_define(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
