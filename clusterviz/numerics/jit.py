"""Decorators that compile functions into Numba kernels. Importing this module loads Numba.

Kernels are defined in modules whose names end in `kernels.py`, which are imported on first use.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.types.misc import unliteral

from clusterviz.core.array_types import Floats
from clusterviz.core.progress import raise_if_cancelled, set_compiling
from clusterviz.numerics.kernel_cache import get_cache_directory


class _FaultTolerantCache(FunctionCache):  # type: ignore[misc]
    """A kernel cache that recompiles instead of failing if it is corrupt or unwritable."""

    def load_overload(self, signature: Any, context: object) -> object:
        try:
            overload = super().load_overload(signature, context)
            # If two processes save different overloads at once, the index can name the wrong file.
            return overload if overload and overload.signature.args == tuple(signature) else None
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


class _CompilationListener(event.Listener):  # type: ignore[misc]
    """Reports compilation, which takes seconds, and checks for cancellation between passes."""

    def on_start(self, _: object) -> None:
        raise_if_cancelled()
        set_compiling(is_compiling=True)

    def on_end(self, _: object) -> None:
        set_compiling(is_compiling=False)


event.register("numba:run_pass", _CompilationListener())


def _compile_kernel[Function: Callable[..., Any]](
    function: Function, **options: object
) -> Function:
    """Return a cached Numba dispatcher for `function`, which compiles on its first call.

    A function with a private name gets no Python wrapper, so it compiles faster but only kernels
    can call it.
    """
    options |= {"no_cfunc_wrapper": True, "no_cpython_wrapper": function.__name__.startswith("_")}
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    get_call_template = dispatcher.get_call_template
    # Strip literal types, or each constant that another kernel passes would compile an overload.
    dispatcher.get_call_template = lambda argument_types, keyword_types: get_call_template(
        tuple(map(unliteral, argument_types)), keyword_types
    )
    cache_directory = str(get_cache_directory())
    previous_directory = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = cache_directory
    try:
        with suppress(RuntimeError):  # no cache directory is writable
            dispatcher._cache = _FaultTolerantCache(function)
    finally:
        numba.config.CACHE_DIR = previous_directory
    return cast(Function, dispatcher)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` on its first call. It releases the GIL and keeps the summation order."""
    return _compile_kernel(function, fastmath={"contract"})


def reduction_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` like `kernel`, but allow reassociation so that sums vectorize."""
    return _compile_kernel(function, fastmath={"contract", "reassoc"})


def no_alloc_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` for inner loops: passing arrays is free, but it cannot allocate any.

    Fast-math is disabled, so distances tie exactly where they do in other programs.
    """
    return _compile_kernel(function, fastmath=False, _nrt=False)


def no_alloc_reduction_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` like `no_alloc_kernel`, but allow contraction and reassociation."""
    return _compile_kernel(function, fastmath={"contract", "reassoc"}, _nrt=False)


@no_alloc_kernel
def poll_cancellation(progress_buffer: Floats, completed_fraction: float) -> bool:
    """Report `completed_fraction`, and return whether to cancel. See `run_interruptibly`."""
    progress_buffer[1] = completed_fraction
    return bool(progress_buffer[0] != 0)
