"""A GPU against all the cores of its machine, on one large runout and on a sweep.

    pip install ".[cuda]"
    python benchmarks/gpu.py [runout] [sweep] [--blocks 16000 128000 1024000]

The GPU takes each rockslide into its flow. Both then take the same steps from that state, since the
cores would need hours to get the largest there.
"""

import argparse
import tempfile
import time

import numpy as np
import scenes

import rockbridge
from dem.cores import Cores
from dem.cuda.card import Card, cupy
from dem.joints import find_joints
from dem.keeping import restore, snapshot_of
from dem.solver import Solver
from dem.stages.runout import run_out
from dem.stages.shaking import Damping
from scenarios.runs.processes import usable_cores


def runout(blocks, duration_s, whole):
    model = scenes.as_model(*scenes.rockslide(blocks))
    gpu, cpu = Solver(model, Card(model)), Solver(model, Cores(model, usable_cores()))
    joints = find_joints(cpu)

    def flow(name, solver):
        done = run_out(solver, joints, Damping(0.3), duration_s, mapped=False)
        travel = np.average(done.poses[-1] - done.poses[0], axis=0, weights=model.mass_kg)[:3]
        print(
            f"{blocks} blocks for {duration_s:g} s on {name}: {done.stepping_s:.1f} s, "
            f"travel {np.linalg.norm(travel):.2f} m, overlap {100 * done.overlap_m:.1f} cm, "
            f"{done.lost.sum()} lost, energy {done.energy.imbalance:+.1%}",
            flush=True,
        )

    flow("the GPU", gpu)
    if whole:
        flow(f"{cpu.processor.parts} cores", cpu)
    held_kb = cupy.get_default_memory_pool().total_bytes() / blocks / 1e3
    restore(cpu, snapshot_of(gpu))
    cpu.set_materials(gpu.materials)
    steps, seconds = int(np.clip(2e7 / blocks, 90, 600)), []
    for solver in (gpu, cpu):
        solver.run(12)
        began_s = time.perf_counter()
        solver.run(steps)
        seconds.append(time.perf_counter() - began_s)
    apart_m = np.median(np.linalg.norm(gpu.position_m - cpu.position_m, axis=1))
    print(
        f"{blocks} blocks, {steps} steps more: GPU {1e3 * seconds[0] / steps:.2f} ms a step, "
        f"{cpu.processor.parts} cores {1e3 * seconds[1] / steps:.2f} ms, "
        f"{seconds[1] / seconds[0]:.1f} times; median block {apart_m:.1e} m apart; "
        f"{held_kb:.1f} kB a block on the GPU",
        flush=True,
    )


def sweep(blocks, cases, end):
    """Fengning's histories, where it creeps."""
    values = np.linspace(0.96, 0.99, cases).round(5).tolist()
    settings = {"slide.blocks": blocks, "calendar.end": np.datetime64(end).item()}
    settings["sweep"] = {
        "run": ["simulate"],
        "vary": [{"key": "slide.persistence", "values": values}],
    }
    seconds, slips_mm = {}, []
    for device in ("cuda", "cpu"):
        with tempfile.TemporaryDirectory() as out:
            began_s = time.perf_counter()
            result = rockbridge.sweep("fengning", set=settings, device=device, out=out)
            seconds[device] = time.perf_counter() - began_s
        slips_mm.append([case["surface_slip_mm"] for case in result["cases"]])
        print(
            f"{cases} histories of {blocks} blocks on {device}: {seconds[device]:.1f} s", flush=True
        )
    print(
        f"{seconds['cpu'] / seconds['cuda']:.2f} times as fast; slips of {min(slips_mm[1]):.2f} to "
        f"{max(slips_mm[1]):.2f} mm differ by at most {np.ptp(slips_mm, axis=0).max():.1e} mm"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("studies", nargs="*", default=["runout", "sweep"])
    parser.add_argument("--blocks", type=int, nargs="+", default=[16_000, 128_000, 1_024_000])
    parser.add_argument("--duration", type=float, default=6.0, help="simulated seconds")
    parser.add_argument("--whole", action="store_true", help="the cores do all of it too")
    parser.add_argument("--sweep-blocks", type=int, nargs="+", default=[2000])
    parser.add_argument("--cases", type=int, default=32)
    parser.add_argument("--end", default="2018-07-01", help="of the sweep's calendar")
    args = parser.parse_args()
    small = scenes.as_model(*scenes.rockslide(2000))
    for processor in (Card(small), Cores(small, usable_cores())):  # so that nothing compiles below
        solver = Solver(small, processor)
        run_out(solver, find_joints(solver), Damping(0.3), 2.0, mapped=False)
    for blocks in args.blocks * ("runout" in args.studies):
        runout(blocks, args.duration, args.whole)
    for blocks in args.sweep_blocks * ("sweep" in args.studies):
        sweep(blocks, args.cases, args.end)


if __name__ == "__main__":
    main()
