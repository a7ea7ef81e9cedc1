"""Numba's type for a SIMD vector, and its arithmetic.

A value of this type is an LLVM vector. LLVM maps it to whatever registers the processor has, so one
source serves AVX-512, AVX2 and NEON. It takes `+ - * /` and `<`, with a scalar on either side.

A product that is added or subtracted at once is fused with that operation and rounded once. That
holds within an expression, and through a variable that is assigned once and used before the next
branch or loop. Regrouping such lines therefore changes the last bits of a result.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.typing import Signature
from numba.extending import lower_builtin, models, register_model, type_callable

Vector: TypeAlias = Any  # a SIMD value in a kernel; it has no Python class

LANE_INDEX = ir.IntType(32)


class VectorType(types.Type):
    """The Numba type of `count` lanes of one `dtype`."""

    def __init__(self, dtype: types.Type, count: int) -> None:
        self.dtype = dtype
        self.count = count
        super().__init__(name=f"{dtype}x{count}")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: DataModelManager, vector_type: VectorType) -> None:
        element = manager.lookup(vector_type.dtype).get_value_type()
        super().__init__(manager, vector_type, ir.VectorType(element, vector_type.count))


def emit_shuffle(builder: ir.IRBuilder, left: ir.Value, right: ir.Value, lanes: Iterable[int]) -> ir.Value:
    """Select lanes of two vectors, which are numbered as if they stood end to end."""
    lanes = list(lanes)
    return builder.shuffle_vector(left, right, ir.Constant(ir.VectorType(LANE_INDEX, len(lanes)), lanes))


def emit_select_lanes(builder: ir.IRBuilder, vector: ir.Value, lanes: Iterable[int]) -> ir.Value:
    """Select lanes of one vector."""
    return emit_shuffle(builder, vector, vector, lanes)


def emit_broadcast(
    context: BaseContext, builder: ir.IRBuilder, value: ir.Value, value_type: types.Type, target: VectorType
) -> ir.Value:
    """Copy a scalar to every lane. A vector is returned as it is."""
    if isinstance(value_type, VectorType):
        return value
    scalar = context.cast(builder, value, value_type, target.dtype)
    one_lane = ir.VectorType(context.get_value_type(target.dtype), 1)(ir.Undefined)
    one_lane = builder.insert_element(one_lane, scalar, LANE_INDEX(0))
    return emit_select_lanes(builder, one_lane, [0] * target.count)


def emit_llvm_call(builder: ir.IRBuilder, name: str, *vectors: ir.Value, flags: tuple[str, ...] = ()) -> ir.Value:
    """Call one of LLVM's lane-wise functions."""
    llvm_type = vectors[0].type
    signature = ir.FunctionType(llvm_type, [llvm_type] * len(vectors))
    name = f"llvm.{name}.v{llvm_type.count}{llvm_type.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), vectors, fastmath=flags)


def emit_add(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    """Add, with a fused multiply-add if either side is a product."""
    if _is_product(right):
        return emit_llvm_call(builder, "fmuladd", *right.operands, left)
    if _is_product(left):
        return emit_llvm_call(builder, "fmuladd", *left.operands, right)
    return builder.fadd(left, right)


def emit_minimum(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    """Take the smaller value in each lane."""
    return builder.select(_emit_less(builder, left, right), left, right)


def _emit_maximum(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _emit_subtract(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    if _is_product(right):
        factor, other_factor = right.operands
        return emit_llvm_call(builder, "fmuladd", builder.fneg(factor), other_factor, left)
    return emit_add(builder, left, builder.fneg(right))


def _emit_less(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    return builder.fcmp_ordered("<", left, right)


def _is_product(value: ir.Value) -> bool:
    return getattr(value, "opname", None) == "fmul"


def minimum(left: Vector, right: Vector) -> Vector:
    """Return the smaller value in each lane."""
    raise TypeError("only kernels call this")


def maximum(left: Vector, right: Vector) -> Vector:
    """Return the larger value in each lane."""
    raise TypeError("only kernels call this")


def _register(
    functions: Sequence[Callable[..., Vector]],
    emit: Callable[[ir.IRBuilder, ir.Value, ir.Value], ir.Value],
    *,
    is_comparison: bool = False,
) -> None:
    """Teach Numba a binary operation on two vectors, or on a vector and a scalar."""

    def result_type(left: types.Type, right: types.Type) -> VectorType | None:
        vector_type = left if isinstance(left, VectorType) else right
        if not isinstance(vector_type, VectorType):
            return None
        return VectorType(types.boolean, vector_type.count) if is_comparison else vector_type

    def lower(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Sequence[ir.Value]) -> ir.Value:
        left_type, right_type = signature.args
        vector_type = left_type if isinstance(left_type, VectorType) else right_type
        left = emit_broadcast(context, builder, args[0], left_type, vector_type)
        right = emit_broadcast(context, builder, args[1], right_type, vector_type)
        return emit(builder, left, right)

    for function in functions:
        type_callable(function)(lambda _context: result_type)
        lower_builtin(function, VectorType, VectorType)(lower)
        lower_builtin(function, VectorType, types.Number)(lower)
        lower_builtin(function, types.Number, VectorType)(lower)


_register([operator.add, operator.iadd], emit_add)
_register([operator.sub, operator.isub], _emit_subtract)
_register([operator.mul, operator.imul], ir.IRBuilder.fmul)
_register([operator.truediv], ir.IRBuilder.fdiv)
_register([operator.lt], _emit_less, is_comparison=True)
_register([minimum], emit_minimum)
_register([maximum], _emit_maximum)
