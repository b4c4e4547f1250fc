"""Pictures and exports that no reading changes, kept in the folder so that an update need not
make them again."""

import json
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path

from scenarios.fingerprint import file_digest, fingerprint
from scenarios.folder import Folder
from viz.results import STAGES, Results

KEPT = ".rockbridge_drawn"


class Basis(Results):
    """The model alone, or with its runouts. What is kept is made from this and named by all that
    this holds, so nothing else can change it."""

    def __init__(self, whole: Results, runouts: bool) -> None:
        unsaid = {"alarms": (), "warnings": (), "notes": ()}
        undated: dict[str, object] = {"calendar": None, "highest_head_m": 0.0, "blasts": []}
        undated |= {"inputs": {}, "monitoring": None, "estimated_s": None}
        warnings = whole.check.warnings if whole.check and not runouts else ()  # in its picture
        held = dict.fromkeys(STAGES) | {
            "name": whole.name,
            "remark": whole.remark,
            "assets": whole.assets,
            "least_friction_deg": whole.least_friction_deg,
            "check": whole.check and whole.check.but(**unsaid | undated).but(warnings=warnings),
            "reach_m": whole.reach_m if runouts else None,
            "reach_is_lower_bound": runouts and whole.reach_is_lower_bound,
        }
        if runouts:
            held["runout"] = whole.runout and whole.runout.but(**unsaid)
            held["hazard"] = whole.hazard and whole.hazard.but(**unsaid)
        self.__dict__.update(held)
        self.path, self._held = whole.path, held

    @cached_property
    def key(self) -> str:
        arrays = [run and run.arrays for run in (self.check, self.runout, self.hazard)]
        return fingerprint(self._held, arrays, _drawn_by())


class Kept:
    """Each name keeps its latest content only, which counts if the folder's ledger vouches for it.
    Without a folder nothing is kept."""

    def __init__(self, folder: Folder | None, results: Results, runouts: bool = True) -> None:
        self.folder, self.basis = folder, Basis(results, runouts)

    def get(self, name: str) -> bytes | None:
        if self.folder and self.folder.owns(file := self._file(name)):
            return (self.folder.path / file).read_bytes()
        return None

    def put(self, name: str, content: bytes) -> None:
        if self.folder:
            self.folder.discard(f"{KEPT}/*-{name}")
            if not (self.folder.path / (file := self._file(name))).exists():  # or it is damaged
                self.folder.write(file, content)

    def content(self, name: str, make: Callable[[Results], bytes]) -> bytes:
        if (found := self.get(name)) is None:
            self.put(name, found := make(self.basis))
        return found

    def files(self, name: str, write: Callable[[Folder, Results], Iterable[Path]]) -> list[Path]:
        """For large files, of which only the digests are kept. All are written if one differs."""
        folder = self.folder
        assert folder
        if (listed := self.get(name)) is not None:
            digests = {folder.path / file: digest for file, digest in json.loads(listed).items()}
            if all(path.is_file() and file_digest(path) == one for path, one in digests.items()):
                return list(digests)
        paths = list(write(folder, self.basis))
        written = {path.relative_to(folder.path).as_posix(): file_digest(path) for path in paths}
        self.put(name, json.dumps(written).encode())
        return paths

    def _file(self, name: str) -> str:
        return f"{KEPT}/{self.basis.key}-{name}"


@cache
def _drawn_by() -> str:
    from viz.figures.style import installed_fonts

    sources = [file_digest(path) for path in sorted(Path(__file__).parent.rglob("*.py"))]
    return fingerprint(sources, version("rockbridge"), version("matplotlib"), installed_fonts())
