"""A record's usual interval: the unit of time in which every model works."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

YEAR = pd.Timedelta(days=365)
MONTH = pd.Timedelta(days=365.25 / 12)


@dataclass(frozen=True)
class Interval:
    """A fixed length of time or, where `months` is not 0, that many calendar months."""

    length: pd.Timedelta
    months: int = 0
    month_ends: bool = False

    @classmethod
    def of(cls, dates: pd.DatetimeIndex) -> "Interval":
        gaps = (dates[1:] - dates[:-1]).sort_values()
        usual = gaps[(len(gaps) - 1) // 2]  # a median that really occurs
        months = round(usual / MONTH)
        # Every fourth week, or every 30 days exactly, is not a calendar month.
        fixed = (gaps == usual).mean() > 0.8 and dates.day.nunique() > 2
        if months and abs(usual / (months * MONTH) - 1) < 0.085 and not fixed:
            return cls(months * MONTH, months, bool(dates.is_month_end.mean() > 0.8))
        return cls(usual)

    @property
    def per_year(self) -> float:
        return 12 / self.months if self.months else YEAR / self.length

    def steps(self, dates: pd.DatetimeIndex, start: pd.Timestamp) -> np.ndarray:
        """The time of each date, in intervals since `start`."""
        if not self.months:
            return np.asarray((dates - start) / self.length, dtype=float)
        dates = pd.DatetimeIndex([start, *dates])
        day = np.where(dates.is_month_end & self.month_ends, 31, dates.day)
        day = day + (dates - dates.normalize()) / pd.Timedelta(days=1)
        month = np.asarray(dates.year * 12 + dates.month + day / 31)
        return np.round((month[1:] - month[0]) / self.months, 9)

    def after(self, date: pd.Timestamp, count: int) -> pd.DatetimeIndex:
        """The next `count` dates."""
        if not self.months:
            return pd.date_range(date + self.length, periods=count, freq=self.length)
        offset = pd.offsets.MonthEnd if self.month_ends and date.is_month_end else None
        months = self.months * np.arange(1, count + 1)
        return pd.DatetimeIndex(
            [date + (offset(int(n)) if offset else pd.DateOffset(months=int(n))) for n in months]
        )

    def __str__(self) -> str:
        return f"{self.months} month{'s' * (self.months > 1)}" if self.months else span(self.length)


def span(length: pd.Timedelta) -> str:
    """A length of time in the largest unit that it fills."""
    seconds = length.total_seconds()
    units = [("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1)]
    unit, size_s = next((u for u in units if abs(seconds) >= u[1]), units[-1])
    count = round(seconds / size_s, 1)
    return f"{count:g} {unit}{'s' * (count != 1)}"


def iso(date: pd.Timestamp, interval: Interval) -> str:
    """A date as text, with its time of day unless it is midnight in a daily or sparser record."""
    whole_day = date == date.normalize() and interval.length >= pd.Timedelta(days=1)
    return str(date.date() if whole_day else date.round("s").isoformat())
