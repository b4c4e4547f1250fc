"""Time a sweep on two workers against one, and weigh 1,000 small runs against 100.

python benchmarks/batch.py [speed] [memory]
"""

import argparse
import tempfile
from pathlib import Path

import tomli_w
from watch import ROCKBRIDGE, watched

from scenarios.verification.dynamics import calendar_creep_case

LEAST_SPEED_UP, MOST_MEMORY_RATIO = 1.8, 1.5


def sweep(scenario, changes, workers, every_s=0.5):
    """The command's seconds in a new folder, and its processes' peak bytes."""
    with tempfile.TemporaryDirectory() as out:
        options = "--out", out, "--workers", workers, *(f"--set={one}" for one in changes)
        return watched(*ROCKBRIDGE, "sweep", scenario, *options, every_s=every_s)


def speed(scenario: str, changes: list[str]) -> bool:
    sweep(scenario, [*changes, "sweep={persistence={from=1}}"], 1)  # so that nothing compiles below
    one_s, two_s = (sweep(scenario, changes, workers)[0] for workers in (1, 2))
    print(f"{scenario}: one worker {one_s:.1f} s, two {two_s:.1f} s")
    print(f"{one_s / two_s:.2f} times as fast (target: at least {LEAST_SPEED_UP})")
    return one_s / two_s >= LEAST_SPEED_UP


def memory(cases: int) -> bool:
    """Each case is a safety factor and 30 days of one block."""
    friction = {"key": "joints.friction_deg", "distribution": "uniform", "min": 24, "max": 32}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "block.toml")
        tables = calendar_creep_case() | {"sweep": {"vary": [friction]}}
        path.write_text(tomli_w.dumps(tables), encoding="utf-8")
        sweep(str(path), ["sweep.samples=2"], 1)  # compiling takes more memory than running
        few, many = (
            sweep(str(path), [f"sweep.samples={count}"], 2, every_s=0.05)[1]
            for count in (cases // 10, cases)
        )
    print(f"Two workers: {cases // 10} cases {few / 1e6:.0f} MB, {cases} cases {many / 1e6:.0f} MB")
    print(f"{many / few:.2f} times the memory (target: at most {MOST_MEMORY_RATIO})")
    return many / few <= MOST_MEMORY_RATIO


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("studies", nargs="*", default=["speed", "memory"])
    parser.add_argument("--scenario", default="fengning", help="whose sweep is timed")
    parser.add_argument("--set", action="append", default=[], help="a change to that scenario")
    parser.add_argument("--cases", type=int, default=1000, help="in the larger sweep for memory")
    args = parser.parse_args()
    studies = {
        "speed": lambda: speed(args.scenario, args.set),
        "memory": lambda: memory(args.cases),
    }
    met = [studies[name]() for name in args.studies]
    raise SystemExit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
