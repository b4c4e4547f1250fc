"""The process that holds OpenGL: a window, or frames sent to standard output as raw pixels."""

import json
import os
import sys
from pathlib import Path

from viz.results import Results
from viz.scene.view import Look, View


def main() -> None:
    job = json.loads(sys.argv[1])
    # Whatever a driver prints must not land among the pixels.
    pixels = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    from viz.scene.stage import Stage

    look = Look(**job["look"])
    view = View(Results(Path(job["path"]), "fos" if look.failure else None), look)
    stage = Stage(view, window=job["frames"] is None)
    if job["frames"] is None:
        stage.add_controls()
        stage.plotter.show(title="rockbridge")
    for frame in job["frames"] or ():
        pixels.write(stage.image(frame).tobytes())
    pixels.close()


if __name__ == "__main__":
    main()
