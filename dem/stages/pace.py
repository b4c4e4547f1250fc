"""How finely to step through a day of creep, given how fast the slope is moving."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from dem.kernels.vec import Array
from dem.materials import Material
from dem.measures import contact_state, peak_strength_n
from dem.solver import Solver

DAY_S = 86_400.0
LAG_DAYS = 0.15  # by which the scaled masses may delay the response to a change of load
LAGGED, LONGEST_LAG_DAYS = 0.005, 2.0  # or longer, while that costs this share of the slip
MOST_FOLDS = 10.0  # or less, by the times that the rate grows e-fold in a day, up to this
STEPS_PER_DAY = 20, 20_000
SURGE_STEPS_PER_DAY = 200_000  # a surge that would need more is slowed, to a small part of a day
RATE_CHANGE = 0.2  # the share by which weakening may change the rate, within a span or a lag
SLIGHT = 1e-4  # of the strength: a change that is too small to split a day for
HARMLESS = 0.02  # of the reserve: a loss of strength that leaves a borne blast harmless
PROBE_M = 1e-4  # the slip over which the weakening is measured


@dataclass(frozen=True)
class Pace:
    """The viscous surface as one slider under the whole of the scaled mass."""

    frequency: float  # the lowest natural one, in radians a step
    inertia_kg: float
    stride_m: float  # the farthest that the smallest block can go in a step
    drag_n_day_m: float = 0.0  # at low rates
    strength_n: float = 0.0
    rate_effect: float = 0.0
    reserve_n: float = 0.0  # the most that viscosity can come to add
    hardening_n_m: float = 0.0  # the strength gained in a metre of slip

    @classmethod
    def of(
        cls,
        solver: Solver,
        materials_after: Callable[[float], Sequence[Material]],
        frequency: float,
    ) -> Self:
        """Leaves the solver with the materials of the start."""
        contact, materials = contact_state(solver), materials_after(0.0)
        laws = [(m.viscosity_pa_s_m, m.fast_strength_gain, m.rate_effect) for m in materials]
        viscosity, gain, effect = np.array(laws)[contact.kinds].T

        def strengths_n(of: Sequence[Material]) -> Array:
            solver.set_materials(of)
            return peak_strength_n(solver, contact, np.maximum(contact.push_n, 0)) * (viscosity > 0)

        later_n, strength_n = strengths_n(materials_after(PROBE_M)), strengths_n(materials)
        # The drag towards the running mean triples the inertia of a steady change of speed.
        moving = solver.inverse_mass_scale > 0
        inertia_kg = 3 * (solver.model.mass_kg[moving] / solver.inverse_mass_scale[moving]).sum()
        stride_m = solver.settings.top_speed * solver.model.size_m.min()
        drag = float(viscosity @ contact.area_m2.sum(axis=1)) / DAY_S
        if drag == 0:
            return cls(frequency, inertia_kg, stride_m)
        shear_n = np.linalg.norm(contact.shear_n.sum(axis=1), axis=1)
        overstress_n, whole_n = np.minimum(gain * strength_n, shear_n).sum(), strength_n.sum()
        law = drag, whole_n, effect.max(), overstress_n, (later_n.sum() - whole_n) / PROBE_M
        return cls(frequency, inertia_kg, stride_m, *map(float, law))

    @property
    def fastest_m_day(self) -> float:
        """That viscosity allows."""
        return self.speed_m_day(self.reserve_n)

    @property
    def unweakened_m(self) -> float:
        """The slip that leaves it most of its reserve."""
        if self.hardening_n_m < 0:
            return HARMLESS * self.reserve_n / -self.hardening_n_m
        return math.inf if self.reserve_n else 0.0

    def speed_m_day(self, overstress_n: float) -> float:
        if unit_n := self.rate_effect * self.strength_n:
            overstress_n = unit_n * math.sinh(min(overstress_n / unit_n, 100.0))
        return overstress_n / self.drag_n_day_m if self.drag_n_day_m else 0.0

    def steps_per_day(
        self, speed_m_day: float = 0.0, lag_days: float = LAG_DAYS, rise_n_day: float = 0.0
    ) -> float:
        """For the scaled masses to follow the loads, which change at that rate."""
        steps = 2 / self.frequency
        if self.drag_n_day_m:
            drag = self._tangent_drag(speed_m_day)
            if unit_n := self.rate_effect * self.strength_n:
                # A rate that is exponential in the load peaks within a small part of a wet day.
                folds = min(2 * rise_n_day / unit_n, MOST_FOLDS) * (1 - drag / self.drag_n_day_m)
                lag_days /= max(folds, 1.0)
            lagging = math.sqrt(self.inertia_kg / (drag * lag_days))
            top_m_day = speed_m_day if self.rate_effect else self.fastest_m_day
            steps = max(steps, lagging, 2 * top_m_day / self.stride_m)
        return min(max(steps, STEPS_PER_DAY[0]), STEPS_PER_DAY[1])

    def harmless_lag_days(self, speed_m_day: float, gain_m_day2: float, rise_n_day: float) -> float:
        """A lag costs its length times the change of speed, so steady creep can have a long one."""
        if not self.drag_n_day_m:
            return LAG_DAYS
        rise_n_day = 2 * rise_n_day + abs(self.hardening_n_m) * speed_m_day  # friction doubles it
        change_m_day2 = max(abs(gain_m_day2), rise_n_day / self._tangent_drag(speed_m_day), 1e-30)
        return min(max(LAGGED * speed_m_day / change_m_day2, LAG_DAYS), LONGEST_LAG_DAYS)

    def surge_steps_per_day(self, speed_m_day: float) -> float:
        """For them not to coast past the slip at which a hardening surface stops."""
        if self.hardening_n_m <= 0:
            return 0.0
        impedance = math.sqrt(self.inertia_kg * self.hardening_n_m / RATE_CHANGE)
        return impedance / self._tangent_drag(speed_m_day)

    def longest_span_days(self, speed_m_day: float) -> float:
        """Over which the strength may be held at that of the span's middle."""
        if not self.hardening_n_m or not speed_m_day:
            return math.inf
        change_n_day_m = max(
            RATE_CHANGE * self._tangent_drag(speed_m_day), SLIGHT * self.strength_n / speed_m_day
        )
        return change_n_day_m / abs(self.hardening_n_m)

    def _tangent_drag(self, speed_m_day: float) -> float:
        """What a little more speed would add to the resistance."""
        unit_n = self.rate_effect * self.strength_n
        viscous_n = self.drag_n_day_m * speed_m_day
        return self.drag_n_day_m / math.hypot(1, viscous_n / unit_n if unit_n else 0)
