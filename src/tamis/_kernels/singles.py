"""Sixteen single-precision numbers as one value in kernels, with +, −, × and /.

Loops over them keep their sums in registers, and compile in a fraction of the time that LLVM takes
to vectorise a loop itself. What `simd` says of arrays and of Numba's cache holds here too.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from tamis._kernels.compile import intrinsic
from tamis._kernels.simd import memory_access, vector_of

WIDTH = 16
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class Singles(types.Type):
    """Sixteen float32 numbers in vector registers."""


_singles = Singles("Singles")
register_model(Singles)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _define(operation: Any, instruction: str) -> None:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*args, flags=["contract"])

    type_callable(operation)(lambda _: lambda a, b: _singles if a == b == _singles else None)
    lower_builtin(operation, _singles, _singles)(emit)


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


@intrinsic
def spread(typing: Any, value: Any) -> Any:
    """One number sixteen times."""
    return _singles(types.float32), lambda _, builder, __, args: vector_of(builder, [*args] * WIDTH)


fetch, put = memory_access(_singles, _VECTOR, align=4)


@intrinsic
def where_below(typing: Any, first: Any, second: Any, values: Any) -> Any:
    """`values` where `first <= second`, and 0 elsewhere."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<=", *args[:2]), args[2], _VECTOR(None))

    return _singles(first, second, values), emit


@intrinsic
def bits_below(typing: Any, first: Any, second: Any) -> Any:
    """A bit for each place where `first <= second`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<=", *args), ir.IntType(WIDTH))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(first, second), emit
