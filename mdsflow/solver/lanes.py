"""Short vectors for kernels: arithmetic on many pairs at once.

A `Lanes` value is an LLVM vector. LLVM lays it over whatever registers the processor has, so one
source serves AVX-512, AVX2 and NEON. It takes `+ - * /` and comparisons, with a scalar on either
side. Numba's own vectoriser cannot do this job: it gives up on an inner loop over dimensions, and
compiling once for each dimensionality takes seconds.

A tile is 64 lanes read as 8 rows of 8 columns.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from mdsflow.core.types import Array

EDGE = 8
TILE = EDGE * EDGE

_INDEX = ir.IntType(32)


def aligned(size: int, dtype: type = np.float64) -> Array:
    """Return zeros that start on a cache line, so that no vector of them straddles two."""
    room: Array = np.zeros(size + 64, dtype)
    skip = -room.__array_interface__["data"][0] % 64 // room.itemsize
    return room[skip : skip + size]


class Lanes(types.Type):
    """The Numba type of `count` values of one `dtype`."""

    def __init__(self, dtype: types.Type, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(name=f"{dtype}x{count}")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _pick(builder: Any, vector: Any, lanes: Any) -> Any:
    lanes = list(lanes)
    mask = ir.Constant(ir.VectorType(_INDEX, len(lanes)), lanes)
    return builder.shuffle_vector(vector, vector, mask)


def _widen(context: Any, builder: Any, value: Any, kind: types.Type, lanes: Lanes) -> Any:
    if isinstance(kind, Lanes):
        return value
    single = ir.VectorType(context.get_value_type(lanes.dtype), 1)(ir.Undefined)
    single = builder.insert_element(single, context.cast(builder, value, kind, lanes.dtype), _INDEX(0))
    return _pick(builder, single, [0] * lanes.count)


def _call(builder: Any, name: str, *vectors: Any, flags: tuple[str, ...] = ()) -> Any:
    kind = vectors[0].type
    signature = ir.FunctionType(kind, [kind] * len(vectors))
    name = f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), vectors, fastmath=flags)


def _binary(symbols: list[Any], emit: Callable[..., Any], *, compares: bool = False) -> None:
    def result(left: types.Type, right: types.Type) -> Lanes | None:
        lanes = left if isinstance(left, Lanes) else right
        if not isinstance(lanes, Lanes):
            return None
        return Lanes(types.boolean, lanes.count) if compares else lanes

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = next(kind for kind in signature.args if isinstance(kind, Lanes))
        operands = zip(values, signature.args, strict=True)
        return emit(builder, *(_widen(context, builder, *operand, lanes) for operand in operands))

    for symbol in symbols:
        type_callable(symbol)(lambda _context: result)
        for kinds in (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes):
            lower_builtin(symbol, *kinds)(lower)


def minimum(left: Any, right: Any) -> Any:
    """Return the smaller value in each lane."""
    raise TypeError("only kernels call this")


def maximum(left: Any, right: Any) -> Any:
    """Return the larger value in each lane."""
    raise TypeError("only kernels call this")


def _add(builder: Any, left: Any, right: Any) -> Any:
    """Add, in one rounding with a product that is written in the same expression."""
    for product, other in (right, left), (left, right):
        if getattr(product, "opname", None) == "fmul":
            return _call(builder, "fmuladd", *product.operands, other)
    return builder.fadd(left, right)


def _subtract(builder: Any, left: Any, right: Any) -> Any:
    if getattr(right, "opname", None) == "fmul":
        return _call(builder, "fmuladd", builder.fneg(right.operands[0]), right.operands[1], left)
    return _add(builder, left, builder.fneg(right))


def _least(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), left, right)


_binary([operator.add, operator.iadd], _add)
_binary([operator.sub, operator.isub], _subtract)
_binary([operator.mul, operator.imul], lambda b, x, y: b.fmul(x, y))
_binary([operator.truediv], lambda b, x, y: b.fdiv(x, y))
_binary([operator.lt], lambda b, x, y: b.fcmp_ordered("<", x, y), compares=True)
_binary([minimum], _least)
_binary([maximum], lambda b, x, y: b.select(b.fcmp_ordered(">", x, y), x, y))


def _intrinsic(function: Callable[..., Any]) -> Any:
    return intrinsic(prefer_literal=True)(function)


def _read(context: Any, builder: Any, pointer: Any, at: Any, lanes: Lanes) -> Any:
    address = builder.bitcast(builder.gep(pointer, [at]), context.get_value_type(lanes).as_pointer())
    return builder.load(address, align=1)


@_intrinsic
def load(_typing: Any, values: Any, at: Any, count: Any) -> Any:
    """Return `values[at : at + count]`, for a constant count."""
    lanes = Lanes(values.dtype, count.literal_value)
    return lanes(values, types.intp, count), lambda c, b, _s, v: _read(c, b, v[0], v[1], lanes)


@_intrinsic
def store(_typing: Any, values: Any, at: Any, vector: Any) -> Any:
    """Write the lanes to `values[at:]`, in its precision."""

    def lower(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        lanes, kind = args[2], context.get_value_type(Lanes(values.dtype, vector.count))
        if values.dtype != vector.dtype:
            lanes = builder.fpext(lanes, kind) if values.dtype == types.float64 else builder.fptrunc(lanes, kind)
        builder.store(lanes, builder.bitcast(builder.gep(args[0], [args[1]]), kind.as_pointer()), align=1)

    return types.void(values, types.intp, vector), lower


@_intrinsic
def store_where(_typing: Any, condition: Any, values: Any, at: Any, vector: Any) -> Any:
    """Write to `values[at:]` only the lanes where the condition holds."""

    def lower(_context: Any, builder: Any, _signature: Any, args: Any) -> None:
        kind = args[3].type
        address = builder.bitcast(builder.gep(args[1], [args[2]]), kind.as_pointer())
        operands = [args[3], address, _INDEX(1), args[0]]
        signature = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        name = f"llvm.masked.store.v{kind.count}{kind.element.intrinsic_name}.p0"
        builder.call(cgutils.get_or_insert_function(builder.module, signature, name), operands)

    return types.void(condition, values, types.intp, vector), lower


@_intrinsic
def first(_typing: Any, count: Any) -> Any:
    """Return a condition on 8 lanes that holds in the first `count`."""

    def lower(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        limit = _widen(context, builder, args[0], types.intp, Lanes(types.intp, 8))
        return builder.icmp_signed("<", ir.Constant(limit.type, list(range(8))), limit)

    return Lanes(types.boolean, 8)(types.intp), lower


@_intrinsic
def filled(_typing: Any, value: Any, count: Any) -> Any:
    """Return `count` copies of a float, in its precision."""
    lanes = Lanes(value, count.literal_value)
    return lanes(value, count), lambda c, b, _s, v: _widen(c, b, v[0], value, lanes)


@_intrinsic
def where(_typing: Any, condition: Any, chosen: Any, other: Any) -> Any:
    """Return `chosen` in the lanes where the condition holds, and `other` in the rest."""

    def lower(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.select(args[0], args[1], _widen(context, builder, args[2], other, chosen))

    return chosen(condition, chosen, other), lower


@_intrinsic
def sqrt(_typing: Any, vector: Any) -> Any:
    """Return the square root of each lane."""
    return vector(vector), lambda _c, b, _s, v: _call(b, "sqrt", v[0])


@_intrinsic
def inverse_sqrt(_typing: Any, vector: Any) -> Any:
    """Return 1 / sqrt of each lane, to within a few units in the last place."""

    def lower(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        one = _widen(context, builder, ir.DoubleType()(1), types.float64, vector)
        return builder.fdiv(one, _call(builder, "sqrt", args[0], flags=("fast",)), flags=("fast",))

    return vector(vector), lower


def _fold(builder: Any, vector: Any, count: int, combine: Callable[..., Any] = _add) -> Any:
    while vector.type.count > count:
        half = vector.type.count // 2
        vector = combine(builder, _pick(builder, vector, range(half)), _pick(builder, vector, range(half, 2 * half)))
    return vector


@_intrinsic
def total(_typing: Any, vector: Any) -> Any:
    """Return the sum of the lanes."""
    return vector.dtype(vector), lambda _c, b, _s, v: b.extract_element(_fold(b, v[0], 1), _INDEX(0))


@_intrinsic
def smallest(_typing: Any, vector: Any) -> Any:
    """Return the least of the lanes."""
    return vector.dtype(vector), lambda _c, b, _s, v: b.extract_element(_fold(b, v[0], 1, _least), _INDEX(0))


@_intrinsic
def running_sum(_typing: Any, vector: Any) -> Any:
    """Return the cumulative sum over 8 lanes."""

    def lower(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        sums = args[0]
        for shift in 1, 2, 4:
            mask = ir.Constant(ir.VectorType(_INDEX, 8), list(range(8 - shift, 16 - shift)))
            sums = builder.fadd(sums, builder.shuffle_vector(ir.Constant(sums.type, None), sums, mask))
        return sums

    return vector(vector), lower


@_intrinsic
def lane(_typing: Any, vector: Any, at: Any) -> Any:
    """Return one lane."""
    return vector.dtype(vector, types.intp), lambda _c, b, _s, v: b.extract_element(v[0], v[1])


@_intrinsic
def bits(_typing: Any, condition: Any) -> Any:
    """Return a condition on 8 lanes as an integer, lane 0 in the lowest bit."""
    return types.intp(condition), lambda _c, b, _s, v: b.zext(b.bitcast(v[0], ir.IntType(8)), ir.IntType(64))


@_intrinsic
def lowest_bit(_typing: Any, mask: Any) -> Any:
    """Return the place of an integer's lowest set bit."""
    return types.intp(types.intp), lambda _c, b, _s, v: b.cttz(v[0], ir.IntType(1)(1))


@_intrinsic
def down(_typing: Any, vector: Any) -> Any:
    """Return the tile whose row r holds lane r throughout."""
    order = [lane // EDGE for lane in range(TILE)]
    return Lanes(vector.dtype, TILE)(vector), lambda _c, b, _s, v: _pick(b, v[0], order)


@_intrinsic
def across(_typing: Any, vector: Any) -> Any:
    """Return the tile whose every row is this vector."""
    order = [lane % EDGE for lane in range(TILE)]
    return Lanes(vector.dtype, TILE)(vector), lambda _c, b, _s, v: _pick(b, v[0], order)


@_intrinsic
def column_sums(_typing: Any, tile: Any) -> Any:
    """Return the sum of each column of a tile."""
    return Lanes(tile.dtype, EDGE)(tile), lambda _c, b, _s, v: _fold(b, v[0], EDGE)


@_intrinsic
def row_sums(_typing: Any, tile: Any) -> Any:
    """Return the sum of each row of a tile."""

    def lower(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        vector = args[0]
        while (count := vector.type.count) > EDGE:
            vector = builder.fadd(*(_pick(builder, vector, range(odd, count, 2)) for odd in (0, 1)))
        return vector

    return Lanes(tile.dtype, EDGE)(tile), lower


@_intrinsic
def quartet_sums(_typing: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Return the four totals of four vectors of 4 lanes."""

    def lower(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        def blend(left: Any, right: Any, *orders: list[int]) -> Any:
            masks = (ir.Constant(ir.VectorType(_INDEX, 4), order) for order in orders)
            return builder.fadd(*(builder.shuffle_vector(left, right, mask) for mask in masks))

        halves = (blend(*two, [0, 4, 2, 6], [1, 5, 3, 7]) for two in (args[:2], args[2:]))
        return blend(next(halves), next(halves), [0, 1, 4, 5], [2, 3, 6, 7])

    return a(a, b, c, d), lower
