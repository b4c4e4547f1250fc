"""The water of the coming days: as given where it is known, and else as in the record's past."""

import numpy as np

from scenarios.arrays import Array
from scenarios.build.timeline import YEAR_DAYS, Timeline

SEASON_DAYS = 20  # the same season is within so many days of the same date
SPELL_DAYS = 15  # taken together, so that storms and dry spells stay whole
WETNESS_SCATTER = 0.3  # of the log of a spell's rain: a short record lacks the worst storms


def futures(known: Timeline, days: int, count: int, rng: np.random.Generator) -> list[Timeline]:
    """`count` ways in which the calendar could go on to be `days` long; one, if it is known."""
    if (more := days - known.days) <= 0:
        return [known.until(days)]
    return [_future(known, more, rng) for _ in range(count if known.varies else 1)]


def _future(known: Timeline, more: int, rng: np.random.Generator) -> Timeline:
    rain_mm = np.zeros(more)
    if known.rain_mm is not None:
        wetness = np.exp(WETNESS_SCATTER * rng.normal(size=more) - WETNESS_SCATTER**2 / 2)
        rain_mm = known.rain_mm[_like_days(len(known.rain_mm), more, rng)]
        rain_mm = rain_mm * np.repeat(wetness, SPELL_DAYS)[:more]
    gauge_m, level_m = (
        _carried_on(series, more, rng) if varies else np.full(more, series[-1])
        for series, varies in (
            (known.gauge_m, known.has_piezometer),
            (known.level_m, known.has_level_record),
        )
    )
    return known.extended(rain_mm, gauge_m, level_m)


def _carried_on(series_m: Array, more: int, rng: np.random.Generator) -> Array:
    """By the daily changes of like days, and hardly beyond the range that it has had."""
    changes_m = np.diff(series_m)[_like_days(len(series_m) - 1, more, rng)]
    room_m = 0.1 * np.ptp(series_m)
    return np.asarray(
        np.clip(series_m[-1] + changes_m.cumsum(), series_m.min() - room_m, series_m.max() + room_m)
    )


def _like_days(past: int, more: int, rng: np.random.Generator) -> Array:
    """For each coming day a past one: of its season, unless the record has never seen that."""
    spells, starts = [], np.arange(max(past - SPELL_DAYS + 1, 1))
    for first in range(past, past + more, SPELL_DAYS):
        apart = (first - starts + YEAR_DAYS / 2) % YEAR_DAYS - YEAR_DAYS / 2
        like = starts[(np.abs(apart) <= SEASON_DAYS) & (first - starts > YEAR_DAYS / 2)]
        spells.append(rng.choice(like if len(like) else starts) + np.arange(SPELL_DAYS))
    return np.concatenate(spells)[:more] % past
