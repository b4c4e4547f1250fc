"""Stepping through one day of creep, in as many spans as its speed and its weakening call for."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from dem.contact.bearings import follow_curve
from dem.kernels.vec import Array
from dem.materials import Material
from dem.solver import Solver
from dem.stages.pace import DAY_S, LAG_DAYS, SURGE_STEPS_PER_DAY, Pace

FEWEST_STEPS = 10  # in a span
OUTRUN = 1.5  # a span that turns out to need steps this much shorter is taken again
TRIES = 6

MaterialsAhead = Callable[[float], Sequence[Material]]  # by the slip from now on, in metres


class Spans:
    CHECKPOINTED = "_per_day", "_yesterday_m_day"

    def __init__(self, solver: Solver, pace: Pace, refinement: float, shortcuts: bool) -> None:
        self._solver, self._pace, self._refinement = solver, pace, refinement
        self._shortcuts, self._yesterday_m_day = shortcuts, 0.0
        self._lag_days, self._rise_n = LAG_DAYS, 0.0  # of the day in hand
        self.usual_steps = self._wanted_per_day(0.0)
        self.elastic_steps = math.ceil(4 / pace.frequency * refinement)
        self._per_day = float(self.usual_steps)

    def forget(self) -> None:
        """The slope has been changed, so its speed may not last."""
        self._yesterday_m_day = 0.0

    def through_day(self, loads: Array, materials: MaterialsAhead, calm: bool) -> Iterator[None]:
        """Yields after each span. The loads are those of the day's end."""
        rise, left, span = loads - self._solver.loads, 1.0, 1.0
        self._rise_n = rise_n = float(np.linalg.norm(rise[:, :3].sum(axis=0)))
        if self._shortcuts and not calm:
            speed_m_day = self._speed_m_day()
            gain_m_day2, self._yesterday_m_day = speed_m_day - self._yesterday_m_day, speed_m_day
            self._lag_days = self._pace.harmless_lag_days(speed_m_day, gain_m_day2, rise_n)
        while left > 0:
            span = self._take(loads, rise, materials, calm, left, 2 * span)
            left -= span
            yield

    def _take(
        self,
        loads: Array,
        rise: Array,
        materials: MaterialsAhead,
        calm: bool,
        left: float,
        span: float,
    ) -> float:
        """Go through up to `span` of the part of the day that is `left`, and return how much."""
        solver, pace = self._solver, self._pace
        unsteady = not calm and (pace.rate_effect or pace.hardening_n_m)
        start, was_per_day = solver.fork() if unsteady else None, self._per_day
        speed_m_day = expected_m_day = self._speed_m_day() if unsteady else 0.0
        most_per_day = SURGE_STEPS_PER_DAY * self._refinement
        for tries_left in reversed(range(TRIES)):
            if calm:
                per_day = wanted = float(min(self.elastic_steps, self.usual_steps))
            else:
                wanted = self._wanted_per_day(expected_m_day)
                per_day = min(max(wanted, was_per_day / 2), most_per_day)
            span = min(span, self._longest_span(expected_m_day))
            span = left / math.ceil(left / max(span, FEWEST_STEPS / per_day))
            steps = math.ceil(per_day * span - 1e-9)
            self._per_day = steps / span
            # A step now stands for another time, so the same speed is another stride.
            if (kept := min(was_per_day / max(self._per_day, wanted), 2.0) ** 2) != 1:
                solver.brake(np.full(solver.model.blocks, kept))
            solver.set_materials(materials(speed_m_day * span / 2), DAY_S / self._per_day)
            solver.set_loads(loads - rise * (left - span), over_steps=steps)
            follow_curve(solver.model, solver.blocks.motion, solver.contacts)
            solver.run(steps)
            if not start or not tries_left:
                break
            expected_m_day = self._speed_m_day()
            needed = min(self._wanted_per_day(expected_m_day), most_per_day)
            if max(needed / self._per_day, span / self._longest_span(expected_m_day)) <= OUTRUN:
                break
            solver.take(start.fork())
            span /= 2
        return span

    def _longest_span(self, speed_m_day: float) -> float:
        return self._pace.longest_span_days(speed_m_day) / self._refinement

    def _wanted_per_day(self, speed_m_day: float) -> int:
        steps = self._pace.steps_per_day(speed_m_day, self._lag_days, self._rise_n)
        steps = max(steps, self._pace.surge_steps_per_day(speed_m_day))
        return math.ceil(int(steps) * self._refinement)

    def _speed_m_day(self) -> float:
        """That of the mass as a whole."""
        solver = self._solver
        mass_kg = solver.model.mass_kg * solver.present
        stride_m = np.linalg.norm(solver.velocity_m_s, axis=1) @ mass_kg / mass_kg.sum()
        return float(stride_m * self._per_day)
