"""How much sooner more cores finish, by the clock.

python benchmarks/scaling.py threads [--blocks 16000] [--duration 15] [--counts 1 2 4 8 16]
python benchmarks/scaling.py workers [--command sweep] [--counts 1 2 4 8 16]
"""

import argparse
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import scenes
import tomli_w
from watch import ROCKBRIDGE, watched

from scenarios.analyses.case import Means
from scenarios.analyses.runout import RunoutCase
from scenarios.build.slope import build_slope
from scenarios.load import load_scenario
from scenarios.site import resolve


def seconds(*words):
    return watched(*ROCKBRIDGE, *words, every_s=0.5, stderr=subprocess.DEVNULL)[0]


def threads(options, folder):
    """One rockslide, without the building and the exports, which take one thread."""
    tables = scenes.as_tables(*scenes.rockslide(options.blocks))
    (folder / "scene.toml").write_text(tomli_w.dumps(tables), encoding="utf-8")
    case = RunoutCase.of(resolve(load_scenario(folder / "scene.toml")))
    slope, first = build_slope(case.geometry), None
    for count in options.counts:
        replace(case, duration_s=0.01).run(slope, Means(count))  # so that nothing compiles below
        began_s = time.perf_counter()
        result = replace(case, duration_s=options.duration).run(slope, Means(count))
        took_s = time.perf_counter() - began_s
        first = first or (took_s, result.arrays["poses"])
        same = np.array_equal(result.arrays["poses"], first[1])
        print(
            f"{count} threads: {took_s:.1f} s, {first[0] / took_s:.2f} times as fast; "
            f"the same bits: {same}; overlap {100 * result.max_overlap_m:.1f} cm",
            flush=True,
        )


def workers(options, folder):
    """One whole command on Fengning."""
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
