"""A pair's two objects in the halves of one unsigned integer, whose width the kernels are compiled for."""

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.core.typing import Context

from mdsflow.core.compiling.jit import Lowering, intrinsic
from mdsflow.core.types import Array


def object_type(n: int) -> type[np.unsignedinteger]:
    """Return the type that numbers n objects. The wider one has the kernels compiled a second time."""
    return np.uint16 if n <= np.iinfo(np.uint16).max else np.uint32


def packed(objects: Array) -> Array:
    """View each row of two objects as one integer."""
    return objects.view(f"u{2 * objects.itemsize}")[:, 0]


def unpacked(pairs: Array) -> Array:
    """View each integer as a row of two objects."""
    return pairs.view(f"u{pairs.itemsize // 2}").reshape(-1, 2)


@intrinsic
def first_object(_typing: Context, pair: types.Integer) -> Lowering:
    """Return the low half."""

    def emit(_context: BaseContext, builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
        return builder.zext(builder.trunc(value, ir.IntType(pair.bitwidth // 2)), ir.IntType(64))

    return Lowering(types.int64(pair), emit)


@intrinsic
def second_object(_typing: Context, pair: types.Integer) -> Lowering:
    """Return the high half."""

    def emit(_context: BaseContext, builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
        return builder.zext(builder.lshr(value, value.type(pair.bitwidth // 2)), ir.IntType(64))

    return Lowering(types.int64(pair), emit)
