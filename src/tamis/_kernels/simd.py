"""Vector and bit operations for kernels, in plain LLVM, which picks the processor's instructions.

Arrays are C-contiguous, and an index counts items from their start, whatever their shape.
Numba's cache does not notice a change here: after one, delete this package's `__pycache__`.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import models, register_model

from tamis._kernels.compile import intrinsic

LANES = 8
_WORD, _INDEX = ir.IntType(64), ir.IntType(32)
_VECTOR = ir.VectorType(_WORD, LANES)


class Lanes(types.Type):
    """Eight 64-bit integers in a vector register."""


_lanes = Lanes("Lanes")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def address_in(context: Any, builder: Any, kind: Any, array: Any, index: Any, to: Any) -> Any:
    """A pointer `index` items into a C-contiguous array, whatever its shape."""
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), to.as_pointer())


def vector_of(builder: Any, items: list[Any]) -> Any:
    vector = ir.Constant(ir.VectorType(items[0].type, len(items)), None)
    for lane, item in enumerate(items):
        vector = builder.insert_element(vector, item, _INDEX(lane))
    return vector


def _items(builder: Any, vector: Any) -> list[Any]:
    return [builder.extract_element(vector, _INDEX(lane)) for lane in range(LANES)]


@intrinsic
def popcount(typing: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, args: builder.ctpop(args[0])


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    return word(word), lambda context, builder, _, args: builder.cttz(args[0], ir.IntType(1)(1))


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start loading an item into the cache. The index may lie outside the array."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = address_in(context, builder, array, args[0], args[1], ir.IntType(8))
        shape = ir.FunctionType(ir.VoidType(), [address.type, _INDEX, _INDEX, _INDEX])
        function = get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, _INDEX(0), _INDEX(2), _INDEX(1)])

    return types.none(array, types.int64), emit


@intrinsic
def zeros(typing: Any) -> Any:
    return _lanes(), lambda *_: ir.Constant(_VECTOR, None)


@intrinsic
def add(typing: Any, first: Any, second: Any) -> Any:
    return _lanes(first, second), lambda context, builder, signature, args: builder.add(*args)


def memory_access(kind: Any, vector: Any, align: int) -> tuple[Any, Any]:
    """The intrinsics that load and store a Numba type, which LLVM holds as this vector."""

    @intrinsic
    def load(typing: Any, array: Any, index: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            address = address_in(context, builder, array, args[0], args[1], vector)
            return builder.load(address, align=align)

        return kind(array, types.int64), emit

    @intrinsic
    def store(typing: Any, array: Any, index: Any, values: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
            address = address_in(context, builder, array, args[0], args[1], vector)
            builder.store(args[2], address, align=align)

        return types.none(array, types.int64, values), emit

    return load, store


load, store = memory_access(_lanes, _VECTOR, align=8)


@intrinsic
def total(typing: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        shape = ir.FunctionType(_WORD, [_VECTOR])
        reduce = get_or_insert_function(builder.module, shape, "llvm.vector.reduce.add.v8i64")
        return builder.call(reduce, args)

    return types.int64(lanes), emit


@intrinsic
def shared_bits(typing: Any, array: Any, index: Any, mask: Any) -> Any:
    """popcount(word & mask) for the eight words from `index` on; `mask` is one word or eight."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        words = builder.load(
            address_in(context, builder, array, args[0], args[1], _VECTOR), align=8
        )
        shape = ir.FunctionType(_VECTOR, [_VECTOR])
        popcount = get_or_insert_function(builder.module, shape, "llvm.ctpop.v8i64")
        masks = args[2] if mask == _lanes else vector_of(builder, [args[2]] * LANES)
        return builder.call(popcount, [builder.and_(words, masks)])

    return _lanes(array, types.int64, mask if mask == _lanes else types.int64), emit


@intrinsic
def look_up(typing: Any, table: Any, counts: Any) -> Any:
    """`table[counts]`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        places = _items(builder, args[1])
        found = [
            builder.load(address_in(context, builder, table, args[0], p, _WORD)) for p in places
        ]
        return vector_of(builder, found)

    return _lanes(table, counts), emit


@intrinsic
def look_up_small(typing: Any, table: Any, counts: Any) -> Any:
    """`table[counts]` for counts below 16: two shuffles in registers in place of eight loads."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        places = _items(builder, builder.and_(args[1], _VECTOR([LANES - 1] * LANES)))
        halves = []
        for start in (0, LANES):
            address = address_in(context, builder, table, args[0], _WORD(start), _VECTOR)
            half = builder.load(address, align=8)
            halves.append(vector_of(builder, [builder.extract_element(half, p) for p in places]))
        low = builder.icmp_signed("<", args[1], _VECTOR([LANES] * LANES))
        return builder.select(low, *halves)

    return _lanes(table, counts), emit


@intrinsic
def matches(typing: Any, codes: Any, index: Any, level: Any) -> Any:
    """A bit for each of the 64 bytes from `index` on: whether it equals `level`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wanted = vector_of(builder, [args[2]] * 64)
        found = builder.load(
            address_in(context, builder, codes, args[0], args[1], wanted.type), align=1
        )
        return builder.bitcast(builder.icmp_unsigned("==", found, wanted), _WORD)

    return types.int64(codes, types.int64, types.uint8), emit
