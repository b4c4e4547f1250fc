"""The last snapshot of a long run, in a file from which the run can go on."""

import time
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import cast

import numpy as np

from dem.checkpoint import Snapshot
from scenarios.folder import replacing

EVERY_S = 120.0
MOST_SHARE = 0.03  # of a run's time, that writing its checkpoints may take


class CheckpointFile:
    """NumPy's archive of arrays, which holds no code."""

    def __init__(self, path: Path) -> None:
        self.path, self._due_s = path, time.monotonic() + EVERY_S

    def last(self) -> Snapshot | None:
        """None also if it is damaged. Its arrays are read one by one, as they are asked for."""
        damage = suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile)
        with damage, self.path.open("rb") as stream, np.load(stream, allow_pickle=False) as archive:
            if archive.zip.testzip() is None:
                return cast(Snapshot, np.load(self.path, allow_pickle=False))
        return None

    def offer(self, snapshot: Callable[[], Snapshot]) -> None:
        if (began_s := time.monotonic()) < self._due_s:
            return
        # On a full disk the run goes on without: there may be room by the time that it ends.
        with suppress(OSError), replacing(self.path) as partial:
            np.savez(partial, **snapshot())  # type: ignore[arg-type]
        self._due_s = began_s + max(EVERY_S, (time.monotonic() - began_s) / MOST_SHARE)
