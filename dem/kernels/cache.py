"""Loading compiled code from the disk without making the compiler ready."""

from typing import Any

from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class QuickCache(FunctionCache):
    """Numba's own cache first imports all that it can compile, with SciPy's BLAS.

    That takes longer than a small run. Code that is already compiled needs only the runtime, and
    the compiler makes itself ready when there is something to compile.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)
