"""The finished runs of a results folder, each in a file under its job's name."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scenarios.errors import InputError
from scenarios.folder import replacing
from scenarios.store import Run, encode, read_run


@dataclass(frozen=True)
class Shelf:
    folder: Path

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.h5"

    def checkpoint(self, name: str) -> Path:
        return self.folder / f"{name}.npz"

    def stored(self, name: str) -> Run | None:
        """An earlier result. One that is damaged, or that failed, counts as none."""
        try:
            run = read_run(self.path(name))
        except InputError:
            return None
        return None if run.failure else run

    def keep(self, name: str, run: Run) -> None:
        with replacing(self.path(name)) as partial:
            partial.write_bytes(encode(run))
        self.checkpoint(name).unlink(missing_ok=True)


@dataclass(frozen=True)
class StoredRuns(Sequence[Run]):
    """Each is read when it is asked for, so that any number of them fit in memory."""

    shelf: Shelf
    names: list[str]
    arrays: bool = True

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return StoredRuns(self.shelf, self.names[place], self.arrays)
        return read_run(self.shelf.path(self.names[place]), self.arrays)
