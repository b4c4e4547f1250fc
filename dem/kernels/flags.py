"""The one home of compiler flags, for everything that imports dem.kernels."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numba.extending import register_jitable

from dem.kernels.cache import quick_to_load

Function = TypeVar("Function", bound=Callable[..., Any])
_COMMON = {"error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}
INLINED = {"_nrt": False, "forceinline": True, **_COMMON}


def kernel(function: Function) -> Function:
    """Compile a solver kernel. With no runtime it cannot allocate, nor count references."""
    return _cached(function, _nrt=False)


def inline(function: Function) -> Function:
    """Compile a helper into its callers: once a type, where `njit` would once a constant."""
    return cast(Function, register_jitable(**INLINED)(function))


def threaded(function: Function) -> Function:
    """Compile a thin driver whose `prange` hands ranges to kernels."""
    return cast(Function, njit(cache=True, parallel=True, **_COMMON)(function))


def builder(function: Function) -> Function:
    """Compile code that may allocate. Python's threads can run it side by side."""
    return _cached(function, nogil=True)


def _cached(function: Function, **flags: bool) -> Function:
    return cast(Function, quick_to_load(njit(cache=True, **flags, **_COMMON)(function)))
