"""The engine against others, in turn, on the same rockslide.

    pip install ".[bench]"
    python benchmarks/rockslide.py [--blocks 2000] [--seed 1] [--terrain FILE] [--runs NAME ...]
                                   [--repeats 3]

Times are the processor's, for stepping on one thread, and ours include settling. With repeats they
are medians. Ratios are to the fastest peer. Our memory is that of the whole `runout` command. One
judge measures travel, overlap and lost blocks for all.
"""

import argparse
import math
import shutil
import subprocess
import sys
import tempfile
import tomllib
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import real_faces
import scenes
import tomli_w
from scipy.spatial.transform import Rotation
from watch import ROCKBRIDGE, watched

from dem import state
from dem.geometry.atlas import plumb
from dem.geometry.shapes import block_meshes
from dem.solver import Solver
from scenarios.build.slope import build_slope
from scenarios.load import load_scenario
from scenarios.site import resolve
from scenarios.store import read_run

OURS = {
    "ours": ("rockbridge", ["--threads", 1]),
    "threads": ("rockbridge, two threads", ["--threads", 2]),
    "stiffer": ("rockbridge, ten times stiffer", ["--threads", 1, "--set", "runout.stiffening=10"]),
    "slow": ("rockbridge, no shortcuts", ["--threads", 1, "--set", "runout.shortcuts=false"]),
}
PEERS = {
    "box3d": ("Box3D", find_spec("robox3d") and sys.executable),
    "rapier": ("Rapier, fast", find_spec("rapier3d") and sys.executable),
    "tight": ("Rapier, tight", find_spec("rapier3d") and sys.executable),
    "mujoco": ("MuJoCo", find_spec("mujoco") and sys.executable),
    "yade": ("Yade", shutil.which("yade") and shutil.which("python3", path="/usr/bin")),
}


def prepare(args, folder):
    """Write the scenario, and the same scene for the peers."""
    fixed = np.zeros((0, 8, 3))
    if args.terrain:
        path = real_faces.write_scenario(args.terrain, real_faces.FACES[args.terrain.name], folder)[
            0
        ]
        tables = tomllib.loads(path.read_text(encoding="utf-8"))
        tables["joints"]["friction_deg"] = tables["terrain"]["friction_deg"] = scenes.FRICTION_DEG
        tables["bridges"]["friction_deg"] = scenes.FRICTION_DEG
        tables |= {"seed": args.seed, "runout": {"blocks": args.blocks}}
    else:
        moving, fixed = scenes.rockslide(args.blocks, args.seed)
        tables = scenes.as_tables(moving, fixed) | {"runout": {}}
    tables["runout"]["max_duration_s"] = args.duration
    (folder / "scene.toml").write_text(tomli_w.dumps(tables), encoding="utf-8")
    slope = build_slope(resolve(load_scenario(folder / "scene.toml")).runout_geometry)
    model, facets = slope.model, slope.facets
    own, owner, _ = block_meshes(model.shapes, model.blocks)
    fans = [
        (first, first + k, first + k + 1)
        for first, count in zip(facets.starts, facets.counts, strict=True)
        for k in range(1, count - 1 if args.terrain else 0)
    ]
    np.savez(
        folder / "scene.npz",
        centres=model.solids.centre_m,
        corners=np.einsum("vij,vj->vi", model.solids.axes[owner], own),
        ends=np.cumsum(np.bincount(owner))[:-1],
        fixed=fixed - slope.geometry.origin,
        triangles=facets.corners[np.array(fans, int)],
        density=model.density_kg_m3[0],
        friction=math.tan(math.radians(scenes.FRICTION_DEG)),
        duration_s=args.duration,
    )
    return slope


def compile_kernels(folder, threads):
    """By a slide that goes on until its blocks sleep, so that no timed run compiles."""
    tables = scenes.as_tables(*scenes.rockslide(2000))
    (folder / "first.toml").write_text(tomli_w.dumps(tables), encoding="utf-8")
    for count in range(1, threads + 1):
        options = "--threads", count, "--out", folder / f"first-{count}"
        watched(*ROCKBRIDGE, "runout", folder / "first.toml", *options, stderr=subprocess.DEVNULL)


def ours(name, slope, folder):
    command = *ROCKBRIDGE, "runout", folder / "scene.toml", *OURS[name][1], "--out", folder / name
    shutil.rmtree(folder / name, ignore_errors=True)  # or the last run would be handed back
    peak = watched(*command, every_s=0.2, stderr=subprocess.DEVNULL)[1]
    run = read_run(folder / name / "runout.h5")
    end, steps = run.arrays["poses"][-1], run.summary["duration_s"] / run.summary["step_s"]
    turns = Rotation.from_quat(end[:, 3:], scalar_first=True)
    return run.summary["stepping_s"], peak, (end[:, :3] - slope.geometry.origin, turns), steps


def peer(name, slope, folder):
    files = Path(__file__).with_name("peers.py"), name, folder / "scene.npz", folder / "end.npz"
    peak = watched(PEERS[name][1], *files, every_s=0.2, stderr=subprocess.DEVNULL)[1]
    with np.load(files[-1]) as end:
        turns = Rotation.from_quat(end["poses"][:, 3:], scalar_first=True)
        pose = end["poses"][:, :3], turns * Rotation.from_matrix(slope.model.solids.axes)
        return float(end["seconds"]), peak, pose if end["whole"] else None, None


def judged(model, centres, turns):
    """The centre of mass's travel, the deepest overlap, and the blocks under the ground."""
    travel = np.average(centres - model.solids.centre_m, axis=0, weights=model.mass_kg)
    below, above = plumb(model.atlas, np.ascontiguousarray(centres))
    lost = (above >= 0) & ((model.atlas.planes[above, 2] > 0) | (below < 0))
    solver = Solver(model)
    solver.blocks.motion[:-1, state.POSITION : state.POSITION + 3] = centres
    solver.blocks.motion[:-1, state.ROTATION : state.ROTATION + 9] = turns.as_matrix().reshape(
        -1, 9
    )
    solver.remove(lost | (below < 0))
    return f"{np.linalg.norm(travel):.1f} | {100 * solver.deepest_overlap()[0]:.1f} | {lost.sum()}"


def in_turn(names, repeats, slope, folder):
    """Each engine's last run, with the median of its times. Turns share out the machine's drift."""
    runs = {name: [] for name in names}
    for name in names * repeats:
        runs[name].append((ours if name in OURS else peer)(name, slope, folder))
        print(f"{name}: {runs[name][-1][0]:.1f} s", file=sys.stderr)
    return {name: (np.median([run[0] for run in own]), *own[-1][1:]) for name, own in runs.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--blocks", type=int, choices=list(scenes.GRIDS)[:-1], default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--duration", type=float, default=15.0, help="simulated seconds")
    parser.add_argument("--terrain", type=Path, help=f"one of {', '.join(real_faces.FACES)}")
    usual = ["box3d", "rapier", "ours", "stiffer"]
    parser.add_argument("--runs", nargs="+", choices=[*OURS, *PEERS], default=usual)
    parser.add_argument("--repeats", type=int, default=1)
    args, names = parser.parse_args(), []
    for name in args.runs:
        label, means = (OURS | PEERS)[name]
        if not means or (args.terrain and name in ("box3d", "mujoco", "yade")):
            print(f"{label} {'takes no terrain here' if means else 'is not installed'}")
        else:
            names.append(name)
    with tempfile.TemporaryDirectory() as scratch:
        slope = prepare(args, Path(scratch))
        compile_kernels(Path(scratch), 2 if "threads" in names else 1)
        rows = in_turn(names, args.repeats, slope, Path(scratch))
    fastest_s = min(rows[name][0] for name in [name for name in rows if name in PEERS] or rows)
    print("| Engine | Seconds | Ratio | Travel, m | Final overlap, cm | Lost | Peak MB |")
    print("|---" * 7 + "|")
    for name, (seconds, peak, pose, _) in rows.items():
        rough, verdict = "~" * (pose is None), judged(slope.model, *pose) if pose else " | | "
        times = f"{rough}{seconds:.1f} | {rough}{seconds / fastest_s:.2f}"
        print(f"| {(OURS | PEERS)[name][0]} | {times} | {verdict} | {peak / 1e6:.0f} |")
    if "ours" in rows:
        (seconds, peak, pose, steps), blocks = rows["ours"], slope.model.blocks
        print(f"\n{blocks} blocks: {1e9 * seconds / steps / blocks:.0f} ns a block and step")
        print(f"{peak / blocks / 1e3:.1f} kB a block")
        if "threads" in rows:
            same = np.array_equal(pose[0], rows["threads"][2][0])
            print(
                f"Two threads: {seconds / rows['threads'][0]:.2f} times as fast, same bits: {same}"
            )


if __name__ == "__main__":
    main()
