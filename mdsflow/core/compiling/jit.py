"""How kernels are compiled, and where their machine code is kept."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache, wraps
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import llvmlite.binding
import numba
from llvmlite import ir
from numba import extending, types
from numba.core.base import BaseContext
from numba.core.codegen import get_host_cpu_features
from numba.core.typing import Context, Signature

from mdsflow.core.cache import cache_folder
from mdsflow.core.types import Array

Function = TypeVar("Function", bound=Callable[..., object])

# Kernels allocate nothing, so they do without Numba's reference counting, which would cost as
# much as the arithmetic of a small fit. There is no `fastmath`: under it LLVM rounds differently at
# each level of inlining, and freshly compiled code gave other bits than the same code from the cache.
OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
}


def kernel(function: Function) -> Function:
    """Compile a function that only other kernels call."""
    return cast(Function, extending.register_jitable(**OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Compile a function as part of its one caller.

    LLVM optimises a callee again at every level above it, so each level saved is seconds saved.
    """
    return cast(Function, numba.jit(inline="always", **OPTIONS)(function))


def entry(function: Function) -> Function:
    """Compile a function that Python calls, and keep its machine code between runs."""
    compiled = numba.jit(**OPTIONS)(function)
    if folder := machine_code_folder(Path(function.__code__.co_filename).parent):
        # Numba reads the setting here, once. Other code in the process keeps its own folder.
        previous = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(folder)
        try:
            compiled.enable_caching()
        finally:
            numba.config.CACHE_DIR = previous
    return cast(Function, compiled)


class Lowering(NamedTuple):
    """What an intrinsic does with arguments of given types."""

    signature: Signature
    emit: Callable[..., ir.Value]  # takes Numba's context, LLVM's builder, and each argument's value


def intrinsic(function: Callable[..., Lowering]) -> Callable[..., Any]:
    """Make an operation for kernels from a function that takes its arguments' types and emits LLVM code."""

    @wraps(function)
    def define(typing: Context, *argument_types: types.Type) -> tuple[Signature, Callable[..., ir.Value]]:
        signature, emit = function(typing, *argument_types)

        def lower(context: BaseContext, builder: ir.IRBuilder, _: Signature, args: Sequence[ir.Value]) -> ir.Value:
            return emit(context, builder, *args)

        return signature, lower

    return extending.intrinsic(prefer_literal=True)(define)


def targets_avx512() -> bool:
    """Tell whether kernels are compiled for AVX-512, as this processor or Numba's settings decide."""
    chosen = numba.config.CPU_FEATURES
    features = get_host_cpu_features() if chosen is None else chosen
    return "+avx512f" in features


def frozen(values: Array) -> Array:
    """Return a read-only view, so that one compiled signature serves every caller's array."""
    view = values.view()
    view.flags.writeable = False
    return view


@cache
def machine_code_folder(package: Path) -> Path | None:
    """Return a folder for the kernels of one package on this processor, or None if none can be written.

    Numba's own key misses edits to a callee in another file and changes of compiler options.
    """
    digest = hashlib.sha256(f"{package} {numba.__version__}".encode())
    digest.update(llvmlite.binding.get_host_cpu_features().flatten().encode())
    for source in sorted([*package.glob("*.py"), *Path(__file__).parent.glob("*.py")]):
        digest.update(source.read_bytes())
    return cache_folder(f"kernels-{digest.hexdigest()[:16]}")
