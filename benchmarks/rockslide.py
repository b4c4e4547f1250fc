"""The engine against Rapier, in turn, on the same rockslide.

    pip install ".[bench]"
    python benchmarks/rockslide.py [--blocks 2000] [--seed 1] [--threads 1] [--tight] [--stiffer]

Each run has a process of its own, so that its peak memory is its own. Times are of stepping alone.
"""

import argparse
import itertools
import math
import multiprocessing
import random
import threading
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import psutil

GRIDS = {250: (10, 5, 5), 2000: (20, 10, 10), 16_000: (40, 20, 20), 128_000: (80, 40, 40)}
DIP_RAD, FRICTION_DEG, DENSITY_KG_M3, TOE_HEIGHT_M = math.radians(40), 30, 2500, 40


def scene(blocks, seed):
    """The vertices of oblique blocks of about 2 m with no gaps, and of a slope and a floor."""
    rng = random.Random(seed)
    cuts = [np.cumsum([0, *(1.4 + 1.2 * rng.random() for _ in range(n))]) for n in GRIDS[blocks]]
    skew = np.array([[1, 0, 0], [0.18, 1, 0], [-0.25, 0.18, 1]])
    c, s = math.cos(DIP_RAD), math.sin(DIP_RAD)
    tilt, (u, v, w) = np.array([[c, 0, -s], [0, 1, 0], [s, 0, c]]), (cut[-1] for cut in cuts)
    shift = [-TOE_HEIGHT_M / s - u - 0.18 * v, -(v + 0.18 * w) / 2, 0]

    def box(*spans):
        return np.array(list(itertools.product(*spans)), float)

    moving = [
        (box(*cell) @ skew + shift) @ tilt
        for cell in itertools.product(*map(itertools.pairwise, cuts))
    ]
    back_m = -200 if blocks < 100_000 else -400
    return moving, [
        box((back_m, 10), (-150, 150), (-10, 0)) @ tilt,
        box((-20, 250), (-150, 150), (-10, 0)),
    ]


def ours(moving, fixed, duration_s, threads, stiffening=1):
    from scenarios.build.timeline import build_timeline
    from scenarios.load import parse_scenario
    from scenarios.runs.jobs import Job
    from scenarios.verification.bench import blocks

    def run(some, seconds):
        settings = {"runout": {"max_duration_s": seconds, "stiffening": stiffening}}
        scenario = parse_scenario(blocks(some, fixed, DENSITY_KG_M3, FRICTION_DEG) | settings)
        return Job("runout", scenario, build_timeline(scenario)).run(threads)

    run(moving[:1000], 0.25)  # compiles, or loads what was compiled
    done = run(moving, duration_s)
    summary = done.require("the rockslide")
    return {
        "seconds": summary["stepping_s"],
        "travel_m": summary["centre_of_mass_travel_m"],
        "lost": summary["blocks_lost"],
        "overlap_m": summary["max_overlap_m"],
        "steps": summary["duration_s"] / summary["step_s"],
        "end": done.arrays["poses"][-1],
    }


def rapier(moving, fixed, duration_s, threads, tight=False):
    import rapier3d as rp

    world = rp.PhysicsWorld(gravity=[0, 0, -9.81])
    world.set_num_threads(threads)
    settings = world.integration_parameters
    settings.dt, settings.normalized_prediction_distance = (
        (1 / 120, 0.15) if tight else (1 / 30, 0.02)
    )
    (
        settings.num_solver_iterations,
        settings.num_internal_pgs_iterations,
        settings.max_ccd_substeps,
    ) = 4, 1, 1
    settings.contact_softness = rp.SpringCoefficients(30, 10.0)
    settings.static_contact_softness = rp.SpringCoefficients(60, 10.0)
    settings.contact_recycling = settings.friction_in_bias_pass = True
    handles, friction = [], math.tan(math.radians(FRICTION_DEG))
    for n, corners in enumerate([*moving, *fixed]):
        centre = corners.mean(axis=0)
        body = rp.RigidBody.dynamic() if n < len(moving) else rp.RigidBody.fixed()
        body = body.translation(tuple(centre)).gyroscopic_forces(True).can_sleep(False)
        shape = rp.Collider.convex_hull((corners - centre).astype(np.float32))
        handles.append(
            world.add_body(body, [shape.density(DENSITY_KG_M3).friction(friction).restitution(0.0)])
        )
    began = time.perf_counter()
    for _ in range(round(duration_s / settings.dt)):
        world.step()
    seconds = time.perf_counter() - began
    end = np.array([[*world.rigid_bodies[handle].translation] for handle in handles[: len(moving)]])
    volumes = [abs(np.linalg.det(corners[[1, 2, 4]] - corners[0])) for corners in moving]
    travel = np.average(end - np.mean(moving, axis=1), axis=0, weights=volumes)
    return {
        "seconds": seconds,
        "travel_m": np.linalg.norm(travel),
        "lost": int((end[:, 2] < 0).sum()),
    }


def measured(engine, blocks, seed, *arguments):
    process, peak, over = psutil.Process(), [0], threading.Event()

    def watch():
        while not over.wait(0.2):
            peak[0] = max(peak[0], process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    result = engine(*scene(blocks, seed), *arguments)
    over.set()
    return result | {"megabytes": max(peak[0], process.memory_info().rss) / 1e6}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--blocks", type=int, choices=GRIDS, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--duration", type=float, default=15.0, help="simulated seconds")
    parser.add_argument("--threads", type=int, default=1, help="also run ours on this many")
    parser.add_argument("--tight", action="store_true", help="also run Rapier with small overlaps")
    parser.add_argument("--stiffer", action="store_true", help="also run joints ten times stiffer")
    parser.add_argument("--alone", action="store_true", help="leave Rapier out")
    args = parser.parse_args()
    runs = {
        "Rapier, fast": (not args.alone, rapier, 1),
        "rockbridge": (True, ours, 1),
        f"rockbridge, {args.threads} threads": (args.threads > 1, ours, args.threads),
        "rockbridge, stiffer": (args.stiffer, ours, 1, 10),
        "Rapier, tight": (args.tight, rapier, 1, True),
    }
    print(
        "| Engine | Seconds | Over the first | Travel, m | Final overlap, cm | Lost | Peak MB |\n"
        + "|---" * 7
        + "|"
    )
    results = {}
    for name, (wanted, engine, *more) in runs.items():
        if wanted:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                row = results[name] = pool.submit(
                    measured, engine, args.blocks, args.seed, args.duration, *more
                ).result()
            ratio = row["seconds"] / next(iter(results.values()))["seconds"]
            overlap = f"{100 * row['overlap_m']:.1f}" if "overlap_m" in row else ""
            print(
                f"| {name} | {row['seconds']:.1f} | {ratio:.2f} | {row['travel_m']:.1f} | "
                f"{overlap} | {row['lost']} | {row['megabytes']:.0f} |",
                flush=True,
            )
    alone = results["rockbridge"]
    print(
        f"\nrockbridge: {1e9 * alone['seconds'] / alone['steps'] / args.blocks:.0f} ns a block and "
        "step"
    )
    if shared := results.get(f"rockbridge, {args.threads} threads"):
        print(f"Threads give identical bits: {np.array_equal(alone['end'], shared['end'])}")


if __name__ == "__main__":
    main()
