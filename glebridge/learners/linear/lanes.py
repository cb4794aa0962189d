"""A value that holds one number for each of `LANES` models, and stays in vector registers.

Numba's own vectoriser keeps such a sum in memory, which takes twice as long. LLVM cuts the value
into the registers of whichever processor it compiles for.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 32
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _Lanes(types.Type):  # type: ignore[misc]
    pass


_lanes = _Lanes("Lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Any) -> None:
        super().__init__(manager, lanes, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of a row in a C-ordered float32 table with `LANES` columns: the first two arguments."""
    table = context.make_array(signature.args[0])(context, builder, arguments[0])
    row = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(table.data, _VECTOR.as_pointer()), [row])


@intrinsic
def load(typing: Any, table: Any, row: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _lanes(table, row), code


@intrinsic
def store(typing: Any, table: Any, row: Any, value: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(table, row, _lanes), code


@intrinsic
def add_scaled(typing: Any, total: Any, factor: Any, term: Any) -> Any:
    """total + factor · term, for one factor."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total, factor, term = arguments
        first = builder.insert_element(_VECTOR(ir.Undefined), factor, cgutils.int32_t(0))
        factors = builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)(0))
        product = builder.fmul(factors, term, flags=["contract"])
        return builder.fadd(total, product, flags=["contract"])

    return _lanes(_lanes, types.float32, _lanes), code
