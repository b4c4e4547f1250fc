"""The rain, the head or the level at which the slope starts to move, and at which it collapses."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal

import numpy as np

from backanalysis.inversion.futures import relapses
from backanalysis.inversion.posterior import Posterior
from backanalysis.inversion.results import Threshold
from scenarios.arrays import Array
from scenarios.build.timeline import Timeline

SLOPES = 256
STORM_DAYS, LEVEL_DAYS, AFTERMATH_DAYS = (1, 7, 30), 30, 60  # rain can take that long to arrive
STORMS_MM = np.append(0, np.geomspace(10, 1000, 15))
POSSIBLE, LIKELY = 0.1, 0.5
Driver = Literal["rain", "piezometer", "rising_level", "falling_level"]


def thresholds(posterior: Posterior, days: int, rng: np.random.Generator) -> Iterator[Threshold]:
    """From the state at the last reading, each with the other drivers at rest.

    Works that are dated within these days count from the start, if they weaken the slope.
    """
    surrogate = posterior.problem.surrogate.at_its_weakest(days)
    now, onset = surrogate.timeline, surrogate.response.onset_fos
    slopes, wander = (
        posterior.slopes.but(persistence=posterior.steady_persistence())[:SLOPES],
        (posterior.wander() + relapses(posterior, rng))[:SLOPES],
    )
    moving = bool(np.median(posterior.last.fos(posterior.persistence())) < onset)
    runaway_mm_day = posterior.problem.runaway_mm_day

    def shares(timeline: Timeline) -> tuple[float, float]:
        """Of the slopes: those that move, and those that collapse."""
        demand = surrogate.on(timeline).demand(slopes.hydrology, now.days)
        least = demand.fos(slopes.law.persistence + wander).min(axis=0)
        wanders = np.tile(wander, (timeline.days - now.days, 1))
        given = now.days, wanders, None, runaway_mm_day, demand
        collapse_day = surrogate.histories(slopes, *given).collapse_day
        return float(np.mean(least < onset)), float(np.isfinite(collapse_day).mean())

    def found(
        driver: Driver, days: int, ladder: Array, to: Callable[[float], Timeline]
    ) -> Threshold:
        moves, falls = np.transpose([shares(to(value)) for value in ladder])
        return Threshold(
            driver=driver,
            days=days,
            already_moving=moving,
            may_move=first_reaching(ladder, moves, POSSIBLE),
            starts_to_move=first_reaching(ladder, moves, LIKELY),
            collapse_possible=first_reaching(ladder, falls, POSSIBLE),
            collapse_likely=first_reaching(ladder, falls, LIKELY),
            tried_up_to=ladder[-1],
        )

    def after(days: int, rain_mm: float = 0, gauge_m: float = 0, level_m: float = 0) -> Timeline:
        """With that much rain, and those changes, spread over the days."""
        shares = np.minimum(np.arange(1, days + AFTERMATH_DAYS) / days, 1)
        gauges_m, levels_m = now.gauge_m[-1] + gauge_m * shares, now.level_m[-1] + level_m * shares
        return now.extended(np.diff(rain_mm * shares, prepend=0), gauges_m, levels_m)

    for span in STORM_DAYS * (now.rain_mm is not None):
        yield found("rain", span, STORMS_MM, partial(after, span))
    if now.has_piezometer:
        read_m, top_m = now.gauge_m[-1], now.gauge_m.max() + surrogate.table.thickness_m / 2
        ladder = np.linspace(read_m, top_m, 25)
        yield found("piezometer", 1, ladder, lambda m: after(1, gauge_m=m - read_m))
    if now.has_level_record:
        level_m, room_m = now.level_m[-1], max(np.ptp(now.level_m) / 2, 5.0)
        ends: dict[Driver, float] = {
            "falling_level": now.level_m.min() - room_m,
            "rising_level": now.level_m.max() + room_m,
        }
        for driver, end_m in ends.items():
            ladder = np.linspace(level_m, end_m, 16)
            yield found(
                driver, LEVEL_DAYS, ladder, lambda m: after(LEVEL_DAYS, level_m=m - level_m)
            )


def first_reaching(ladder: Array, shares: Array, wanted: float) -> float | None:
    if not (reached := shares >= wanted).any():
        return None
    pair = slice(max(int(reached.argmax()) - 1, 0), int(reached.argmax()) + 1)
    return float(np.interp(wanted, shares[pair], ladder[pair]))
