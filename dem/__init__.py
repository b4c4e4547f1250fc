"""Physics on arrays: one explicit solver for rigid convex blocks, in SI units."""

import hashlib
from pathlib import Path

import numba
from platformdirs import user_cache_path

# Numba's disk cache watches only the file that a kernel stands in, so an edited helper would go
# on running in its callers. A cache folder named after all the compiled sources cures that.
_SOURCES = {path: path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))}
_COMPILED = b"".join(
    source
    for path, source in _SOURCES.items()
    if b"dem.kernels" in source and path.parent.name != "stages"  # no helpers there
)
numba.config.CACHE_DIR = str(
    Path(numba.config.CACHE_DIR or user_cache_path("rockbridge", appauthor=False))
    / hashlib.sha256(_COMPILED).hexdigest()[:12]
)

SOLVER_DIGEST = hashlib.sha256(b"".join(_SOURCES.values())).hexdigest()[:12]
"""Changes with the physics, so that a stored run of another solver is never reused."""


def is_compiled() -> bool:
    """Whether kernels of these sources are in the disk cache."""
    return any(Path(numba.config.CACHE_DIR).glob("*/*advance*"))
