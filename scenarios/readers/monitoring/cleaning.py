"""Take the instrument's own jumps out of a station's readings, and point out the doubtful ones."""

from datetime import date

import numpy as np
import pandas as pd

from scenarios.readers.tables.sheet import some

JUMP_STEPS = 20  # a jump is this many times the usual step between readings
RESET_STEPS = 8  # enough for a fall to zero from one of the record's higher counts
ZERO_SHARE = 0.05  # a counter that keeps less than this share of its count was reset


def clean_station(
    name: str, readings_mm: pd.DataFrame, replaced: tuple[date, ...], undo_resets: bool
) -> tuple[pd.DataFrame, list[str]]:
    """Return readings (dates by axes) that carry on across resets and replacements, and notes."""
    complete = readings_mm.dropna()
    notes: list[str] = []
    if len(complete) < 2:
        return readings_mm, notes
    if undo_resets and (dropped := _dropouts(complete)).any():
        notes.append(f"{name}: the lone zero on {some(complete.index[dropped])} counts as a gap")
        readings_mm = readings_mm.drop(complete.index[dropped]).reindex(readings_mm.index)
        complete = complete[~dropped]

    dates, values = complete.index, complete.to_numpy()
    shifts = np.zeros_like(values)
    changed = np.unique(
        dates.searchsorted([pd.Timestamp(day).tz_localize(None) for day in replaced])
    )
    changed = changed[(changed > 0) & (changed < len(dates))]
    resets = np.setdiff1d(_resets(dates, values), changed) if undo_resets else changed[:0]
    shifts[resets] = values[resets - 1]
    for index in changed:
        # The slope went on moving while the prism was changed: bridge at the rate just before.
        start = max([index - 6, 0, *changed[changed < index], *resets[resets < index]])
        elapsed = dates[index - 1] - dates[start]
        share = (dates[index] - dates[index - 1]) / elapsed if start < index - 1 else 0.0
        moved = share * (values[index - 1] - values[start])
        shifts[index] = values[index - 1] + moved - values[index]
        notes.append(
            f"{name}: took out a jump of {np.linalg.norm(shifts[index]):.1f} mm at its replacement "
            f"on {some([dates[index]])}, and bridged it at the rate before"
        )
    if len(resets):
        notes.append(f"{name}: carried on across resets to zero on {some(dates[resets], 20)}")

    offsets = pd.DataFrame(shifts.cumsum(axis=0), dates, readings_mm.columns)
    jumps = _jumps(values + offsets.to_numpy())
    if len(jumps):
        notes.append(
            f"{name}: kept the sudden jump on {some(dates[jumps])}. If the instrument was changed "
            "or knocked then, list the date in replaced"
        )
    return readings_mm + offsets.reindex(readings_mm.index).ffill().fillna(0), notes


def _usual_step(values: np.ndarray) -> float:
    steps = np.linalg.norm(np.diff(values, axis=0), axis=1)
    return float(np.median(steps[steps > 0])) if steps.any() else 0.0


def _dropouts(readings: pd.DataFrame) -> np.ndarray:
    """Loggers write 0 for a failed reading: the count then comes straight back."""
    size = np.linalg.norm(readings.to_numpy(), axis=1)
    live = pd.Series(size).where(size > 0)
    before, after = live.ffill(), live.bfill()
    usual = _usual_step(readings.to_numpy()[size > 0])
    # A slow counter that was reset also sits at zero, but then starts from near it.
    returns = (after > before * 0.75) & (before > RESET_STEPS * usual) & (after > 0)
    return ((size == 0) & returns & (usual > 0)).to_numpy()


def _resets(dates: pd.DatetimeIndex, values: np.ndarray) -> np.ndarray:
    """Where a count falls to about zero, by far more than noise could take it, and stays low."""
    size, usual = pd.Series(np.linalg.norm(values, axis=1)), _usual_step(values)
    before, ahead = size.shift(), size.shift(-1)
    lands = size <= np.maximum(ZERO_SHARE * before, 2 * usual)
    # The return from a wild reading or two is no reset.
    held = (size.shift(2) > before / 2) & (size.shift(3) > before / 3)
    stays = ahead < before * 0.75
    sudden = before - size > 3 * np.maximum(usual, -before.diff())  # not a drift through zero
    # Steady creep has a large usual step, so there the yardstick is the step's own scatter.
    scatter = min(usual, _usual_step(np.diff(values, axis=0))) if len(values) > 2 else usual
    steps = np.where(before > size.max() / 4, RESET_STEPS, JUMP_STEPS)
    falls = (before - size > steps * scatter) & (size < before / 3)
    # A count against the way the station moves was a disturbance, and its end is no reset.
    forward = np.roll(values @ values[size.argmax()], 1) > 0
    resets = np.flatnonzero(lands & held & stays & sudden & falls & forward)

    # A yearly reset shows in the years with much movement, and holds for the quiet ones too.
    days = pd.Series(dates[resets].strftime("%m-%d"))
    if len(days) >= 2 and (days == days.mode()[0]).sum() >= max(2, len(days) / 2):
        years = range(dates[0].year, dates[-1].year + 1)
        yearly = pd.to_datetime([f"{year}-{days.mode()[0]}" for year in years], errors="coerce")
        after = dates.searchsorted(yearly.dropna())
        after = after[(after > 0) & (after < len(dates))]
        resets = np.union1d(resets, after[lands.to_numpy()[after]])
    return resets


def _jumps(values: np.ndarray) -> np.ndarray:
    """Steps far larger than the usual one and than those on either side."""
    steps = pd.Series(np.linalg.norm(np.diff(values, axis=0), axis=1))
    around = steps.rolling(7, center=True, min_periods=3).median()
    return np.flatnonzero(steps > JUMP_STEPS * np.maximum(around, _usual_step(values))) + 1
