"""Physics on arrays: one explicit solver for rigid convex blocks, in SI units."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

import numba
from platformdirs import user_cache_path


def read_sources(folder: Path) -> dict[str, bytes]:
    """Its Python files, in the same order and with the same line ends on every system."""
    sources = {}
    for place, inner, names in os.walk(folder):  # `rglob` takes three times as long, in each start
        inner[:] = set(inner) - {"__pycache__"}
        here = Path(place)
        within = here.relative_to(folder).as_posix()
        for name in (name for name in names if name.endswith(".py")):
            sources[f"{within}/{name}".removeprefix("./")] = (here / name).read_bytes()
    return {name: sources[name].replace(b"\r\n", b"\n") for name in sorted(sources)}


def digest_of_sources(folder: Path) -> str:
    return _digest(read_sources(folder).values())


def _digest(sources: Iterable[bytes]) -> str:
    return hashlib.sha256(b"".join(sources)).hexdigest()[:12]


# Numba's disk cache watches only the file that a kernel stands in, so an edited helper would go
# on running in its callers. A cache folder named after all the compiled sources cures that.
_ONLY_CALLERS = "stages", "loads", "checkpoint.py", "joints.py", "measures.py", "solver.py"
_sources = read_sources(Path(__file__).parent)
_COMPILED = _digest(
    source
    for name, source in _sources.items()
    if b"dem.kernels" in source and name.partition("/")[0] not in _ONLY_CALLERS
)
numba.config.CACHE_DIR = str(
    Path(numba.config.CACHE_DIR or user_cache_path("rockbridge", appauthor=False)) / _COMPILED
)

SOLVER_DIGEST = _digest(_sources.values())
"""Changes with the physics, so that a stored run of another solver is never reused."""


def is_compiled() -> bool:
    """Whether kernels of these sources are in the disk cache."""
    return any(Path(numba.config.CACHE_DIR).glob("*/*advance*"))
