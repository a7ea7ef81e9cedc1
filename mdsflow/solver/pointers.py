"""Arrays as bare pointers, for use inside kernels.

A pointer is indexed like a flat array but has no length and no negative indices. It is one word
where an array is seven, which makes calls between kernels cheap and compiling much quicker.
"""

from typing import Any

from numba import types
from numba.extending import intrinsic


def _bare_type(kind: Any) -> Any:
    if isinstance(kind, types.Array):
        return types.CPointer(kind.dtype)
    if isinstance(kind, types.BaseTuple):
        return types.BaseTuple.from_types([_bare_type(item) for item in kind], kind.instance_class)
    return kind


def _bare_value(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Array):
        return context.make_array(kind)(context, builder, value).data
    if isinstance(kind, types.BaseTuple):
        items = [
            _bare_value(context, builder, item, builder.extract_value(value, place)) for place, item in enumerate(kind)
        ]
        return context.make_tuple(builder, _bare_type(kind), items)
    return value


def _bare(_typing: Any, value: Any) -> Any:
    """Return a contiguous array, or a named tuple that holds some, with pointers in their place."""
    return _bare_type(value)(value), lambda c, b, _s, v: _bare_value(c, b, value, v[0])


def _is_set(_typing: Any, flag: Any) -> Any:
    """Read a byte that another thread may have written since the last look."""

    def lower(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        byte = builder.load_atomic(args[0], "monotonic", 1)
        return builder.icmp_unsigned("!=", byte, byte.type(0))

    return types.boolean(flag), lower


bare: Any = intrinsic(_bare)
is_set: Any = intrinsic(_is_set)
