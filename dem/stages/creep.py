"""Creep on the calendar: a viscous sliding surface under changing water, blasts and excavation."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from dem import state as s
from dem.checkpoint import Checkpoints, offer, resume
from dem.contact.bearings import follow_curve
from dem.gate import Health, gate
from dem.joints import carried_points, shear_offsets_m
from dem.kernels.vec import Array
from dem.loads.loading import Loading, WaterState
from dem.materials import Material
from dem.measures import (
    FAILING_SHARE,
    Audit,
    Energy,
    failing_movement_m,
    movement_m,
    pose,
    share_quantile,
)
from dem.model import GRAVITY_M_S2
from dem.solver import STATIC, Solver
from dem.stages.calm import Calm
from dem.stages.collapse import CollapseWatch
from dem.stages.pace import DAY_S, SURGE_STEPS_PER_DAY, Pace
from dem.stages.shaking import Damping, GroundMotion, shake
from dem.stages.statics import settle, stands_with

RUNAWAY_M = 1.0  # with a rate effect, a failing share that goes this far in a day has collapsed
RUN_IN_M = 0.1  # the day before the calendar ends early, after this
FEWEST_STEPS = 10  # in a part of a day
TRIES = 6
OUTRUN = 1.5  # a span that turns out to need steps this much shorter is taken again
LOOSE = 0.05  # of its size: a block this far ahead of the mass has come loose
NOTICEABLE_M = 5e-5  # a day's movement of a slope with no viscosity that calls for a check


@dataclass(frozen=True)
class LoadSchedule:
    """What happens, by day from the start. Events come at the beginning of their day."""

    water: Sequence[WaterState]  # at the start, then at the end of each day
    damping: Damping  # while the ground shakes
    materials_after: Callable[[float], Sequence[Material]]  # a mean slip of the surface, in metres
    ground_motions: Mapping[int, Sequence[GroundMotion]] = field(default_factory=dict)
    excavations: Mapping[int, Array] = field(default_factory=dict)  # (blocks,) which are dug away
    refinement: float = 1.0  # times the derived number of steps a day
    shortcuts: bool = True  # see dem.stages.calm


@dataclass(frozen=True)
class CreepHistory:
    """A row for the start and for the end of each day, up to the last one that the slope stood."""

    stations_m: Array  # (rows, stations, 3) displacement; NaN once a station's block has gone
    slip_m: Array  # (rows,) the mean over the sliding surface
    shaken_m: Array  # (rows,) the part of that day's slip that its blasts caused
    leading_slip_m: float  # what a failing share of the surface exceeds, at the end
    inner_slip_m: float  # the mean over the joints inside the mass, at the end
    collapsed: bool
    rockfalls: Array  # (blocks,) which came loose on their own
    steps_per_day: int
    health: Health


def creep(
    solver: Solver,
    loading: Loading,
    schedule: LoadSchedule,
    station_blocks: Array,
    stations_m: Array,
    day_done: Callable[[int], None] = lambda day: None,
    checkpoints: Checkpoints | None = None,
) -> CreepHistory:
    """Run a fresh solver through the calendar."""
    slope = _CreepingSlope(solver, loading, schedule, station_blocks, stations_m)
    resume(slope, checkpoints)
    while (day := len(slope.slips_m) - 1) < len(schedule.water) - 1 and not slope.collapsed:
        slope.live(day)
        day_done(day + 1)
        offer(slope, checkpoints)
    moved, slips, shaken = map(np.array, (slope.moves_m, slope.slips_m, slope.shaken_m))
    inner_m = slope.mean_slip_m(loading.joints.bodies.max(axis=1) < solver.model.blocks)
    slips_m, area_m2 = slope.joint_slips_m(loading.joints.on_surface)
    leading_m = share_quantile(slips_m, area_m2, 1 - FAILING_SHARE) if area_m2.any() else 0.0
    return CreepHistory(
        moved,
        slips,
        shaken,
        leading_m,
        inner_m,
        slope.collapsed,
        slope.rockfalls,
        slope.steps,
        gate(solver, slope.energy),
    )


class _CreepingSlope:
    CHECKPOINTED = (
        *("_solver", "_watch", "_calm", "_earlier", "_audit", "collapsed", "rockfalls"),
        *("moves_m", "slips_m", "shaken_m", "_per_day"),
    )

    def __init__(
        self,
        solver: Solver,
        loading: Loading,
        schedule: LoadSchedule,
        station_blocks: Array,
        stations_m: Array,
    ) -> None:
        self._solver, self._loading, self._schedule = solver, loading, schedule
        self._materials = schedule.materials_after(0.0)
        solver.set_materials(self._materials)
        solver.set_loads(loading.loads(schedule.water[0], day=0))
        frequency = settle(solver, loading.joints)
        _unglue(solver, self._materials)
        # Drag towards the running mean stills vibration and leaves steady creep alone.
        self._settings = STATIC._replace(drag_per_s=frequency, mean_per_s=frequency / 2)
        solver.begin(self._settings, scaled=True)
        self._pace = Pace.of(solver, schedule.materials_after, frequency)
        self._on_surface = loading.joints.on_surface
        self._softens = schedule.materials_after(RUNAWAY_M) != self._materials
        self.steps = int(self._wanted_per_day(0.0))
        self._per_day = float(self.steps)
        self._calm_steps = min(math.ceil(4 / frequency * schedule.refinement), self.steps)
        self._watch = CollapseWatch(max(0.7 * self._pace.fastest_m_day, NOTICEABLE_M))
        self._calm = Calm(schedule.water, schedule.ground_motions)
        self._earlier, self._audit = Energy(), Audit(solver)
        self.rockfalls, self.collapsed = np.zeros(solver.model.blocks, bool), False
        self._pass_day(-1)  # the slope was already moving on the first date
        self._start, self._offsets_m = pose(solver), shear_offsets_m(solver, loading.joints)
        self._stations = station_blocks, stations_m
        self._origins_m = carried_points(solver, *self._stations)
        self.moves_m, self.slips_m, self.shaken_m = [np.zeros_like(self._origins_m)], [0.0], [0.0]

    @property
    def energy(self) -> Energy:
        return self._earlier.plus(self._audit.energy())

    def joint_slips_m(self, chosen: Array) -> tuple[Array, Array]:
        """Each joint's slip, and its area if it is chosen and still there."""
        joints = self._loading.joints
        area_m2 = joints.area_m2 * (
            chosen & np.append(self._solver.present, True)[joints.bodies].all(axis=1)
        )
        slips_m = np.linalg.norm(shear_offsets_m(self._solver, joints) - self._offsets_m, axis=1)
        return slips_m, area_m2

    def mean_slip_m(self, chosen: Array) -> float:
        slips_m, area_m2 = self.joint_slips_m(chosen)
        return float(slips_m @ area_m2 / max(area_m2.sum(), 1e-30))

    def live(self, day: int) -> None:
        """Go through a day and, if the slope stands it, add a row to the history."""
        solver = self._solver
        schedule = self._schedule
        on_surface = self._loading.joints.on_surface
        self._materials, shaken_m = schedule.materials_after(self.slips_m[-1]), 0.0
        solver.set_materials(self._materials)
        if day in schedule.excavations:
            solver.remove(schedule.excavations[day])
        if day in schedule.excavations or any(force.day == day for force in self._loading.forces):
            self._calm.forget()
            self._watch.forget()
        for n, ground_motion in enumerate(schedule.ground_motions.get(day, ())):
            if not (schedule.shortcuts and self._calm.has_borne(day, n)):
                self._shake(ground_motion)
                more_m = self.mean_slip_m(on_surface) - self.slips_m[-1] - shaken_m
                self._calm.after_shaking(day, n, more_m)
                shaken_m += more_m
        self._pass_day(day)
        if not self.collapsed:
            self._clear_rockfalls()
        if not self.collapsed:
            moved_m = carried_points(solver, *self._stations) - self._origins_m
            moved_m[~np.append(solver.present, True)[self._stations[0]]] = np.nan
            self.moves_m.append(moved_m)
            self.slips_m.append(self.mean_slip_m(on_surface))
            self.shaken_m.append(shaken_m)

    def _shake(self, ground_motion: GroundMotion) -> None:
        solver, before = self._solver, self.energy
        solver.set_loads(solver.loads)
        self._earlier = before.plus(shake(solver, ground_motion, self._schedule.damping))
        solver.begin(self._settings, scaled=True)
        self._audit = Audit(solver)

    def _pass_day(self, day: int) -> None:
        solver, before, waters = self._solver, pose(self._solver), self._schedule.water
        water, tomorrow = waters[day + 1], waters[min(day + 2, len(waters) - 1)]
        calm = self._schedule.shortcuts and self._calm.has_stood(day + 1)
        heat_j = solver.ledger_j[s.LOST_IN_CONTACTS]
        first, last = solver.loads, self._loading.loads(water, max(day, 0))
        left, span, speed_m_day = 1.0, 1.0, self._speed_m_day()
        while left > 0:
            # The day before the calendar only brings the slope up to speed.
            slip_m = self.mean_slip_m(self._on_surface) if day >= 0 and self._softens else None
            span, speed_m_day = self._pass_span(
                last, (last - first), left, 2 * span, speed_m_day, slip_m, calm
            )
            left -= span
            if self._pace.rate_effect:
                moved_m = failing_movement_m(solver, before)
                self.collapsed = day >= 0 and moved_m > RUNAWAY_M
                if moved_m > (RUNAWAY_M if day >= 0 else RUN_IN_M):
                    break
        self._audit.check()
        heat_j = solver.ledger_j[s.LOST_IN_CONTACTS] - heat_j
        self._calm.after_day(day + 1, heat_j / (GRAVITY_M_S2 * solver.model.mass_kg.sum()))
        self.collapsed = self.collapsed or self._watch.sees_collapse(
            solver, self._materials, before, water, tomorrow
        )

    def _pass_span(
        self,
        last: Array,
        rise: Array,
        left: float,
        span: float,
        speed_m_day: float,
        slip_m: float | None,
        calm: bool,
    ) -> tuple[float, float]:
        """Go through up to `span` of the `left` days. Returns how much, and the speed after it.

        A span in which the slope speeds up beyond what its steps can follow is taken again.
        """
        solver, pace, refinement = self._solver, self._pace, self._schedule.refinement
        start = solver.fork() if pace.rate_effect or pace.hardening_n_m else None
        expected_m_day, was_per_day = speed_m_day, self._per_day
        for tries_left in reversed(range(TRIES)):
            wanted = self._calm_steps if calm else self._wanted_per_day(expected_m_day)
            per_day = wanted if calm else max(wanted, was_per_day / 2)
            per_day = min(per_day, SURGE_STEPS_PER_DAY * refinement)
            span = min(span, pace.longest_span_days(expected_m_day) / refinement)
            span = left / math.ceil(left / max(span, FEWEST_STEPS / per_day))
            steps = math.ceil(per_day * span - 1e-9)
            self._per_day = steps / span
            # A step now stands for another time, so the same speed is another stride.
            if (kept := min(was_per_day / max(self._per_day, wanted), 2.0) ** 2) != 1:
                solver.brake(np.full(solver.model.blocks, kept))
            if slip_m is not None:
                self._materials = self._schedule.materials_after(slip_m + speed_m_day * span / 2)
            solver.set_materials(self._materials, DAY_S / self._per_day)
            solver.set_loads(last - rise * (left - span), over_steps=steps)
            follow_curve(solver.model, solver.blocks.motion, solver.contacts)
            solver.run(steps)
            reached_m_day = self._speed_m_day()
            if calm or not start or not tries_left:
                break
            needed = min(self._wanted_per_day(reached_m_day), SURGE_STEPS_PER_DAY * refinement)
            longest = pace.longest_span_days(reached_m_day) / refinement
            if needed <= OUTRUN * self._per_day and span <= OUTRUN * longest:
                break
            solver.take(start.fork())
            span, expected_m_day = span / 2, reached_m_day
        return span, reached_m_day

    def _wanted_per_day(self, speed_m_day: float) -> float:
        pace = self._pace
        steps = max(pace.steps_per_day(speed_m_day), pace.surge_steps_per_day(speed_m_day))
        return math.ceil(int(steps) * self._schedule.refinement)

    def _speed_m_day(self) -> float:
        """That of the mass as a whole."""
        solver = self._solver
        mass_kg = solver.model.mass_kg * solver.present
        stride_m = np.linalg.norm(solver.velocity_m_s, axis=1) @ mass_kg / mass_kg.sum()
        return float(stride_m * self._per_day)

    def _clear_rockfalls(self) -> None:
        solver, model = self._solver, self._solver.model
        gone_m, usual_m = movement_m(solver, self._start), failing_movement_m(solver, self._start)
        if (loose := solver.present & (gone_m > 1.5 * usual_m + LOOSE * model.size_m)).any():
            self.rockfalls |= loose
            solver.remove(loose)
            volume_m3 = model.solids.volume_m3
            self.collapsed = bool(volume_m3 @ self.rockfalls > FAILING_SHARE * volume_m3.sum())


def _unglue(settled: Solver, materials: Sequence[Material]) -> None:
    """Come to rest with the true strengths or, failing that, with the fast ones, if it can."""
    for strength in (Material.static, Material.fast):
        trial = settled.fork()
        if stands_with(trial, [strength(material) for material in materials], gently=True):
            settled.take(trial)
            return
