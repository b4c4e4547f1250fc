"""How long each command will take: a brief timed trial of the solver, times counts of steps.

The counts are typical of the built-in cases and of four surveyed faces. How soon a slope stands,
fails or comes to rest is not known before the run, so the times are rough.
"""

import math
import time
from functools import partial

from dem.solver import Solver
from dem.stages.pace import Pace
from dem.stages.runout import runout_step_s
from dem.stages.statics import DAMPED
from scenarios.build.blasts import build_shots
from scenarios.build.geometry import DEFAULT_RUNOUT_BLOCKS
from scenarios.build.slope import Slope
from scenarios.site import Site

TRIAL_S, TRIAL_STEPS = 0.25, 2000  # whichever comes first
START_S = 2.0  # to load the libraries and to save
# Costs, in steps like those of the trial.
CUTTING_STEPS, BRACKET_STEPS, SETTLING_STEPS, STEPS_PER_SHAKEN_S = 2500, 42_000, 5000, 2000
SWEPT_BRACKET_STEPS, SWEPT_CREEP = 6000, 0.25  # most of a sweep's cases stand still
FALLING_STEP = 3.3  # searches make a runout's step this much dearer
RUNOUT_S = 35.0  # to come to rest
SHAKEN_BLASTS = 5  # most of any others are skipped as harmless


def estimate_seconds(site: Site, slope: Slope, workers: int) -> dict[str, float | None]:
    """Wall time by command, with one thread a run; None for `simulate` if there are no dates."""
    solver, controls, timeline = slope.solver(site.strengths), site.controls, site.timeline
    step_s = _timed_step_s(solver)
    creep = _creep_steps(site, slope, solver) if timeline.days else 0.0
    wet = timeline.head_m().any() or timeline.level_m.max() > -math.inf or timeline.table
    brackets = 1 + 0.6 * (bool(wet) + bool(controls.safety.seismic_coefficient))
    cases, runout = controls.sweep.count(), _runout_steps(site, slope)
    of_case = {"fos": SWEPT_BRACKET_STEPS, "simulate": SWEPT_CREEP * creep, "runout": runout}
    case = sum(of_case[stage] for stage in set(controls.sweep.run or ("fos", "simulate")))
    steps = {
        "fos": brackets * BRACKET_STEPS,
        "simulate": creep,
        "sweep": case * cases / min(workers, cases),
        "runout": runout,
    }
    return {
        command: round(START_S + (CUTTING_STEPS + count) * step_s, 1) if count else None
        for command, count in steps.items()
    }


def _timed_step_s(solver: Solver) -> float:
    solver.set_materials([material.glued() for material in solver.materials])
    solver.begin(DAMPED, scaled=True)
    solver.run(1)  # this one also loads the kernels
    began_s, batch = time.perf_counter(), max(20_000 // solver.model.blocks, 1)
    while time.perf_counter() < began_s + TRIAL_S and solver.steps < TRIAL_STEPS:
        solver.run(min(batch, TRIAL_STEPS))
    return (time.perf_counter() - began_s) / max(solver.steps - 1, 1)


def _creep_steps(site: Site, slope: Slope, solver: Solver) -> float:
    # The lowest mode, in radians a step, slows with the number of blocks across the mass.
    frequency = min(1.3 / slope.model.blocks ** (1 / 3), 1.0)
    daily = Pace.of(solver, partial(slope.materials, site.strengths), frequency).steps_per_day()
    shots = build_shots(site.blasts, slope, site.strengths)[0]
    shaken_s = sum(sorted(shot.motion.shaking.duration_s for shot in shots)[-SHAKEN_BLASTS:])
    days = site.timeline.days * site.controls.creep.refinement
    return SETTLING_STEPS + days * daily + STEPS_PER_SHAKEN_S * shaken_s


def _runout_steps(site: Site, slope: Slope) -> float:
    """Scaled from this model to the runout's, which it would take too long to cut here."""
    source = site.geometry.source
    blocks = slope.model.blocks
    settings = site.controls.runout
    finer = 1.0
    if source and source.sets:
        at_true_spacing = blocks * slope.coarseness ** min(len(source.sets), 3)
        usual = min(at_true_spacing, DEFAULT_RUNOUT_BLOCKS) if source.finest else source.blocks
        finer = (settings.blocks or usual) / blocks
    step_s = runout_step_s(slope.model) / finer ** (1 / 6) / settings.stiffening**0.5
    return finer * (
        CUTTING_STEPS + FALLING_STEP * min(settings.max_duration_s or math.inf, RUNOUT_S) / step_s
    )
