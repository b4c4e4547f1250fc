"""Physics on arrays: one explicit solver for rigid convex blocks, in SI units."""

import hashlib
from pathlib import Path, PurePosixPath

import numba
from platformdirs import user_cache_path


def read_sources(folder: Path) -> dict[PurePosixPath, bytes]:
    """Its Python files, in the same order and with the same line ends on every system."""
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.py"))
    return {
        PurePosixPath(name): (folder / name).read_bytes().replace(b"\r\n", b"\n") for name in names
    }


def digest_of_sources(folder: Path) -> str:
    return hashlib.sha256(b"".join(read_sources(folder).values())).hexdigest()[:12]


# Numba's disk cache watches only the file that a kernel stands in, so an edited helper would go
# on running in its callers. A cache folder named after all the compiled sources cures that.
_ONLY_CALLERS = "stages", "loads", "checkpoint.py", "joints.py", "measures.py", "solver.py"
_COMPILED = b"".join(
    source
    for path, source in read_sources(Path(__file__).parent).items()
    if b"dem.kernels" in source and path.parts[0] not in _ONLY_CALLERS
)
numba.config.CACHE_DIR = str(
    Path(numba.config.CACHE_DIR or user_cache_path("rockbridge", appauthor=False))
    / hashlib.sha256(_COMPILED).hexdigest()[:12]
)

SOLVER_DIGEST = digest_of_sources(Path(__file__).parent)
"""Changes with the physics, so that a stored run of another solver is never reused."""


def is_compiled() -> bool:
    """Whether kernels of these sources are in the disk cache."""
    return any(Path(numba.config.CACHE_DIR).glob("*/*advance*"))
