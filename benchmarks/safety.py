"""Safety factors by the users' route: how right they are, and how long they take.

python benchmarks/safety.py drawings [--count 500]
python benchmarks/safety.py columns
python benchmarks/safety.py speed --peer COMMAND    # the rockbridge of another release
python benchmarks/safety.py sweep --peer COMMAND [--workers 1]
python benchmarks/safety.py analyse --peer COMMAND [--workers 1]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import rockbridge
from scenarios.verification.bench import fos
from scenarios.verification.degrees import tan
from scenarios.verification.drawings import random_drawing
from scenarios.verification.statics import toppling_case

WIDE_TOPPLING = [
    "joint_set=[{name='foliation', dip_deg=75, dip_direction_deg=270, spacing_m=2},"
    " {name='side', dip_deg=90, dip_direction_deg=0, spacing_m=2}]",
    "slide.outline=[[-45, -50], [2, -50], [2, 50], [-45, 50]]",
]


def errors_of(seed):
    drawing = random_drawing(seed)
    with tempfile.TemporaryDirectory() as folder:
        result = rockbridge.fos(drawing.tables(Path(folder)), out=Path(folder) / "out")
    errors = np.array([result["fos"], result["fos_limit_equilibrium"]]) / drawing.fos() - 1
    if abs(errors).max() > 0.03:
        kind = ("plane", "wedge")[len(drawing.planes) - 1] + " from a file" * drawing.from_file
        print(f"Seed {seed}, a {kind}: {errors.round(3)}, {result['mechanism']}", flush=True)
    return errors


def drawings(options):
    with ProcessPoolExecutor(options.workers) as pool:
        found = np.array(
            list(pool.map(errors_of, range(options.first, options.first + options.count)))
        )
    for name, errors in zip(("Blocks", "Columns"), found.T, strict=True):
        within = ", ".join(f"{(abs(errors) <= by).sum()} within {by:.0%}" for by in (0.01, 0.03))
        print(
            f"{name}, of {len(errors)}: {within}; from {errors.min():+.1%} to {errors.max():+.1%}"
        )


def columns(_):
    """Random Goodman-Bray slopes, with the modes of their columns from the toe up."""
    for seed in range(12):
        rng = np.random.default_rng(seed)
        rise, fall, count = rng.uniform(3, 5), rng.uniform(5, 8), rng.integers(7, 11)
        heights = [*(rise * np.arange(1, count + 1)), *np.arange(rise * count - fall, 3, -fall)]
        slope, tables = toppling_case(heights, 10.0, rng.uniform(0.5, 1.5), rng.uniform(24, 30), 38)
        modes = "".join(mode[:2] for mode in slope.modes)
        print(
            f"{modes}: {fos(tables) * tan(slope.limiting_friction) / tan(38) - 1:+.1%}", flush=True
        )


def speed(options):
    ours = str(Path(sys.executable).with_name("rockbridge"))
    wide = [word for setting in WIDE_TOPPLING for word in ("--set", setting)]
    commands = {
        "the peer's Fengning": [options.peer, "fos", "fengning"],
        "Fengning": [ours, "fos", "fengning"],
        "the wide toppling slope": [ours, "fos", "toppling", *wide],
    }
    compare(commands)


def sweep(options):
    on_fengning("sweep", options)


def analyse(options):
    on_fengning("analyse", options)


def on_fengning(name, options):
    ours = str(Path(sys.executable).with_name("rockbridge"))
    words = [name, "fengning", *["--workers", str(options.workers)] * bool(options.workers)]
    compare({f"The peer's {name}": [options.peer, *words], f"Our {name}": [ours, *words]})


def compare(commands):
    """Whole processes, as medians of three. The first command is the peer's."""

    def seconds(command):
        with tempfile.TemporaryDirectory() as folder:
            began = time.perf_counter()
            subprocess.run([*command, "--out", folder], check=True, capture_output=True)
            print(f"{time.perf_counter() - began:.1f} s", file=sys.stderr, flush=True)
            return time.perf_counter() - began

    medians = np.median([list(map(seconds, commands.values())) for _ in range(3)], axis=0)
    for name, median in zip(commands, medians, strict=True):
        print(f"{name}: {median:.1f} s, {median / medians[0]:.2f} times the peer's")


def main():
    studies = {study.__name__: study for study in (drawings, columns, speed, sweep, analyse)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--first", type=int, default=1000, help="the first seed")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--peer")
    options = parser.parse_args()
    studies[options.study](options)


if __name__ == "__main__":
    main()
