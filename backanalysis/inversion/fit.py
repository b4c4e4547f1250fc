"""How near the model comes to the readings with constant parameters."""

import numpy as np

from backanalysis.inversion.answers import residuals_mm
from backanalysis.inversion.readings import Curve, Series
from backanalysis.inversion.results import Fit
from scenarios.arrays import Array

MONTH_DAYS, FEWEST_MONTHS, LONGEST_GAP_DAYS = 30.44, 6, 62
# Either will do: a steady slope's rates vary by noise alone, which no model explains.
GOOD, FAIR = (0.7, 0.04), (0.3, 0.12)  # shares explained, and errors as shares of the movement


def fit_of(curve: Curve, daily_mm: Array, stations: dict[str, tuple[Series, Array]]) -> Fit:
    """`daily_mm` stands for the curve. Each station has its readings and its own history."""
    errors_mm = {name: _rms(residuals_mm(*pair)) for name, pair in stations.items()}
    share, error_mm = explained(curve.read, daily_mm), _rms(residuals_mm(curve.read, daily_mm))
    off = np.inf if error_mm is None else (error_mm - curve.noise_mm) / max(curve.net_mm, 1e-9)
    good, fair = ((share or 0) >= least or off <= most for least, most in (GOOD, FAIR))
    return Fit(
        rmse_mm=errors_mm, explained=share, grade="good" if good else "fair" if fair else "poor"
    )


def monthly(days: Array) -> Array:
    """The places of the readings nearest to each month's end, counted from the first."""
    marks = np.append(np.arange(days[0], days[-1] - MONTH_DAYS / 2, MONTH_DAYS), days[-1])
    return np.unique(np.interp(marks, days, np.arange(len(days))).round().astype(int))


def explained(read: Series, daily_mm: Array) -> float | None:
    """The share of the variance of the monthly rates. None if there are too few to say."""
    places = monthly(read.days)
    days = read.days[places]
    if (np.diff(days) <= LONGEST_GAP_DAYS).sum() < FEWEST_MONTHS or days[-1] > len(daily_mm) - 1:
        return None
    model_mm = np.interp(days, np.arange(len(daily_mm)), daily_mm)
    rates, model = (np.diff(mm) / np.diff(days) for mm in (read.movement_mm[places], model_mm))
    return float(1 - np.mean((rates - model) ** 2) / rates.var()) if rates.var() else None


def _rms(values: Array) -> float | None:
    return float(np.sqrt(np.mean(values**2))) if np.isfinite(values).all() else None
