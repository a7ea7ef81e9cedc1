"""SIMD operations for kernels: arithmetic on many pairs at once.

Numba's own vectoriser cannot do this job: it gives up on an inner loop over dimensions, and
compiling once for each dimensionality takes seconds.

Most vectors have WIDTH lanes. A tile is TILE values, read as WIDTH rows of WIDTH columns. A kernel takes
it a strip at a time: a vector of STRIP lanes, which are as many of its rows as the registers have room for.
Each operation is a Numba intrinsic: it is given its arguments' types, and returns its signature and
a function that emits its LLVM code. A kernel calls it without the first argument.
"""

from collections.abc import Callable

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing import Context

from mdsflow.core.compiling.jit import Lowering, intrinsic, targets_avx512
from mdsflow.core.compiling.simd_type import (
    LANE_INDEX,
    VectorType,
    emit_add,
    emit_broadcast,
    emit_llvm_call,
    emit_minimum,
    emit_select_lanes,
    emit_shuffle,
)
from mdsflow.core.compiling.simd_type import maximum as maximum
from mdsflow.core.compiling.simd_type import minimum as minimum
from mdsflow.core.types import Array

WIDTH = 8
TILE = WIDTH * WIDTH
# The registers of AVX2 and NEON hold a quarter of what those of AVX-512 do. Under AVX2, fits were quickest with 4 rows.
STRIP_ROWS = WIDTH if targets_avx512() else 4
STRIP = STRIP_ROWS * WIDTH

_CACHE_LINE = 64  # bytes


def aligned_zeros(size: int, dtype: type = np.float64) -> Array:
    """Return zeros that start on a cache line, so that no vector of them straddles two."""
    buffer: Array = np.zeros(size + _CACHE_LINE, dtype)
    address = buffer.__array_interface__["data"][0]
    skip = -address % _CACHE_LINE // buffer.itemsize
    return buffer[skip : skip + size]


def _emit_address(builder: ir.IRBuilder, pointer: ir.Value, at: ir.Value, llvm_type: ir.VectorType) -> ir.Value:
    return builder.bitcast(builder.gep(pointer, [at]), llvm_type.as_pointer())


def _emit_procedure(builder: ir.IRBuilder, name: str, operands: list[ir.Value]) -> None:
    signature = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
    builder.call(cgutils.get_or_insert_function(builder.module, signature, name), operands)


def _emit_reduction(
    builder: ir.IRBuilder,
    vector: ir.Value,
    count: int,
    combine: Callable[[ir.IRBuilder, ir.Value, ir.Value], ir.Value],
) -> ir.Value:
    """Combine a vector's halves until `count` lanes are left."""
    while vector.type.count > count:
        half = vector.type.count // 2
        lower = emit_select_lanes(builder, vector, range(half))
        upper = emit_select_lanes(builder, vector, range(half, 2 * half))
        vector = combine(builder, lower, upper)
    return vector


@intrinsic
def load(_typing: Context, values: types.CPointer, at: types.Integer, count: types.IntegerLiteral) -> Lowering:
    """Return `values[at : at + count]`, for a constant count."""
    result = VectorType(values.dtype, count.literal_value)

    def emit(context: BaseContext, builder: ir.IRBuilder, pointer: ir.Value, at: ir.Value, _: ir.Value) -> ir.Value:
        return builder.load(_emit_address(builder, pointer, at, context.get_value_type(result)), align=1)

    return Lowering(result(values, types.intp, count), emit)


@intrinsic
def prefetch_tile(_typing: Context, values: types.CPointer, at: types.Integer) -> Lowering:
    """Begin to bring `values[at : at + TILE]` into the cache. An address past the array's end does no harm."""
    step = _CACHE_LINE * 8 // values.dtype.bitwidth

    def emit(_context: BaseContext, builder: ir.IRBuilder, pointer: ir.Value, at: ir.Value) -> None:
        for_reading, into_all_caches, of_data = map(ir.IntType(32), (0, 3, 1))
        for offset in range(0, TILE, step):
            line = builder.bitcast(builder.gep(pointer, [builder.add(at, at.type(offset))]), cgutils.voidptr_t)
            _emit_procedure(builder, "llvm.prefetch.p0", [line, for_reading, into_all_caches, of_data])

    return Lowering(types.void(values, types.intp), emit)


@intrinsic
def store(_typing: Context, values: types.CPointer, at: types.Integer, vector: VectorType) -> Lowering:
    """Write the lanes to `values[at:]`, in its precision."""

    def emit(context: BaseContext, builder: ir.IRBuilder, pointer: ir.Value, at: ir.Value, lanes: ir.Value) -> None:
        llvm_type = context.get_value_type(VectorType(values.dtype, vector.count))
        if values.dtype != vector.dtype:
            convert = builder.fpext if values.dtype == types.float64 else builder.fptrunc
            lanes = convert(lanes, llvm_type)
        builder.store(lanes, _emit_address(builder, pointer, at, llvm_type), align=1)

    return Lowering(types.void(values, types.intp, vector), emit)


@intrinsic
def store_where(
    _typing: Context, mask: VectorType, values: types.CPointer, at: types.Integer, vector: VectorType
) -> Lowering:
    """Write to `values[at:]` only the lanes where the mask holds."""

    def emit(
        _context: BaseContext, builder: ir.IRBuilder, mask: ir.Value, pointer: ir.Value, at: ir.Value, lanes: ir.Value
    ) -> None:
        alignment = ir.IntType(32)(1)
        operands = [lanes, _emit_address(builder, pointer, at, lanes.type), alignment, mask]
        name = f"llvm.masked.store.v{lanes.type.count}{lanes.type.element.intrinsic_name}.p0"
        _emit_procedure(builder, name, operands)

    return Lowering(types.void(mask, values, types.intp, vector), emit)


@intrinsic
def first_lanes(_typing: Context, count: types.Integer) -> Lowering:
    """Return a mask of WIDTH lanes that holds in the first `count`."""

    def emit(context: BaseContext, builder: ir.IRBuilder, count: ir.Value) -> ir.Value:
        limit = emit_broadcast(context, builder, count, types.intp, VectorType(types.intp, WIDTH))
        return builder.icmp_signed("<", ir.Constant(limit.type, list(range(WIDTH))), limit)

    return Lowering(VectorType(types.boolean, WIDTH)(types.intp), emit)


@intrinsic
def broadcast(_typing: Context, value: types.Float, count: types.IntegerLiteral) -> Lowering:
    """Return `count` copies of a float, in its precision."""
    result = VectorType(value, count.literal_value)

    def emit(context: BaseContext, builder: ir.IRBuilder, scalar: ir.Value, _count: ir.Value) -> ir.Value:
        return emit_broadcast(context, builder, scalar, value, result)

    return Lowering(result(value, count), emit)


@intrinsic
def where(_typing: Context, mask: VectorType, chosen: VectorType, other: types.Type) -> Lowering:
    """Return `chosen` in the lanes where the mask holds, and `other` in the rest."""

    def emit(context: BaseContext, builder: ir.IRBuilder, mask: ir.Value, yes: ir.Value, no: ir.Value) -> ir.Value:
        return builder.select(mask, yes, emit_broadcast(context, builder, no, other, chosen))

    return Lowering(chosen(mask, chosen, other), emit)


@intrinsic
def sqrt(_typing: Context, vector: VectorType) -> Lowering:
    """Return the square root of each lane."""
    return Lowering(vector(vector), lambda _context, builder, lanes: emit_llvm_call(builder, "sqrt", lanes))


@intrinsic
def absolute(_typing: Context, vector: VectorType) -> Lowering:
    """Return each lane without its sign."""
    return Lowering(vector(vector), lambda _context, builder, lanes: emit_llvm_call(builder, "fabs", lanes))


@intrinsic
def inverse_sqrt(_typing: Context, vector: VectorType) -> Lowering:
    """Return 1 / sqrt of each lane, to within a few units in the last place."""

    def emit(context: BaseContext, builder: ir.IRBuilder, lanes: ir.Value) -> ir.Value:
        one = emit_broadcast(context, builder, ir.DoubleType()(1), types.float64, vector)
        return builder.fdiv(one, emit_llvm_call(builder, "sqrt", lanes, flags=("fast",)), flags=("fast",))

    return Lowering(vector(vector), emit)


@intrinsic
def sum_lanes(_typing: Context, vector: VectorType) -> Lowering:
    """Return the sum of the lanes."""

    def emit(_context: BaseContext, builder: ir.IRBuilder, lanes: ir.Value) -> ir.Value:
        return builder.extract_element(_emit_reduction(builder, lanes, 1, emit_add), LANE_INDEX(0))

    return Lowering(vector.dtype(vector), emit)


@intrinsic
def min_lanes(_typing: Context, vector: VectorType) -> Lowering:
    """Return the least of the lanes."""

    def emit(_context: BaseContext, builder: ir.IRBuilder, lanes: ir.Value) -> ir.Value:
        return builder.extract_element(_emit_reduction(builder, lanes, 1, emit_minimum), LANE_INDEX(0))

    return Lowering(vector.dtype(vector), emit)


@intrinsic
def cumulative_sum(_typing: Context, vector: VectorType) -> Lowering:
    """Return the cumulative sum over WIDTH lanes."""

    def emit(_context: BaseContext, builder: ir.IRBuilder, sums: ir.Value) -> ir.Value:
        zeros = ir.Constant(sums.type, None)
        for shift in 1, 2, 4:
            shifted = emit_shuffle(builder, zeros, sums, range(WIDTH - shift, 2 * WIDTH - shift))
            sums = builder.fadd(sums, shifted)
        return sums

    return Lowering(vector(vector), emit)


@intrinsic
def lane(_typing: Context, vector: VectorType, at: types.Integer) -> Lowering:
    """Return one lane."""
    signature = vector.dtype(vector, types.intp)
    return Lowering(signature, lambda _context, builder, lanes, at: builder.extract_element(lanes, at))


@intrinsic
def bitmask(_typing: Context, mask: VectorType) -> Lowering:
    """Return a mask of WIDTH lanes as an integer, lane 0 in the lowest bit."""

    def emit(_context: BaseContext, builder: ir.IRBuilder, lanes: ir.Value) -> ir.Value:
        return builder.zext(builder.bitcast(lanes, ir.IntType(WIDTH)), ir.IntType(64))

    return Lowering(types.intp(mask), emit)


@intrinsic
def lowest_bit(_typing: Context, bits: types.Integer) -> Lowering:
    """Return the position of the lowest set bit of an integer that is not 0."""
    never_zero = ir.IntType(1)(1)
    return Lowering(types.intp(types.intp), lambda _context, builder, bits: builder.cttz(bits, never_zero))


@intrinsic
def as_column(_typing: Context, vector: VectorType) -> Lowering:
    """Return the strip whose every column is this vector, as NumPy broadcasts `vector[:, None]`."""
    order = [position // WIDTH for position in range(STRIP)]
    signature = VectorType(vector.dtype, STRIP)(vector)
    return Lowering(signature, lambda _context, builder, lanes: emit_select_lanes(builder, lanes, order))


@intrinsic
def as_row(_typing: Context, vector: VectorType) -> Lowering:
    """Return the strip whose every row is this vector, as NumPy broadcasts `vector[None, :]`."""
    order = [position % WIDTH for position in range(STRIP)]
    signature = VectorType(vector.dtype, STRIP)(vector)
    return Lowering(signature, lambda _context, builder, lanes: emit_select_lanes(builder, lanes, order))


@intrinsic
def column_sums(_typing: Context, strip: VectorType) -> Lowering:
    """Return the sum of each column of a strip."""
    signature = VectorType(strip.dtype, WIDTH)(strip)
    return Lowering(signature, lambda _context, builder, lanes: _emit_reduction(builder, lanes, WIDTH, emit_add))


@intrinsic
def row_sums(_typing: Context, strip: VectorType) -> Lowering:
    """Return the sum of each row of a strip."""

    def emit(_context: BaseContext, builder: ir.IRBuilder, lanes: ir.Value) -> ir.Value:
        while lanes.type.count > STRIP_ROWS:
            even = emit_select_lanes(builder, lanes, range(0, lanes.type.count, 2))
            odd = emit_select_lanes(builder, lanes, range(1, lanes.type.count, 2))
            lanes = builder.fadd(even, odd)
        return lanes

    return Lowering(VectorType(strip.dtype, STRIP_ROWS)(strip), emit)


@intrinsic
def four_sums(_typing: Context, a: VectorType, b: VectorType, c: VectorType, d: VectorType) -> Lowering:
    """Return one vector with the sums of four vectors of 4 lanes."""

    def emit(_context: BaseContext, builder: ir.IRBuilder, *vectors: ir.Value) -> ir.Value:
        def add_shuffles(left: ir.Value, right: ir.Value, first: list[int], second: list[int]) -> ir.Value:
            return builder.fadd(emit_shuffle(builder, left, right, first), emit_shuffle(builder, left, right, second))

        ab = add_shuffles(vectors[0], vectors[1], [0, 4, 2, 6], [1, 5, 3, 7])
        cd = add_shuffles(vectors[2], vectors[3], [0, 4, 2, 6], [1, 5, 3, 7])
        return add_shuffles(ab, cd, [0, 1, 4, 5], [2, 3, 6, 7])

    return Lowering(a(a, b, c, d), emit)
