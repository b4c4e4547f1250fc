"""Pictures, films and the window. PyVista runs in a process of its own, which may crash."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np

from scenarios.errors import InputError, RunError
from scenarios.progress import progress
from viz.figures.style import drawing, encoded
from viz.scene.picture import DPI, MARGIN_PX, picture
from viz.scene.view import SIZE_PX, View

NO_GL = (
    "PyVista could not draw here, most likely for want of OpenGL. "
    "On Debian or Ubuntu: apt install libosmesa6 libx11-6."
)
MOST_FILM_FRAMES = 121
LEAST_FILM_HZ = 4.0  # a runout ends on a whole quarter of a second, or near one


class Renderer:
    def __init__(self, view: View) -> None:
        self.view = view
        self.fallback = ""  # why matplotlib drew in place of PyVista, if it did

    def pictures(self, frames: Sequence[int], kind: str) -> Iterator[bytes]:
        """Each frame, in a format that matplotlib saves."""
        shape, size = (SIZE_PX[1], SIZE_PX[0], 3), 3 * SIZE_PX[0] * SIZE_PX[1]
        with TemporaryFile() as log, _worker(self.view, list(map(int, frames)), log) as worker:
            assert worker.stdout
            for frame in frames:
                pixels = np.frombuffer(worker.stdout.read(size), np.uint8)
                if pixels.size < size and not self.fallback:
                    # An exception ends it with 1, and a missing driver with a crash.
                    raised = worker.wait() == 1
                    log.seek(0)
                    last = log.read().decode(errors="replace").strip().rpartition("\n")[2]
                    self.fallback = f"{NO_GL} It said: {last}" if raised else NO_GL
                image = None if self.fallback else pixels.reshape(shape)
                with drawing():
                    content = encoded(picture(self.view, frame, image), kind, DPI)
                yield content

    def film(self, path: Path) -> None:
        """In real time."""
        from imageio_ffmpeg import write_frames

        times_s = self.view.scene.time_s
        frames = list(range(0, len(times_s), -(-(len(times_s) - 1) // (MOST_FILM_FRAMES - 1))))
        usual_s = float(times_s[frames[1]])
        frames = sorted({*frames, len(times_s) - 1})
        # The last interval may be shorter, so each picture is repeated until the next is due.
        rate_hz = max(round(1 / usual_s, 2), LEAST_FILM_HZ)  # ffmpeg is given two decimals
        due_s = np.append(times_s[frames], times_s[-1] + usual_s)
        repeats = np.diff(np.rint(due_s * rate_hz)).astype(int)
        size_px = SIZE_PX[0], SIZE_PX[1] + MARGIN_PX
        film = write_frames(
            str(path),
            size_px,
            "rgba",
            fps=rate_hz,
            output_params=["-r", "20"],
            ffmpeg_log_level="error",
        )
        film.send(None)
        with progress("Frames", len(frames)) as done, closing(film):
            for n, pixels in enumerate(self.pictures(frames, "rgba"), 1):
                for _ in range(repeats[n - 1]):
                    film.send(pixels)
                done(n)


def open_window(view: View) -> None:
    """Returns when the window is closed."""
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))):
        raise InputError("there is no display for a window. Use --png FILE or --mp4 FILE")
    with _worker(view, None, None) as worker:
        if worker.wait():
            raise RunError(f"{NO_GL} --png works without it")


@contextmanager
def _worker(
    view: View, frames: list[int] | None, log: IO[bytes] | None
) -> Iterator["subprocess.Popen[bytes]"]:
    job = {"path": str(view.results.path), "look": asdict(view.look), "frames": frames}
    # -P: a folder named viz beside the user must not be taken for this package.
    command = [sys.executable, "-P", "-m", "viz.scene.worker", json.dumps(job)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as worker:
        try:
            yield worker
        finally:
            worker.kill()
