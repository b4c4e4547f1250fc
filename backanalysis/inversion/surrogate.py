"""From the engine's tables to any number of histories, on any calendar."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from backanalysis.inversion.creep_law import ONSET, blast_slip_mm, compiled, creep, fos_of
from backanalysis.inversion.probes import MM_DAY_IN_M_S, CreepResponse
from backanalysis.inversion.safety_table import SafetyTable
from backanalysis.inversion.unknowns import Law, Slopes
from scenarios.arrays import Array
from scenarios.build.timeline import Hydrology, Timeline

RUNAWAY_MM_DAY = 1000.0


class Demand(NamedTuple):
    """What each day's water asks of each slope, (days + 1, slopes), as in the `SafetyTable`."""

    critical: Array
    per_fos: Array

    def since(self, day: int) -> "Demand":
        return Demand(self.critical[day:], self.per_fos[day:])

    def fos(self, persistence: Array) -> Array:
        return np.asarray(np.maximum(1 + (self.critical - persistence) / self.per_fos, 0))


class Histories(NamedTuple):
    slip_mm: Array  # (days + 1, slopes), which stays as it was once a slope has collapsed
    collapse_day: Array  # (slopes,) infinite for one that stands to the end


@dataclass(frozen=True)
class Surrogate:
    """One slope on one calendar."""

    table: SafetyTable
    response: CreepResponse
    timeline: Timeline
    changes: dict[int, Array]  # from each of these days on: added to `critical` and `per_fos`
    blasts: Array  # (blasts, 5) by date: the day, the peak velocity, and its BlastResponse

    @cached_property
    def _columns(self) -> Array:
        columns, heads = self.table.at_levels(self.timeline.level_m), len(self.table.heads_m)
        added = np.zeros((len(columns), 2))
        for day, effect in sorted(self.changes.items()):
            added[day + (day > 0) :] = effect
        columns[:, : 2 * heads] += np.repeat(added, heads, axis=1)
        columns[:, heads : 2 * heads].clip(1e-4, out=columns[:, heads : 2 * heads])
        return columns

    def on(self, timeline: Timeline) -> "Surrogate":
        """Another calendar with the same start."""
        return replace(self, timeline=timeline)

    def at_its_weakest(self, days_ahead: int = 0) -> "Surrogate":
        """As it now is from the start, or as changes in the days ahead would weaken it."""
        today = self.timeline.days
        made = [day for day in self.changes if day <= today]
        days = [*sorted(made)[-1:], *(day for day in self.changes if 0 < day - today <= days_ahead)]
        worst = min((self.changes[day] for day in days), key=lambda one: one[0], default=None)
        return self if worst is None else replace(self, changes={0: worst})

    def demand(self, laws: Hydrology, first_day: int = 0) -> Demand:
        timeline, columns = self.timeline, self._columns[first_day:]
        nodes_m, heads = self.table.heads_m, len(self.table.heads_m)
        heads_m = timeline.heads_m(laws)[first_day:]
        critical, per_fos = np.zeros((2, *heads_m.shape))
        _add_interpolated(critical, heads_m, nodes_m, columns, 0)
        _add_interpolated(per_fos, heads_m, nodes_m, columns, heads)
        if timeline.has_level_record:
            lags_m = timeline.lags_m(laws)[first_day:]
            _add_interpolated(critical, lags_m, self.table.lags_m, columns, 2 * heads)
        return Demand(critical, per_fos)

    def pace_mm_day(self, viscosity_pa_s_m: Array) -> Array:
        """Of the slip, for a whole unit of shortfall."""
        return self.response.stress_pa / viscosity_pa_s_m / MM_DAY_IN_M_S

    def histories(
        self,
        slopes: Slopes,
        first_day: int = 0,
        wander: Array | None = None,
        paces: Array | None = None,
        runaway_mm_day: float = RUNAWAY_MM_DAY,
        demand: Demand | None = None,
    ) -> Histories:
        """From `first_day`, on which the slopes have their `persistence` and `demand` starts.

        `wander` is added to each day's JPR, and `paces` multiplies its creep: (days, slopes).
        The histories end with `wander`, or else with the calendar.
        """
        days = slice(None if wander is None else len(wander) + 1)
        demand = demand or self.demand(slopes.hydrology, first_day)
        critical, per_fos = (values[days] for values in demand)
        shape, blasts = (len(critical) - 1, len(slopes)), self.blasts - [first_day, 0, 0, 0, 0]
        return Histories(
            *_slip(
                critical if wander is None else critical - np.vstack([wander[:1], wander]),
                per_fos,
                slopes.law,
                self.pace_mm_day(slopes.law.viscosity_pa_s_m)
                * (np.ones(shape) if paces is None else paces),
                blasts[blasts[:, 0] >= 0],
                self.response.onset_fos,
                runaway_mm_day,
            )
        )


@compiled
def _add_interpolated(sums: Array, at: Array, nodes: Array, columns: Array, first: int) -> None:
    """Each day's values at the nodes start in column `first`."""
    for day in range(len(sums)):
        row, places, total = columns[day, first:], at[day], sums[day]
        highest, base = -1e30, row[0]
        for n in range(len(total)):
            total[n] += base
            highest = max(highest, places[n])
        for node in range(len(nodes) - 1):
            low, rise = nodes[node], row[node + 1] - row[node]
            if highest <= low:
                break
            per_unit = 1 / (nodes[node + 1] - low)
            for n in range(len(total)):
                total[n] += min(max((places[n] - low) * per_unit, 0.0), 1.0) * rise


@compiled
def _slip(
    critical: Array,
    per_fos: Array,
    law: Law,
    paces_mm_day: Array,
    blasts: Array,
    onset_fos: float,
    runaway_mm_day: float,
) -> tuple[Array, Array]:
    slip_mm, count, fired = np.zeros_like(critical), critical.shape[1], 0
    collapse_day, fos, now = np.full(count, 1e9), np.empty(count), np.empty(count)
    for day in range(len(critical) - 1):
        before, after, pace = slip_mm[day], slip_mm[day + 1], paces_mm_day[day]
        earlier = slip_mm[max(day - 1, 0)]
        start, end, worth = critical[day], critical[day + 1], per_fos[day + 1]
        for n in range(count):
            noon_m = (1.5 * before[n] - 0.5 * earlier[n]) / 1e3
            now[n] = min(law.persistence[n] + law.persistence_growth_per_m[n] * noon_m, 1)
            fos[n] = fos_of(now[n], (start[n] + end[n]) / 2, worth[n]) / onset_fos
            after[n] = pace[n] * creep(fos[n], law.rate_effect[n], ONSET)[0]
        for shot in range(fired, len(blasts)):
            if blasts[shot, 0] > day:
                break
            fired, blast = shot + 1, blasts[shot]
            for n in range(count):
                after[n] += blast_slip_mm(blast, fos[n], law, n)
        for n in range(count):
            least_fos = fos_of(now[n], end[n], worth[n]) / onset_fos
            falls = (least_fos * (1 + law.fast_strength_gain[n]) < 1) | (after[n] > runaway_mm_day)
            collapse_day[n] = min(collapse_day[n], day if falls else 1e9)
            after[n] = before[n] + (after[n] if collapse_day[n] > day else 0.0)
    return slip_mm, np.where(collapse_day < 1e9, collapse_day, np.inf)
