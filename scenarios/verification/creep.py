"""Cases of creep with a rate effect: steady, running up to failure, and settling after a surge."""

import datetime
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scenarios.analyses.creep import CreepCase
from scenarios.arrays import Array
from scenarios.verification.bench import ReferenceCase, Tables, on_incline, run
from scenarios.verification.degrees import cos, sin, tan

DIP_DEG, FRICTION_DEG, BRIDGES_PA = 30, 22, 20e3
WEIGHT_PA = 2600 * 9.81 * 0.5
SHEAR_PA, FRICTION_PA = WEIGHT_PA * sin(DIP_DEG), WEIGHT_PA * cos(DIP_DEG) * tan(FRICTION_DEG)
START = datetime.date(2020, 1, 1)


@dataclass(frozen=True)
class CreepingSlab:
    """Its bridges add cohesion alone, so its strength is linear in its slip."""

    fos: float  # at the start
    rate_effect: float
    viscosity_pa_s_m: float
    days: int
    growth_per_m: float = 0.0
    gain: float = 0.5

    @property
    def tables(self) -> Tables:
        return on_incline(DIP_DEG, FRICTION_DEG) | {
            "bridges": {"cohesion_kpa": BRIDGES_PA / 1e3, "friction_deg": FRICTION_DEG},
            "slide": {
                "persistence": 1 - (self.fos * SHEAR_PA - FRICTION_PA) / BRIDGES_PA,
                "viscosity_pa_s_m": self.viscosity_pa_s_m,
                "rate_effect": self.rate_effect,
                "fast_strength_gain": self.gain,
                "persistence_growth_per_m": self.growth_per_m,
            },
            "calendar": {"start": START, "end": START + datetime.timedelta(self.days)},
        }

    @cached_property
    def slip_m(self) -> Array:
        """By the engine, on each day that it stands."""
        return run(CreepCase.of, self.tables).arrays["slip_mm"] / 1e3

    def rate_m_day(self, slip_m: float) -> float:
        """v0 sinh((1 / F - 1) / a), with v0 = a x strength / viscosity."""
        strength_pa = self.fos * SHEAR_PA - self.growth_per_m * BRIDGES_PA * slip_m
        v0_m_day = self.rate_effect * strength_pa / self.viscosity_pa_s_m * 86_400
        return v0_m_day * math.sinh((SHEAR_PA / strength_pa - 1) / self.rate_effect)

    def slip_at_m(self, fos: float) -> float:
        return (self.fos - fos) * SHEAR_PA / (self.growth_per_m * BRIDGES_PA)

    def days_to(self, slip_m: float) -> float:
        from scipy.integrate import quad

        return float(quad(lambda at_m: 1 / self.rate_m_day(at_m), 0, slip_m, limit=200)[0])

    def exact_slip_m(self, day: float) -> float:
        from scipy.optimize import brentq

        end_m = self.slip_at_m(1 / (1 + self.gain) if self.growth_per_m > 0 else 1 - 1e-7)
        if self.days_to(end_m) <= day:
            return end_m
        return float(brentq(lambda slip_m: self.days_to(slip_m) - day, 0, end_m))

    @property
    def failure_day(self) -> float:
        return self.days_to(self.slip_at_m(1 / (1 + self.gain)))


def creep_cases() -> Iterator[ReferenceCase]:
    for name, slab in (
        ("B4", CreepingSlab(0.9, 0.1, 1e11, 10)),
        ("B5", CreepingSlab(0.9, 0.01, 1e13, 10)),
    ):
        yield ReferenceCase(
            name,
            f"Steady creep at a rate effect of {slab.rate_effect}, m/day",
            slab.rate_m_day(0.0),
            lambda slab=slab: float(slab.slip_m[-1] / slab.days),  # type: ignore[misc]
            0.02,
        )
    rising = CreepingSlab(0.97, 0.01, 1e11, 120, growth_per_m=0.05)
    yield ReferenceCase(
        "B6",
        "Run-up with weakening: day of collapse",
        rising.failure_day,
        lambda: len(rising.slip_m) - 0.5,
        allowance=1.5,
    )
    day = int(rising.failure_day) - 10
    yield ReferenceCase(
        "B7",
        "Run-up: inverse velocity ten days before, day/m",
        1 / (rising.exact_slip_m(day) - rising.exact_slip_m(day - 1)),
        lambda: float(1 / np.diff(rising.slip_m)[day - 1]),
        0.05,
    )
    surge = CreepingSlab(0.88, 0.01, 1e11, 60, growth_per_m=-0.5)
    for name, when in (("B8", 2), ("B9", 60)):
        yield ReferenceCase(
            name,
            f"Surge with hardening: slip after {when} days, m",
            surge.exact_slip_m(when),
            lambda when=when: float(surge.slip_m[when]),  # type: ignore[misc]
            0.02,
        )
