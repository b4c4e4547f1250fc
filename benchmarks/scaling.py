"""How much sooner more cores finish, by the clock and as whole commands.

python benchmarks/scaling.py threads [--blocks 16000] [--duration 15] [--counts 1 2 4 8 16]
python benchmarks/scaling.py workers [--command sweep] [--counts 1 2 4 8 16]
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import scenes
import tomli_w
from watch import ROCKBRIDGE, watched

from scenarios.store import read_run


def seconds(*words):
    return watched(*ROCKBRIDGE, *words, every_s=0.5, stderr=subprocess.DEVNULL)[0]


def threads(options, folder):
    """One rockslide."""
    tables = scenes.as_tables(*scenes.rockslide(options.blocks))
    (folder / "scene.toml").write_text(tomli_w.dumps(tables), encoding="utf-8")

    def run(count, duration_s):
        out = folder / f"{count}-{duration_s}"
        words = f"--set=runout.max_duration_s={duration_s}", f"--threads={count}", f"--out={out}"
        return seconds("runout", folder / "scene.toml", *words), read_run(out / "runout.h5")

    run(2, 0.01)  # so that nothing compiles below
    first = None
    for count in options.counts:
        took_s, result = run(count, options.duration)
        first = first or (took_s, result.arrays["poses"])
        same = np.array_equal(result.arrays["poses"], first[1])
        print(
            f"{count} threads: {took_s:.1f} s, {first[0] / took_s:.2f} times as fast; "
            f"the same bits: {same}",
            flush=True,
        )


def workers(options, folder):
    """The many runs of one command on Fengning."""
    few = "--set=sweep={persistence={from=0.98}}", "--set=runout={members=3, blocks=100}"
    seconds(options.command, "fengning", *few, "--workers=1", f"--out={folder / 'compiled'}")
    first_s = None
    for count in options.counts:
        words = f"--workers={count}", f"--out={folder / str(count)}"
        took_s = seconds(options.command, "fengning", *words)
        first_s = first_s or took_s
        print(f"{count} workers: {took_s:.1f} s, {first_s / took_s:.2f} times as fast", flush=True)


if __name__ == "__main__":
    studies = {study.__name__: study for study in (threads, workers)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("study", choices=studies)
    parser.add_argument("--counts", type=int, nargs="+", default=[1, 2, 4, 8, 16])
    parser.add_argument("--blocks", type=int, choices=list(scenes.GRIDS), default=16_000)
    parser.add_argument("--duration", type=float, default=15.0, help="simulated seconds")
    parser.add_argument("--command", choices=["sweep", "hazard", "analyse"], default="sweep")
    with tempfile.TemporaryDirectory() as scratch:
        studies[(given := parser.parse_args()).study](given, Path(scratch))
