"""What the engine's other jobs cost, each against a yardstick from the same run.

    python benchmarks/costs.py start --peer COMMAND    # the rockbridge of another release
    python benchmarks/costs.py [first] [commands] [creep] [cutting] [memory] [growth] [million]

`growth` takes about half an hour, and `million` an hour and 8 GB.
"""

import argparse
import os
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import forecast_speed
import numpy as np
import scenes
import tomli_w
from watch import ROCKBRIDGE, watched

from dem import state
from dem.kernels.flags import kernel
from dem.kernels.lanes import load, root
from dem.kernels.vec import (
    add,
    along,
    cross,
    dot,
    packed,
    row,
    scale,
    set_packed,
    sub,
    summed,
    turn,
)
from dem.solver import STATIC
from dem.stages.statics import settle
from scenarios.analyses.creep import CreepCase
from scenarios.analyses.safety import FosCase
from scenarios.build.slope import build_slope
from scenarios.load import load_scenario
from scenarios.site import resolve
from scenarios.store import read_run
from scenarios.verification.bench import on_incline

QUIET = {"stderr": subprocess.DEVNULL}


def timed(work, *arguments, repeats=1):
    seconds = []
    for _ in range(repeats):
        began_s = time.perf_counter()
        result = work(*arguments)
        seconds.append(time.perf_counter() - began_s)
    return min(seconds), result


def first(folder):
    fresh = QUIET | {"env": os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}}
    seconds = watched(*ROCKBRIDGE, "fos", "quarry-wedge", "--out", folder / "out", **fresh)[0]
    print(f"The first `fos quarry-wedge`, which compiles the engine: {seconds:.0f} s")


def with_bytecode(folder):
    """Python's own cache, as an installed package has it, wherever the sources are."""
    environment = os.environ | {"PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    return QUIET | {"env": environment}


def start(folder, peer):
    """Whole processes, in turns with the peer's: medians of five, after one that fills caches."""
    slab, wedge = on_incline(30, 35), np.array([[0, 0, 0], [-20, 15, 15], [-20, -15, 15.0]])
    wedge = np.vstack([wedge, [-35, 0, 15]])
    walls = [np.vstack([wedge[[0, k, 3]], wedge[[0, k, 3]] - [0, 0, 5]]) for k in (1, 2)]
    blocks = [{"vertices": v.tolist(), "fixed": v is not wedge} for v in (wedge, *walls)]
    for name, tables in (("slab", slab), ("wedge", slab | {"block": blocks})):
        (folder / f"{name}.toml").write_text(tomli_w.dumps(tables), encoding="utf-8")
    forecast_speed.table()[:200].to_csv(folder / "readings.csv")
    jobs = {
        "`fos` of one slab": ("fos", folder / "slab.toml"),
        "`fos` of one wedge": ("fos", folder / "wedge.toml"),
        "`fos quarry-wedge`, of 135 blocks, with its picture": ("fos", "quarry-wedge"),
        "`forecast` from 200 readings": ("forecast", folder / "readings.csv"),
    }

    def seconds(*command):
        with tempfile.TemporaryDirectory() as out:
            options = with_bytecode(folder) | {"stdout": subprocess.DEVNULL, "check": True}
            return timed(partial(subprocess.run, [*command, "--out", out], **options))[0]

    for label, words in jobs.items():
        turns = [[seconds(*program, *words) for program in (ROCKBRIDGE, [peer])] for _ in range(6)]
        ours_s, peers_s = np.median(turns[1:], axis=0)
        print(f"{label}: {ours_s:.2f} s, {ours_s / peers_s:.2f} times the peer's", flush=True)


def commands(folder):
    """Each quick command from the shell, the second time that it is given."""
    seeder = "seeder=[{line=[[-20, 22], [20, 22]], volume_m3=[0.1, 2.0], rocks=200}]"
    for out in (folder / "cold", folder / "warm"):
        site = "quarry-wedge", "--out", out
        for name, *words in (
            ("--help",),
            ("init", out / "new"),
            *((name, *site) for name in ("check", "fos", "simulate", "shake", "runout")),
            *((name, *site, "--workers", 1) for name in ("sweep", "support")),
            ("hazard", *site, "--workers", 1, "--set", "runout.members=3"),
            ("forecast", out / "new" / "readings.csv", "--out", out / "forecast"),
            ("view", out, "--png", out / "view.png"),
            ("rockfall", *site, "--set", seeder),
            ("screen", "wall", "--out", out / "wall"),
        ):
            seconds, peak = watched(*ROCKBRIDGE, name, *words, **with_bytecode(folder))
            if out.name == "warm":
                print(f"`{name}`: {seconds:.1f} s, {peak / 1e6:.0f} MB", flush=True)


@kernel
def bare_forces(motion, bodies, points, loads, step_s):
    """The least that a contact of four points can be: springs, a dashpot and Coulomb slip."""
    for c in range(len(bodies)):
        a, b = np.uint32(bodies[c, 0]), np.uint32(bodies[c, 1])
        frame_a, frame_b = state.rotation(motion, a), state.rotation(motion, b)
        normal, area = turn(frame_a, row(points, c, 40)), load(points, c, 36)
        arm_a, arm_b = turn(frame_a, packed(points, c, 0)), turn(frame_b, packed(points, c, 12))
        gap = dot(normal, add(sub(row(motion, b, 0), row(motion, a, 0)), sub(arm_b, arm_a)))
        turning = sub(cross(row(motion, b, 6), arm_b), cross(row(motion, a, 6), arm_a))
        velocity = add(sub(row(motion, b, 3), row(motion, a, 3)), turning)
        push = max(area * (gap * -points[c, 43] - dot(velocity, normal) * points[c, 47]), 0.0)
        shear = along(packed(points, c, 24), velocity, area * (points[c, 44] * -step_s))
        shear = sub(shear, scale(normal, dot(shear, normal)))
        strength = area * points[c, 45] + push * points[c, 46]
        shear = scale(shear, min(strength / root(dot(shear, shear) + 1e-30), 1.0))
        set_packed(points, c, 24, shear)
        forces = along(shear, normal, push)
        force, on_a, on_b = (
            summed(forces),
            summed(cross(arm_a, forces)),
            summed(cross(arm_b, forces)),
        )
        for k in range(3):
            loads[a, k], loads[a, 3 + k] = loads[a, k] - force[k], loads[a, 3 + k] - on_a[k]
            loads[b, k], loads[b, 3 + k] = loads[b, k] + force[k], loads[b, 3 + k] + on_b[k]


def creep(folder):
    for blocks in (240, 2000):
        site = resolve(
            load_scenario("fengning", [f"slide.blocks={blocks}", "slide.persistence=0.98"])
        )
        slope = build_slope(site.geometry)
        solver = slope.solver(site.strengths)
        frequency = settle(solver, slope.joints)
        solver.set_materials(solver.materials, 100.0)
        solver.set_loads(np.ones((slope.model.blocks, 6)))
        solver.begin(STATIC._replace(drag_per_s=frequency, mean_per_s=frequency / 2), scaled=True)
        bodies = solver.contacts.bodies[solver.contacts.bodies[:, 0] >= 0]
        motion, points = solver.blocks.motion.copy(), state.aligned(len(bodies), 48)
        points[:] = np.random.default_rng(0).random(points.shape)
        arguments = motion, bodies, points, np.zeros((len(motion), 6)), 1e-3
        bare_s = (
            timed(bare_forces, *arguments, repeats=200)[0]
            - timed(bare_forces, motion, bodies[:0], *arguments[2:], repeats=200)[0]
        )
        step_s = timed(solver.run, 500, repeats=5)[0] / 500
        print(
            f"Fengning in {slope.model.blocks} blocks: a whole creep step "
            f"{1e9 * step_s / len(bodies):.0f} ns a contact, the bare loop "
            f"{1e9 * bare_s / len(bodies):.0f} ns, {step_s / bare_s:.2f} times"
        )
    site = resolve(load_scenario("fengning", ["slide.persistence=0.98"]))
    slope, wet_fos = build_slope(site.geometry), partial(FosCase.of, wet_only=True)
    for label, case_of, switch, key in (
        (f"{site.timeline.days} days of creep", CreepCase.of, "creep", "surface_slip_mm"),
        ("Its safety factor", wet_fos, "safety", "fos"),
    ):
        (fast_s, fast), (slow_s, slow) = (
            timed(case_of(site.changed({f"{switch}.shortcuts": on})).run, slope)
            for on in (True, False)
        )
        print(
            f"{label}: {fast_s:.1f} s, {key} {getattr(fast, key):.4g}; without shortcuts "
            f"{slow_s:.1f} s, {getattr(slow, key):.4g}"
        )


def cutting(folder):
    build_slope(resolve(load_scenario("fengning")).geometry)  # so that nothing compiles below
    site = resolve(load_scenario("fengning", ["slide.blocks=100000"]))
    seconds, slope = timed(build_slope, site.geometry)
    solver = slope.solver(site.strengths)
    solver.begin(STATIC, scaled=True)
    step_s = timed(solver.run, 20, repeats=2)[0] / 20
    print(
        f"Building Fengning in {slope.model.blocks} blocks: {seconds:.1f} s, or "
        f"{seconds / step_s:.0f} of its steps, without any search"
    )


def rockslide(folder, blocks, duration_s):
    """The whole command's seconds of stepping for a block and step."""
    tables = scenes.as_tables(*scenes.rockslide(blocks)) | {
        "runout": {"max_duration_s": duration_s}
    }
    out = folder / f"{blocks}-{duration_s}"
    (folder / "scene.toml").write_text(tomli_w.dumps(tables), encoding="utf-8")
    command = *ROCKBRIDGE, "runout", folder / "scene.toml", "--threads", 1, "--out", out
    peak = watched(*command, every_s=0.2)[1]
    summary = read_run(out / "runout.h5", arrays=False).summary
    cost_s = summary["stepping_s"] * summary["step_s"] / summary["duration_s"] / blocks
    print(
        f"{blocks} blocks for {duration_s} s: {summary['stepping_s']:.0f} s, "
        f"{1e9 * cost_s:.0f} ns a block and step, {peak / blocks / 1e3:.1f} kB a block, "
        f"{summary['blocks_lost']} lost, overlap {100 * summary['max_overlap_m']:.1f} cm",
        flush=True,
    )
    return cost_s


def growth(folder):
    rockslide(folder, 2000, 0.25)  # so that nothing compiles below
    small_s, large_s = (rockslide(folder, blocks, 15) for blocks in (2000, 128_000))
    print(f"{large_s / small_s:.2f} times the cost of a block and step")


def memory(folder):
    """By 3 s the mass has been at its densest. `growth` gives the peak of a whole run."""
    rockslide(folder, 2000, 0.25)
    rockslide(folder, 128_000, 3)


def million(folder):
    """The whole command for half a second. Most of its time goes to settling the blocks."""
    watched(*ROCKBRIDGE, "runout", "fengning", "--out", folder, "--set", "runout.blocks=50")
    asked = "--set=runout.blocks=1000000", "--set=runout.max_duration_s=0.5", "--threads=1"
    seconds, peak = watched(*ROCKBRIDGE, "runout", "fengning", "--out", folder, *asked, every_s=0.2)
    summary = read_run(folder / "runout.h5", arrays=False).summary
    print(
        f"Fengning in {summary['blocks']:,} blocks for 0.5 s, "
        f"in steps of {summary['step_s']:.2g} s: {peak / 1e9:.2f} GB "
        f"and {seconds / 60:.0f} min, of which {summary['stepping_s'] / 60:.0f} to settle and step"
    )


def main():
    studies = (start, first, commands, creep, cutting, memory, growth, million)
    by_name = {study.__name__: study for study in studies}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("studies", nargs="+", choices=by_name)
    parser.add_argument("--peer")
    options = parser.parse_args()
    if "start" in options.studies and not options.peer:
        parser.error("`start` needs --peer")
    by_name["start"] = partial(start, peer=options.peer)
    for name in options.studies:
        with tempfile.TemporaryDirectory() as folder:
            by_name[name](Path(folder))


if __name__ == "__main__":
    main()
