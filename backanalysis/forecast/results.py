"""What a forecast has found, and how it is printed."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field, JsonValue

from scenarios.results import Data, Estimate, Result

MOST_ROWS = 12
MOST_PRINTED, MOST_LISTED = 10, 40  # stations with a forecast on the console, and in its table
Status = Literal[
    "failure_indicated", "stale", "accelerating", "level_exceeded", "no_failure_indicated"
]


class DatedEstimate(Estimate):
    date: str


class FailureDates(Data):
    low: str
    median: str
    high: str


class WarningState(Data):
    status: Status
    message: str
    stale: bool
    velocity_mm_day: float
    level: str | None
    onset: str | None


class ForecastResult(Result):
    station: str
    model: str
    interval: str
    forecast: list[DatedEstimate]
    backtest: dict[str, dict[str, dict[str, int | float | None]]]  # by model, lead and score
    failure: FailureDates | None
    warning: WarningState
    weights: dict[str, float]
    time_zone: str | None = None  # of its dates, where the table or the user names one
    tuning: list[dict[str, JsonValue]] | None = None
    ablation: list[dict[str, JsonValue]] | None = None
    files: list[str] = Field(default_factory=list)

    @property
    def shown(self) -> list[DatedEstimate]:
        """Evenly spaced rows that end with the last."""
        return self.forecast[:: -((len(self.forecast) - 1) // MOST_ROWS + 1)][::-1]

    def lines(self) -> Iterator[str]:
        import pandas as pd  # which every picture would otherwise wait for

        horizon, rows = len(self.forecast), pd.DataFrame(map(dict, self.shown))
        backtest = {
            f"{lead} ahead": {model: _score(by[str(lead)]) for model, by in self.backtest.items()}
            for lead in (1, horizon)
        }
        yield f"{self.station}: {self.warning.message}"
        yield f"\nForecast by {self.model}, {horizon} x {self.interval}; mm, with a 90% band"
        yield rows[["date", "median", "low", "high"]].to_string(
            index=False, float_format="{:.1f}".format
        )
        yield "\nBack-test on the last 22% of the readings: RMSE (share inside the band)"
        yield pd.DataFrame(backtest).to_string()
        for title, study in (("Tuning", self.tuning), ("Ablation", self.ablation)):
            if study:
                yield f"\n{title}"
                yield pd.DataFrame(study).to_string(index=False, float_format="{:.3g}".format)
        if self.files:
            yield f"\nWrote {self.files[0]} and {len(self.files) - 1} files beside it"
        yield ""


class StationRow(Data):
    station: str
    status: Status | Literal["not_judged"]
    alarm: bool
    velocity_mm_day: float | None
    failure: FailureDates | None
    neighbours_agreeing: int  # speeding up if it is, and not if it is not
    neighbours: int
    message: str

    def cells(self) -> dict[str, str]:
        speed, failure, count = self.velocity_mm_day, self.failure, self.neighbours
        return {
            "Station": self.station,
            "State": "ALARM: " * self.alarm + self.status.replace("_", " "),
            "mm/day": "-" if speed is None else three_figures(speed),
            "Failure, 90% range": f"{failure.low} to {failure.high}" if failure else "-",
            "Neighbours that agree": f"{self.neighbours_agreeing} of {count}" if count else "-",
        }


class SiteForecast(Result):
    stations: dict[str, ForecastResult]  # the worst first
    skipped: dict[str, str]
    overview: list[StationRow] = Field(default_factory=list)  # of every station, the worst first
    files: list[str] = Field(default_factory=list)

    def lines(self) -> Iterator[str]:
        import pandas as pd

        counts = Counter(row.status.replace("_", " ") for row in self.overview)
        tally = ", ".join(f"{count} {status}" for status, count in counts.items())
        yield f"{len(self.overview)} stations, the worst first: {tally}"
        cells = [row.cells() for row in self.overview[:MOST_LISTED]]
        yield pd.DataFrame(cells).to_string(index=False)
        yield from (f"All of them are in {file}\n" for file in self.files)
        for station in list(self.stations.values())[:MOST_PRINTED]:
            yield from station.lines()


def three_figures(value: float) -> str:
    """Without an exponent, however fast the slope."""
    return np.format_float_positional(round(value, 6), 3, unique=False, fractional=False, trim="-")


def _score(row: dict[str, int | float | None]) -> str:
    scored = row["rmse_mm"] is not None
    return f"{row['rmse_mm']:.2f} mm ({row['coverage']:.0%})" if scored else "record too short"
