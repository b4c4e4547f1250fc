"""What the back-analysis has to find, for many slopes at once."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import numpy as np

from scenarios.arrays import Array
from scenarios.build.timeline import Hydrology


class Law(NamedTuple):
    """Of the sliding surface. The first five are the keys of `[slide]`."""

    persistence: Array  # at the start of the calendar
    viscosity_pa_s_m: Array
    fast_strength_gain: Array
    persistence_growth_per_m: Array
    rate_effect: Array
    amplification: Array  # of blasts
    station_gain: Array  # how much more than their blocks all the stations move


class Errors(NamedTuple):
    """How the readings depart from the model."""

    noise: Array  # white, as a multiple of the record's scatter
    drift_mm: Array  # noise that successive readings share
    drift_days: Array
    pace: Array  # the share by which a month's slip strays
    stray_mm: Array  # and what it strays by even at rest
    wander: Array  # of the JPR, in a year if nothing drew it back
    wander_days: Array  # in which it is drawn back


@dataclass(frozen=True)
class Slopes:
    """Each array has a value for each slope."""

    law: Law
    hydrology: Hydrology
    errors: Errors

    def __len__(self) -> int:
        return len(self.law.persistence)

    def __getitem__(self, chosen: Array | slice) -> Self:
        parts = (getattr(self, field.name) for field in fields(self))
        picked = (
            type(part)(*(np.ascontiguousarray(values[chosen]) for values in part)) for part in parts
        )
        return type(self)(*picked)

    @classmethod
    def joined(cls, groups: Sequence[Self]) -> Self:
        parts = ([getattr(group, field.name) for group in groups] for field in fields(cls))
        return cls(*(type(part[0])(*np.concatenate(part, axis=1)) for part in parts))

    def but(self, **law: Array) -> Self:
        return type(self)(self.law._replace(**law), self.hydrology, self.errors)
