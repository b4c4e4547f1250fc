"""The likelihood of the readings, by a Kalman filter over the model's own error.

Its states are the slip, the wander of the JPR, and the noise that successive readings share. Each
surprise has Student's distribution, so that no single one decides.
"""

from typing import NamedTuple

import numpy as np

from backanalysis.inversion.creep_law import ONSET, blast_slip_mm, compiled, creep, fos_of, inlined
from backanalysis.inversion.readings import Curve
from backanalysis.inversion.surrogate import Demand, Surrogate
from backanalysis.inversion.unknowns import Errors, Law, Slopes
from scenarios.arrays import Array
from scenarios.build.timeline import YEAR_DAYS

MONTH_DAYS = 30.0
FREEDOM = 4.0  # degrees, which the fifth power in `_weigh` assumes
JUMP = 6.0  # a squared surprise beyond this many variances is taken for a jump
(  # rows of the filter's state
    SLIP, WANDER, DRIFT, SS, SW, SD, WW, WD, DD,
    MOVED, SLOPE, MOVED_ON, SLOPE_ON, BLUR, FOS, LEAST_FOS, ORIGIN,
) = range(17)  # fmt: skip


class Steps(NamedTuple):
    """The calendar, cut at each midnight and at the last reading of each point of the curve."""

    day: Array
    length_days: Array
    seen: Array  # the share of the current point's readings that come after it
    closes: Array  # the point that ends with it, or -1

    @classmethod
    def of(cls, curve: Curve) -> "Steps":
        read, firsts = curve.read.days, curve.firsts
        lasts = np.append(firsts[1:], len(read)) - 1
        edges = np.union1d(np.arange(np.ceil(read[-1])), read[lasts])
        edges = np.append(0.0, edges[int(read[lasts[0]] > 0) :])  # so that the first can close
        point = np.searchsorted(read[lasts], edges[1:])
        before = np.searchsorted(read, (edges[1:] + edges[:-1]) / 2) - firsts[point]
        seen = 1 - before.clip(0) / (lasts - firsts + 1)[point]
        closes = np.where(edges[1:] == read[lasts][point], point, -1)
        return cls(edges[:-1].astype(np.int64), np.diff(edges), seen, closes)


class Filtered(NamedTuple):
    """The arrays of points are (points, slopes), and the others (slopes,)."""

    log_likelihood: Array
    slip_mm: Array  # of points, as the stations show it, since the calendar's start
    wander: Array  # of points
    wander_sd: Array  # of points
    drift_mm: Array  # at the last reading
    slip_sd_mm: Array  # the same
    least_fos: Array  # that the slope has stood at, against its onset


def filtered(
    surrogate: Surrogate, demand: Demand, slopes: Slopes, curve: Curve, steps: Steps
) -> Filtered:
    law = slopes.law
    paces = surrogate.pace_mm_day(law.viscosity_pa_s_m) * law.station_gain
    points = np.c_[
        np.diff(curve.days, prepend=curve.days[0]), curve.movement_mm - curve.movement_mm[0],
        curve.error_mm,
    ]  # fmt: skip
    blasts, onset = surrogate.blasts, surrogate.response.onset_fos
    state, (odds, slip_mm, wander, variance) = _filter(
        demand.critical, demand.per_fos, law, slopes.errors, paces, steps, points, blasts, onset
    )
    log_likelihood = -np.log(odds[1:]).sum(axis=0) / 2
    sds = np.sqrt(variance.clip(0)), state[DRIFT], np.sqrt(state[SS].clip(0))
    return Filtered(log_likelihood, slip_mm, wander, *sds, state[LEAST_FOS])


@inlined
def kept_after(days: float, time_days: float) -> float:
    """Nearly exp(-days / time_days)."""
    u = days / time_days
    return 1 / (1 + u * (1 + u * (1 / 2 + u / 6)))


@compiled
def _filter(
    critical: Array,
    per_fos: Array,
    law: Law,
    errors: Errors,
    paces_mm_day: Array,
    steps: Steps,
    points: Array,
    blasts: Array,
    onset_fos: float,
) -> tuple[Array, Array]:
    count = len(paces_mm_day)
    state, track = np.zeros((ORIGIN + 1, count)), np.zeros((4, len(points), count))
    for n in range(count):
        state[BLUR, n], state[LEAST_FOS, n] = ONSET, 1e9
    growth = law.persistence_growth_per_m / 1e3 / law.station_gain
    slip, wander, blur, fos = state[SLIP], state[WANDER], state[BLUR], state[FOS]
    moved, slope, moved_on, slope_on = state[MOVED], state[SLOPE], state[MOVED_ON], state[SLOPE_ON]
    least, origin_mm, fired = state[LEAST_FOS], state[ORIGIN], 0
    for step in range(len(steps.day)):
        day, length, seen = steps.day[step], steps.length_days[step], steps.seen[step]
        start, end, worth = critical[day], critical[day + 1], per_fos[day + 1]
        for n in range(count):
            slid_mm = origin_mm[n] + slip[n] + moved[n] + moved_on[n]
            now = min(law.persistence[n] + growth[n] * slid_mm, 1.0) + wander[n]
            fos[n] = fos_of(now, (start[n] + end[n]) / 2, worth[n]) / onset_fos
            least[n] = min(least[n], fos_of(now, end[n], worth[n]) / onset_fos)
        for n in range(count):
            rate, steepness = creep(fos[n], law.rate_effect[n], blur[n])
            more_mm = rate * paces_mm_day[n] * length
            per_jpr = steepness * paces_mm_day[n] * length / (fos[n] * fos[n] * worth[n])
            moved[n] += seen * more_mm
            slope[n] += seen * per_jpr
            moved_on[n] += (1 - seen) * more_mm
            slope_on[n] += (1 - seen) * per_jpr
        for shot in range(fired, len(blasts) if length > 0 else 0):
            if blasts[shot, 0] > day:
                break
            fired, blast = shot + 1, blasts[shot]
            for n in range(count):
                more_mm = blast_slip_mm(blast, fos[n], law, n)
                moved[n] += seen * more_mm * law.station_gain[n]
                moved_on[n] += (1 - seen) * more_mm * law.station_gain[n]
        if steps.closes[step] >= 0:
            _close(state, errors, worth, points, steps.closes[step], track)
    return state, track


@compiled
def _close(
    state: Array, errors: Errors, per_fos: Array, points: Array, point: int, track: Array
) -> None:
    """Take in a point of the curve, note the state there, and make ready for the next."""
    days, read_mm, error_mm = points[point]
    if point:
        _carry_on(state, errors, days)
        _weigh(state, errors.noise, read_mm, error_mm, track[0, point])
    else:  # nothing says what the first reading should have been
        for n in range(len(per_fos)):
            drift_mm2 = errors.drift_mm[n] ** 2
            state[ORIGIN, n], state[DD, n], state[SD, n] = state[MOVED, n], drift_mm2, -drift_mm2
            state[SS, n] = drift_mm2 + (errors.noise[n] * error_mm) ** 2
    slips_mm, wanders, variances = track[1, point], track[2, point], track[3, point]
    for n in range(len(per_fos)):
        slips_mm[n] = state[ORIGIN, n] + state[SLIP, n]
        wanders[n], variances[n] = state[WANDER, n], state[WW, n]
    for now, then in ((state[MOVED], state[MOVED_ON]), (state[SLOPE], state[SLOPE_ON])):
        for n in range(len(now)):
            now[n], then[n] = then[n], 0.0
    blur, ahead_days = state[BLUR], points[min(point + 1, len(points) - 1), 0] / 2
    for n in range(len(blur)):
        added = _wander_variance(errors.wander[n], errors.wander_days[n], ahead_days)
        blur[n] = np.sqrt(ONSET**2 + 3 * (variances[n] + added) / (per_fos[n] * per_fos[n]))


@inlined
def _wander_variance(yearly: float, time_days: float, days: float) -> float:
    return yearly**2 * time_days / (2 * YEAR_DAYS) * (1 - kept_after(days, time_days) ** 2)


@compiled
def _carry_on(state: Array, errors: Errors, days: float) -> None:
    """In one loop with `_weigh`, there would be too many rows for the compiler to vectorise."""
    for n in range(state.shape[1]):
        moved_mm, slope = state[MOVED, n], state[SLOPE, n]
        kept, stays = (
            kept_after(days, errors.wander_days[n]),
            kept_after(days, errors.drift_days[n]),
        )
        added = _wander_variance(errors.wander[n], errors.wander_days[n], days)
        ww, sw, wd = state[WW, n], state[SW, n], state[WD, n]
        strays = (errors.pace[n] * moved_mm) ** 2 * MONTH_DAYS / (days + 1)
        strays += errors.stray_mm[n] ** 2 * days / MONTH_DAYS + slope * slope * added / 3
        state[SS, n] += slope * (2 * sw + slope * ww) + strays
        state[SD, n] = stays * (state[SD, n] + slope * wd)
        state[SW, n] = kept * (sw + slope * ww) + slope * added / 2
        state[WW, n] = kept**2 * ww + added
        state[WD, n] = kept * stays * wd
        state[DD, n] = stays**2 * state[DD, n] + (1 - stays**2) * errors.drift_mm[n] ** 2
        state[SLIP, n] += moved_mm
        state[WANDER, n] *= kept
        state[DRIFT, n] *= stays


@compiled
def _weigh(state: Array, noise: Array, read_mm: float, error_mm: float, odds: Array) -> None:
    """Correct the states by a reading."""
    for n in range(len(odds)):
        ss, sw, sd = state[SS, n], state[SW, n], state[SD, n]
        ww, wd, dd = state[WW, n], state[WD, n], state[DD, n]
        slip_mm, drift_mm = state[SLIP, n], state[DRIFT, n]
        miss_mm = read_mm - slip_mm - drift_mm
        variance = max(ss + 2 * sd + dd, 0.0) + (noise[n] * error_mm) ** 2
        odds[n] = variance * (1 + miss_mm * miss_mm / (FREEDOM * variance)) ** 5
        # The slip follows a jump, or every later reading would be a surprise too.
        jump = max(miss_mm * miss_mm - JUMP * variance, 0.0) / JUMP
        ss, per_variance = ss + jump, 1 / (variance + jump)
        by_slip, by_wander, by_drift = ss + sd, sw + wd, sd + dd
        state[SLIP, n] = slip_mm + by_slip * per_variance * miss_mm
        state[WANDER, n] += by_wander * per_variance * miss_mm
        state[DRIFT, n] = drift_mm + by_drift * per_variance * miss_mm
        state[SS, n] = ss - by_slip * by_slip * per_variance
        state[SW, n] = sw - by_slip * by_wander * per_variance
        state[SD, n] = sd - by_slip * by_drift * per_variance
        state[WW, n] = max(ww - by_wander * by_wander * per_variance, 0.0)
        state[WD, n] = wd - by_wander * by_drift * per_variance
        state[DD, n] = dd - by_drift * by_drift * per_variance
