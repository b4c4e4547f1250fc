"""Creep on the calendar: a viscous sliding surface under changing water, blasts and excavation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from dem.checkpoint import Checkpoints, offer, resume
from dem.gate import Health, gate
from dem.joints import JointFaces, carried_points, shear_offsets_m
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
from dem.solver import STATIC, Solver
from dem.stages.calm import SHAKING_SLIP_M, Calm, heat_m
from dem.stages.collapse import CollapseWatch
from dem.stages.lulls import Lulls, bears
from dem.stages.pace import Pace
from dem.stages.shaking import Damping, GroundMotion, shake
from dem.stages.spans import Spans
from dem.stages.statics import settle, stands_with

RUNAWAY_M = 1.0  # with a rate effect, a failing share that goes this far in a day has collapsed
RUN_IN_M = 0.1  # the day before the calendar ends early, after this
LOOSE = 0.05  # of its size: a block this far ahead of the mass has come loose
ALTERED = 0.02  # of the typical block's size: after such creep, what it has borne is tried anew


@dataclass(frozen=True)
class LoadSchedule:
    """What happens, by day from the start. Events come at the beginning of their day."""

    water: Sequence[WaterState]  # at the start, then at the end of each day
    damping: Damping  # while the ground shakes
    materials_after: Callable[[float], Sequence[Material]]  # a mean slip of the surface, in metres
    ground_motions: Mapping[int, Sequence[GroundMotion]] = field(default_factory=dict)
    excavations: Mapping[int, Array] = field(default_factory=dict)  # (blocks,) which are dug away
    refinement: float = 1.0  # times the derived number of steps a day
    shortcuts: bool = True  # see dem.stages.calm, lulls and collapse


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
    while (day := len(slope.rows) - 1) < len(schedule.water) - 1 and not slope.collapsed:
        slope.live(day)
        day_done(day + 1)
        offer(slope, checkpoints)
    rows, shaken_m = np.array(slope.rows), np.array(slope.shaken_m)
    joints, blocks = loading.joints, solver.model.blocks
    inner_m = _mean_slip_m(solver, *slope.joints_since_start(joints.bodies.max(axis=1) < blocks))
    slips_m, area_m2 = _slips_m(solver, *slope.joints_since_start(joints.on_surface))
    leading_m = share_quantile(slips_m, area_m2, 1 - FAILING_SHARE) if area_m2.any() else 0.0
    return CreepHistory(
        rows[:, 1:].reshape(len(rows), -1, 3),
        rows[:, 0],
        shaken_m,
        leading_m,
        inner_m,
        slope.collapsed,
        slope.rockfalls,
        slope.spans.usual_steps,
        gate(solver, slope.energy),
    )


class _CreepingSlope:
    """A row holds the surface's mean slip, and then each station's displacement."""

    CHECKPOINTED = (
        *("_solver", "spans", "_watch", "_calm", "_lulls", "_earlier", "_audit"),
        *("collapsed", "rockfalls", "rows", "shaken_m", "_rows_ahead"),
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
        self._first_materials = materials = schedule.materials_after(0.0)
        self._steady = schedule.materials_after(RUNAWAY_M) == materials
        solver.set_materials(materials)
        solver.set_loads(loading.loads(schedule.water[0], day=0))
        frequency = settle(solver, loading.joints)
        stands = _unglue(solver, materials)
        # Drag towards the running mean stills vibration and leaves steady creep alone.
        self._settings = STATIC._replace(drag_per_s=frequency, mean_per_s=frequency / 2)
        solver.begin(self._settings, scaled=True)
        self._pace = pace = Pace.of(solver, schedule.materials_after, frequency)
        self.spans = Spans(solver, pace, schedule.refinement, schedule.shortcuts)
        self._watch = CollapseWatch(schedule.water, pace.fastest_m_day, schedule.shortcuts)
        if stands and schedule.shortcuts:
            self._watch.note_standing(solver, 0.0, schedule.water[0])
        lasting_m = min(ALTERED * solver.model.typical_size_m, pace.unweakened_m)
        self._calm = Calm(schedule.water, schedule.ground_motions, lasting_m)
        self._lulls = Lulls(schedule.water, self.spans.elastic_steps)
        self._changes = {*schedule.excavations, *(force.day for force in loading.forces)}
        self._earlier, self._audit = Energy(), Audit(solver)
        self.rockfalls, self.collapsed = np.zeros(solver.model.blocks, bool), False
        self._pass_day(-1)  # the slope was already moving on the first date
        self._start, self._offsets_m = pose(solver), shear_offsets_m(solver, loading.joints)
        self._surface = self.joints_since_start(loading.joints.on_surface)
        self._stations = station_blocks, stations_m
        self._origins_m = carried_points(solver, *self._stations)
        self.rows, self.shaken_m = [np.zeros(1 + self._origins_m.size)], [0.0]
        self._rows_ahead: list[Array] = []  # of days that the solver has leapt over, the last first

    @property
    def energy(self) -> Energy:
        return self._earlier.plus(self._audit.energy())

    def joints_since_start(self, chosen: Array) -> tuple[JointFaces, Array]:
        return self._loading.joints.only(chosen), self._offsets_m[chosen]

    def live(self, day: int) -> None:
        """Go through a day and, if the slope stands it, add a row to the history."""
        shaken_m = 0.0
        if not self._rows_ahead:
            self._make_changes(day)
            shaken_m = self._shake_all(day)
            self._leap(day)
        if self._rows_ahead:
            row = self._rows_ahead.pop()
        else:
            self._pass_day(day)
            if not self.collapsed:
                self._clear_rockfalls()
            row = self._read(self._solver)
        if not self.collapsed:
            self.rows.append(row)
            self.shaken_m.append(shaken_m)

    def _read(self, solver: Solver) -> Array:
        moved_m = carried_points(solver, *self._stations) - self._origins_m
        moved_m[~np.append(solver.present, True)[self._stations[0]]] = np.nan
        return np.append(_mean_slip_m(solver, *self._surface), moved_m)

    def _materials(self, ahead_m: float = 0.0) -> Sequence[Material]:
        if self._steady:
            return self._first_materials
        return self._schedule.materials_after(_mean_slip_m(self._solver, *self._surface) + ahead_m)

    def _make_changes(self, day: int) -> None:
        if day in self._schedule.excavations:
            self._solver.remove(self._schedule.excavations[day])
        if day in self._changes:
            for memory in (self._calm, self._watch, self._lulls, self.spans):
                memory.forget()

    def _shake_all(self, day: int) -> float:
        """Returns the slip that the day's blasts cause."""
        solver, calm, schedule, shaken_m = self._solver, self._calm, self._schedule, 0.0
        for n, motion in enumerate(schedule.ground_motions.get(day, ())):
            if schedule.shortcuts and (calm.has_borne(day, n) or self._bears_ahead(day, n)):
                continue
            before = self.energy
            energy, slip_m = self._shake(solver, motion)
            self._earlier, shaken_m = before.plus(energy), shaken_m + slip_m
            solver.begin(self._settings, scaled=True)
            self._audit = Audit(solver)
            calm.after_shaking(day, n, day, slip_m)
            calm.at_rest = False
        return shaken_m

    def _shake(self, solver: Solver, motion: GroundMotion) -> tuple[Energy, float]:
        before_m = _mean_slip_m(solver, *self._surface)
        solver.set_materials(self._materials())
        solver.set_loads(solver.loads)
        energy = shake(solver, motion, self._schedule.damping, self._schedule.shortcuts)
        return energy, _mean_slip_m(solver, *self._surface) - before_m

    def _bears_ahead(self, day: int, n: int) -> bool:
        """Try a blast on a twin under the worst water of later ones, which may settle them all."""
        calm, schedule = self._calm, self._schedule
        if calm.tried_ahead or not calm.at_rest or (water := calm.wettest_ahead(day, n)) is None:
            return False
        calm.tried_ahead, twin = True, self._solver.fork()
        twin.set_materials([material.static() for material in self._materials()])
        loads = self._loading.loads(schedule.water[water], day)
        if not bears(twin, loads, self.spans.elastic_steps, heat_m(twin) + SHAKING_SLIP_M):
            return False
        slip_m = self._shake(twin, schedule.ground_motions[day][n])[1]
        if borne := abs(slip_m) <= SHAKING_SLIP_M:
            calm.after_shaking(day, n, water, slip_m)
        return borne

    def _leap(self, day: int) -> None:
        schedule, calm = self._schedule, self._calm
        if not (schedule.shortcuts and calm.at_rest):
            return
        end = min(len(schedule.water) - 1, *(at for at in (*self._changes, np.inf) if at > day))
        for at, motions in sorted(schedule.ground_motions.items()):
            if day < at < end and not all(calm.has_borne(at, n) for n in range(len(motions))):
                end = at
        days, loads_of = range(day, int(end)), partial(self._loading.loads, day=day)
        rows = self._lulls.leap(self._solver, self._materials, days, loads_of, self._read)
        if rows is not None:
            self._audit.check()
            self._rows_ahead = list(rows[::-1])

    def _pass_day(self, day: int) -> None:
        """The day before the calendar only brings the slope up to speed, and does not weaken it."""
        solver, schedule, before = self._solver, self._schedule, pose(self._solver)
        calm = schedule.shortcuts and self._calm.has_stood(day + 1)
        materials = self._materials if day >= 0 else lambda _: self._first_materials
        loads_of = partial(self._loading.loads, day=max(day, 0))
        before_m, moved_m = heat_m(solver), 0.0
        for _ in self.spans.through_day(loads_of(schedule.water[day + 1]), materials, calm):
            moved_m = failing_movement_m(solver, before)
            if self._pace.rate_effect and moved_m > (RUNAWAY_M if day >= 0 else RUN_IN_M):
                self.collapsed = day >= 0
                break
        self._audit.check()
        altered = self._calm.after_day(day + 1, heat_m(solver) - before_m, moved_m)
        if altered and self._pace.reserve_n:  # with no reserve, any slip calls for a test
            self._watch.forget()
        if self._calm.at_rest:
            self._lulls.after_still_day(day + 1)
        if not self.collapsed:
            self.collapsed = self._watch.sees_collapse(solver, moved_m, day + 1, loads_of)

    def _clear_rockfalls(self) -> None:
        solver, model = self._solver, self._solver.model
        gone_m = movement_m(solver, self._start)
        if (gone_m <= LOOSE * model.size_m).all():
            return
        usual_m = failing_movement_m(solver, self._start)
        if (loose := solver.present & (gone_m > 1.5 * usual_m + LOOSE * model.size_m)).any():
            self.rockfalls |= loose
            solver.remove(loose)
            volume_m3 = model.solids.volume_m3
            self.collapsed = bool(volume_m3 @ self.rockfalls > FAILING_SHARE * volume_m3.sum())


def _unglue(settled: Solver, materials: Sequence[Material]) -> bool:
    """Come to rest with the true strengths or, failing that, with the fast ones, if it can."""
    for strength in (Material.static, Material.fast):
        trial = settled.fork()
        if stands_with(trial, [strength(material) for material in materials], gently=True):
            settled.take(trial)
            return True
    return False


def _slips_m(solver: Solver, joints: JointFaces, offsets_m: Array) -> tuple[Array, Array]:
    """Each joint's slip since it had these offsets, and its area if it is still there."""
    area_m2 = joints.area_m2 * np.append(solver.present, True)[joints.bodies].all(axis=1)
    return np.linalg.norm(shear_offsets_m(solver, joints) - offsets_m, axis=1), area_m2


def _mean_slip_m(solver: Solver, joints: JointFaces, offsets_m: Array) -> float:
    slips_m, area_m2 = _slips_m(solver, joints, offsets_m)
    return float(slips_m @ area_m2 / max(area_m2.sum(), 1e-30))
