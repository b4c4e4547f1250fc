"""Screening a wall: how right it is on planted masses, what a large pit costs, and a real design.

python benchmarks/screen.py planted [--count 100] [--confirm 1]
python benchmarks/screen.py pit
python benchmarks/screen.py quarry [--blocks 100]    # needs ROCKBRIDGE_DATA
"""

import argparse
import os
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import rasterio
import tomli_w
from rasterio.transform import from_origin
from scipy.ndimage import gaussian_filter
from watch import ROCKBRIDGE, watched

import rockbridge
from scenarios.design.screen import screen_wall
from scenarios.design.wall import resolve_wall
from scenarios.execution.cache import RunCache
from scenarios.execution.executor import Executor
from scenarios.fingerprint import Memo
from scenarios.load import parse_scenario
from scenarios.verification.planted import KINDS, planted_wall

SETS = (35, 140), (70, 250), (85, 10), (55, 320), (78, 75)


def planted(options):
    errors, blocks = defaultdict(list), defaultdict(list)
    for seed in range(options.first, options.first + options.count):
        with tempfile.TemporaryDirectory() as folder:
            wall = planted_wall(seed, Path(folder))
            tables, memo = wall.tables, Memo()
            tables.setdefault("screen", {})["confirm"] = options.confirm
            executor = Executor(RunCache(Path(folder) / "runs"), workers=1)
            site = resolve_wall(parse_scenario(tables), memo)
            found = screen_wall(site, tables, executor, memo).result.as_json()
        worst = (found["candidates"] or [{"mode": None}])[0]
        error = (
            np.inf if worst["mode"] != wall.mode else worst["fos"] / wall.fos - 1 if wall.fos else 0
        )
        errors[KINDS[seed % len(KINDS)]].append(error)
        if worst.get("unconfirmed"):
            print(f"Seed {seed}: {worst['unconfirmed']}")
        if worst.get("fos_blocks") is not None:
            blocks[f"{KINDS[seed % len(KINDS)]}, as blocks"].append(
                worst["fos_blocks"] / wall.fos - 1
            )
        if abs(error) > 0.02:
            print(f"Seed {seed}: {wall.mode} at {wall.fos}, but {worst}", flush=True)
    for kind, found in (errors | blocks).items():
        within = f"{(np.abs(found) <= 0.02).sum()} of {len(found)} within 2%"
        print(f"{kind}: {within}, from {min(found):+.1%} to {max(found):+.1%}")


def write_pit(folder, cells):
    """Benches of 15 m at 70 degrees round a lobed floor, in rough cells of 1 m."""
    side, rng = round(cells**0.5), np.random.default_rng(0)
    x, y = np.meshgrid(*[np.arange(side) - side / 2] * 2)
    out_m = np.hypot(x, 1.15 * y) * (1 + 0.06 * np.sin(5 * np.arctan2(x, y))) - 0.08 * side
    bench, within_m = np.divmod(out_m.clip(0, 0.38 * side), 15)
    z = 500 + 15 * bench + (within_m * np.tan(np.radians(70))).clip(0, 15)
    z += gaussian_filter(rng.normal(0, 1, z.shape), 1.5)
    form = {"width": side, "height": side, "count": 1, "dtype": "float32", "crs": "EPSG:32632"}
    place = from_origin(500_000, 5_400_000, 1, 1)
    with rasterio.open(folder / "pit.tif", "w", transform=place, **form) as raster:
        raster.write(z, 1)
    joints = {"spacing_m": [1.0, 3.0], "scatter_deg": 8, "persistence": 0.95}
    tables = {
        "terrain": {"file": "pit.tif"},
        "rock": {"density_kg_m3": 2650},
        "joints": {"cohesion_kpa": 25, "friction_deg": 33},
        "bridges": {"cohesion_kpa": 1000, "friction_deg": 42},
        "water": {"head_m": 2},
        "joint_set": [joints | {"dip_deg": dip, "dip_direction_deg": to} for dip, to in SETS],
        "screen": {"confirm": 0},
    }
    (folder / "pit.toml").write_text(tomli_w.dumps(tables))
    return folder / "pit.toml"


def pit(_):
    def cost(command, scenario):
        with tempfile.TemporaryDirectory() as out:
            return watched(*ROCKBRIDGE, command, scenario, "--out", out)

    cost("screen", "wall")  # compiles
    costs = {"analyse starter": cost("analyse", "starter")}
    for cells in (400_000, 4_000_000):
        with tempfile.TemporaryDirectory() as folder:
            costs[f"screen, {cells:,} cells"] = cost("screen", write_pit(Path(folder), cells))
    for name, (seconds, peak) in costs.items():
        print(f"{name}: {seconds:.1f} s, {peak / 1e9:.2f} GB")
    starter_s, small_s, large_s = (seconds for seconds, _ in costs.values())
    print(f"The large pit takes {large_s / starter_s:.2f} times `analyse starter` (at most 1)")
    print(f"Ten times the cells take {large_s / small_s:.1f} times as long (at most 12)")


def quarry(options):
    """Supports the least safe mass of a surveyed quarry. It exits with 1 if that falls short."""
    data = Path(os.environ["ROCKBRIDGE_DATA"])
    bedding = {"dip_deg": 45, "dip_direction_deg": 335, "spacing_m": [1.5, 3], "persistence": 0.95}
    tables = {
        "rock": {"density_kg_m3": 2650},
        "joints": {"cohesion_kpa": 25, "friction_deg": 33},
        "bridges": {"cohesion_kpa": 1000, "friction_deg": 42},
        "terrain": {"file": str(data / "terrain/quarry.laz"), "friction_deg": 32},
        "joint_survey": {"file": str(data / "joints/lastoni.xlsx"), "spacing_m": [1.0, 2.5]},
        "joint_set": [bedding | {"name": "bedding"}],
        "screen": {"confirm": 0},
    }
    blocks = {"slide.blocks": options.blocks} if options.blocks else {}
    with tempfile.TemporaryDirectory() as out:
        worst = rockbridge.screen(tables, out=out, workers=1)["candidates"][0]
        began_s = time.process_time()
        found = rockbridge.support(worst["scenario"], out=out, set=blocks, workers=1)
    print(f"A {worst['mode']} mass of {worst['volume_m3']:,.0f} m3, at {worst['fos']} as one body")
    print(f"As blocks, from {found['unsupported'][0]['fos']:.2f} to {found['fos']:.2f}")
    force = found["total_force_kn"] / found["force_limit_equilibrium_kn"]
    print(f"{found['anchors']} anchors and bolts, with {force:.2f} times the force for one body")
    print(f"{time.process_time() - began_s:.0f} s of CPU", *found["warnings"], sep="\n")
    raise SystemExit(not found["reached"])


def main():
    studies = {study.__name__: study for study in (planted, pit, quarry)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--first", type=int, default=1000, help="the first seed")
    parser.add_argument("--confirm", type=int, default=0, help="candidates run as blocks")
    parser.add_argument("--blocks", type=int, help="in the quarry. Default: until it converges")
    options = parser.parse_args()
    studies[options.study](options)


if __name__ == "__main__":
    main()
