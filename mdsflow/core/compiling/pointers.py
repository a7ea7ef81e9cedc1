"""Arrays as raw pointers, for use inside kernels.

A pointer is indexed like a flat array but has no length and no negative indices. It is one word
where an array is seven, which makes calls between kernels cheap and compiling much quicker.
"""

from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.core.typing import Context

from mdsflow.core.compiling.jit import Lowering, intrinsic

RECORD_BYTES = 1024


@intrinsic
def as_pointers(_typing: Context, value: types.Type) -> Lowering:
    """Return a contiguous array, or a named tuple that holds some, with pointers in their place."""
    signature = _pointer_type(value)(value)
    return Lowering(signature, lambda context, builder, arrays: _emit_pointers(context, builder, value, arrays))


@intrinsic
def is_set(_typing: Context, flag: types.CPointer) -> Lowering:
    """Read a byte that another thread may have written since the last look."""

    def emit(_context: BaseContext, builder: ir.IRBuilder, pointer: ir.Value) -> ir.Value:
        byte = builder.load_atomic(pointer, "monotonic", 1)
        return builder.icmp_unsigned("!=", byte, byte.type(0))

    return Lowering(types.boolean(flag), emit)


@intrinsic
def store_record(_typing: Context, table: types.CPointer, index: types.Integer, record: types.Type) -> Lowering:
    """Write a tuple of pointers and numbers into a table of bytes, which has RECORD_BYTES for each.

    Such a table stands in for a list of tuples, which Numba would compile anew in every process.
    """

    def emit(context: BaseContext, builder: ir.IRBuilder, start: ir.Value, at: ir.Value, value: ir.Value) -> ir.Value:
        builder.store(value, _record_address(context, builder, start, at, value.type))
        return context.get_dummy_value()

    return Lowering(types.void(table, types.int64, record), emit)


@intrinsic
def load_record(_typing: Context, table: types.CPointer, index: types.Integer, like: types.Type) -> Lowering:
    """Read what `store_record` wrote. Of `like`, only the type is used."""

    def emit(context: BaseContext, builder: ir.IRBuilder, start: ir.Value, at: ir.Value, value: ir.Value) -> ir.Value:
        return builder.load(_record_address(context, builder, start, at, value.type))

    return Lowering(like(table, types.int64, like), emit)


def _record_address(
    context: BaseContext, builder: ir.IRBuilder, table: ir.Value, index: ir.Value, record: ir.Type
) -> ir.Value:
    if context.get_abi_sizeof(record) > RECORD_BYTES:
        raise TypeError("a record has outgrown RECORD_BYTES")
    return builder.bitcast(builder.gep(table, [builder.mul(index, index.type(RECORD_BYTES))]), record.as_pointer())


def _pointer_type(value_type: types.Type) -> types.Type:
    if isinstance(value_type, types.Array):
        return types.CPointer(value_type.dtype)
    if isinstance(value_type, types.BaseTuple):
        return types.BaseTuple.from_types([_pointer_type(item) for item in value_type], value_type.instance_class)
    return value_type


def _emit_pointers(context: BaseContext, builder: ir.IRBuilder, value_type: types.Type, value: ir.Value) -> ir.Value:
    if isinstance(value_type, types.Array):
        return context.make_array(value_type)(context, builder, value).data
    if isinstance(value_type, types.BaseTuple):
        items = [
            _emit_pointers(context, builder, item_type, builder.extract_value(value, index))
            for index, item_type in enumerate(value_type)
        ]
        return context.make_tuple(builder, _pointer_type(value_type), items)
    return value
