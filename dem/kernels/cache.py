"""Loading compiled code from the disk without making the compiler ready."""

from functools import partial
from typing import Any, TypeVar

from numba.core.runtime import rtsys

Compiled = TypeVar("Compiled")


def quick_to_load(compiled: Compiled) -> Compiled:
    """For a function with `cache=True`, whose cache would first import all that Numba can compile.

    That takes longer than a small run. Code that is already compiled needs only the runtime, and
    the compiler makes itself ready when there is something to compile. Should Numba rename its
    private `_cache`, loading is only slower, and tests/dem/test_kernel_cache.py fails.
    """
    cache: Any = getattr(compiled, "_cache", None)
    if hasattr(cache, "load_overload"):
        cache.load_overload = partial(_load, cache.load_overload)
    return compiled


def _load(load_overload: Any, signature: Any, context: Any) -> Any:
    # Numba holds its compiler's lock, so no other thread meets the context meanwhile.
    context.refresh = partial(rtsys.initialize, context)
    try:
        return load_overload(signature, context)
    finally:
        del context.refresh
