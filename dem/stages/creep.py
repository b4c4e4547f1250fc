"""Creep on the calendar: a viscous sliding surface under changing water, blasts and excavation."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from dem import state as s
from dem.joints import carried_points, shear_offsets_m
from dem.kernels.vec import Array
from dem.loads.loading import Loading, Water
from dem.materials import Material
from dem.measures import Audit, Energy, failing_movement_m, pose, share_quantile, spring_forces_n
from dem.solver import STATIC, Solver
from dem.stages.shaking import Damping, Tremor, shake
from dem.stages.statics import FAILED, settle, stands_with

DAY_S = 86_400.0
LAG_DAYS = 0.15  # by which the scaled masses may delay the response to a change of load
STEPS_PER_DAY = 20, 20_000
NOTICEABLE_M = 5e-5  # a day's movement of a slope with no viscosity that calls for a check


@dataclass(frozen=True)
class Programme:
    """What happens, by day from the start. Events come at the beginning of their day."""

    water: Sequence[Water]  # at the start, then at the end of each day
    materials_after: Callable[[float], Sequence[Material]]  # a mean slip of the surface, in metres
    tremors: Mapping[int, Sequence[Tremor]] = field(default_factory=dict)
    excavations: Mapping[int, Array] = field(default_factory=dict)  # (blocks,) which are dug away
    damping: Damping = Damping(0.1)
    refinement: float = 1.0  # times the derived number of steps a day


@dataclass(frozen=True)
class History:
    """A row for the start and for the end of each day, up to the last one that the slope stood."""

    stations_m: Array  # (rows, stations, 3) displacement; NaN once a station's block has gone
    slip_m: Array  # (rows,) the mean over the sliding surface
    shaken_m: Array  # (rows,) the part of that day's slip that its tremors caused
    inner_slip_m: float  # the mean over the joints inside the mass, at the end
    collapsed: bool
    rockfalls: Array  # (blocks,) which came loose on their own
    steps_per_day: int
    energy: Energy


def creep(
    solver: Solver,
    loading: Loading,
    programme: Programme,
    station_blocks: Array,
    stations_m: Array,
    day_done: Callable[[int], None] = lambda day: None,
) -> History:
    """Run a fresh solver through the calendar."""
    joints, model = loading.joints, solver.model
    materials = programme.materials_after(0.0)
    solver.set_materials(materials)
    solver.set_loads(loading.loads(programme.water[0], day=0))
    frequency = settle(solver, joints)
    solver = _unglued(solver, materials)
    # Drag towards the running mean stills vibration and leaves steady creep alone.
    dials = STATIC._replace(drag_per_s=frequency, mean_per_s=frequency / 2)
    solver.begin(dials, scaled=True)
    steps, fastest_m_per_day = _pace(solver, materials, frequency)
    steps = math.ceil(steps * programme.refinement)

    def resume() -> Audit:
        solver.begin(dials, scaled=True)
        solver.set_materials(materials, DAY_S / steps)
        return Audit(solver)

    watch = _CollapseWatch(max(0.7 * fastest_m_per_day, NOTICEABLE_M))
    audit, energy, before = resume(), Energy(), pose(solver)
    solver.run(steps)  # the slope was already moving on the first date
    collapsed = watch.sees_collapse(solver, materials, before)

    start, rockfalls = pose(solver), np.zeros(model.blocks, bool)
    origins_m, offsets_m = (
        carried_points(solver, station_blocks, stations_m),
        shear_offsets_m(solver, joints),
    )

    def mean_slip_m(chosen: Array) -> float:
        there = np.append(solver.present, True)[joints.bodies].all(axis=1)
        slips = np.linalg.norm(shear_offsets_m(solver, joints) - offsets_m, axis=1)
        area_m2 = joints.area_m2 * (chosen & there)
        return float(slips @ area_m2 / max(area_m2.sum(), 1e-30))

    rows = [(np.zeros_like(origins_m), 0.0, 0.0)]
    for day, water in enumerate(programme.water[1:]):
        if collapsed:
            break
        before, shaken_m = pose(solver), 0.0
        if day in programme.tremors or day in programme.excavations:
            energy = energy.plus(audit.energy())
            solver.set_loads(solver.loads)
            if day in programme.excavations:
                solver.remove(programme.excavations[day])
            for tremor in programme.tremors.get(day, ()):
                energy = energy.plus(shake(solver, tremor, programme.damping))
                shaken_m = mean_slip_m(joints.on_surface) - rows[-1][1]
            audit, watch = resume(), _CollapseWatch(watch.alarm_m)
        solver.set_loads(loading.loads(water, day), over_steps=steps)
        solver.run(steps)
        audit.check()
        collapsed = watch.sees_collapse(solver, materials, before)
        if collapsed:
            break

        gone_m = np.linalg.norm(solver.position_m - start[:, :3], axis=1)
        usual_m = share_quantile(gone_m, model.solids.volume_m3 * solver.present, 0.9)
        loose = solver.present & (gone_m > 1.5 * usual_m + 0.2 * model.size_m)
        if loose.any():
            rockfalls |= loose
            solver.remove(loose)
        moved_m = carried_points(solver, station_blocks, stations_m) - origins_m
        moved_m[~np.append(solver.present, True)[station_blocks]] = np.nan
        rows.append((moved_m, mean_slip_m(joints.on_surface), shaken_m))
        if (weaker := programme.materials_after(rows[-1][1])) != materials:
            materials = weaker
            solver.set_materials(materials, DAY_S / steps)
        day_done(day + 1)

    moved, slips, shaken = map(np.array, zip(*rows, strict=True))
    inner_m = mean_slip_m(joints.bodies.max(axis=1) < model.blocks)
    return History(
        moved, slips, shaken, inner_m, collapsed, rockfalls, steps, energy.plus(audit.energy())
    )


def _unglued(settled: Solver, materials: Sequence[Material]) -> Solver:
    """The settled state with as much of its true strength restored as it can stand with."""
    static = [material.static() for material in materials]
    trial = settled.fork()
    if not stands_with(trial, static, gently=True):
        trial = settled.fork()
        if not stands_with(trial, [material.fast() for material in materials], gently=True):
            trial = settled.fork()
    settled.take(trial)
    return settled


def _pace(solver: Solver, materials: Sequence[Material], frequency: float) -> tuple[int, float]:
    """The steps that a day needs, and the fastest that viscosity lets the surface slip in one."""
    kinds = solver.contacts.bodies[:, s.MATERIAL]
    springs, push, shear = spring_forces_n(solver)
    area_m2 = (solver.contacts.points[:, s.AREA : s.AREA + 4] * (springs > 0)).sum(axis=1)
    viscosity, gain, cohesion, friction = np.array(
        [(m.viscosity_pa_s_m, m.fast_strength_gain, m.cohesion_pa, m.friction) for m in materials]
    )[kinds].T
    drag_n_s_m = viscosity @ area_m2
    steps, fastest_m = 2 / frequency, 0.0
    if drag_n_s_m > 0:
        strength_n = cohesion * area_m2 + friction * np.maximum(push, 0).sum(axis=1)
        overstress_n = np.minimum(gain * strength_n, np.linalg.norm(shear.sum(axis=1), axis=1))
        fastest_m = overstress_n[viscosity > 0].sum() / drag_n_s_m * DAY_S
        # The drag towards the running mean triples the inertia of a steady change of speed.
        lightness = solver.blocks.traits[:-1, s.LIGHTNESS]
        inertia_kg = 3 * (solver.model.mass_kg[lightness > 0] / lightness[lightness > 0]).sum()
        stride_m = solver.dials.top_speed * solver.model.size_m.min()
        steps = max(
            steps, math.sqrt(inertia_kg * DAY_S / (drag_n_s_m * LAG_DAYS)), 2 * fastest_m / stride_m
        )
    return int(np.clip(steps, *STEPS_PER_DAY)), float(fastest_m)


class _CollapseWatch:
    """A slope has collapsed when it cannot stand even with its fast strength.

    That is put to the test on days when it moves about as fast as its viscosity can allow.
    """

    def __init__(self, alarm_m: float) -> None:
        self.alarm_m = alarm_m
        self._passed: tuple[Array, float] | None = None

    def sees_collapse(
        self, solver: Solver, materials: Sequence[Material], yesterday: Array
    ) -> bool:
        moved_m = failing_movement_m(solver, yesterday)
        if moved_m < self.alarm_m:
            return False
        if self._passed:
            where, at_m = self._passed
            near = failing_movement_m(solver, where) < FAILED * solver.model.typical_size_m
            if near and moved_m < 1.02 * at_m:
                return False
        trial = solver.fork()
        trial.set_loads(trial.loads)
        if not stands_with(trial, [material.fast() for material in materials]):
            return True
        self._passed = pose(solver), moved_m
        return False
