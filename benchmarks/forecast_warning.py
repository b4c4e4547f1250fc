"""Replay the failure warning reading by reading, without hindsight, on the real records.

python benchmarks/forecast_warning.py [RECORD ...] [--data DIR]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from forecast_accuracy import DATA

from backanalysis.forecast.interval import span
from backanalysis.forecast.warning.trend import Trend, trend
from scenarios.progress import progress
from scenarios.readers.monitoring import read_monitoring

DAY = pd.Timedelta(days=1)
# The moment of failure (noon where only the day is known), and the lead times to show.
FAILURES = {
    "kabasan": ("2003-11-14T06:50:28", ["30min", "15min", "5min", "1min"]),
    "century": ("2014-02-23T12:00", ["10D", "7D", "5D", "3D"]),
    "achoma": ("2020-06-18T12:00", ["10D", "7D", "5D", "2D"]),
}


def replay(name: str, readings_mm: pd.Series) -> pd.DataFrame:
    """At each reading, the days to failure (5%, 50%, 95%), or NaN if none is indicated."""
    days, rows = np.asarray((readings_mm.index - readings_mm.index[0]) / DAY), {}
    memo: dict[int, Trend] = {}
    with progress(name, len(days)) as report:
        for count in range(10, len(days) + 1):
            failure = trend(days[:count], readings_mm.to_numpy()[:count], memo).failure
            rows[readings_mm.index[count - 1]] = (
                np.full(3, np.nan) if failure is None else failure - days[count - 1]
            )
            report(count)
    return pd.DataFrame.from_dict(rows, orient="index")


def real(data: Path, stem: str) -> None:
    record = read_monitoring(data / "monitoring" / f"{stem}.csv")
    for station in record.stations:
        left_days = replay(station, record.movement_mm(station).dropna())
        raised = left_days[1].notna()
        starts = raised.index[raised & ~raised.shift(fill_value=False)]
        print(
            f"{stem} {station}: {len(starts)} warnings, on {raised.sum()} of {len(raised)} readings"
        )
        print("  raised:", ", ".join(map(str, starts)))
        if stem not in FAILURES:
            continue
        failed = pd.Timestamp(FAILURES[stem][0])
        asked = [raised.loc[: failed - pd.Timedelta(lead)].index[-1] for lead in FAILURES[stem][1]]
        for date in sorted({*asked, *starts[-1:], raised.index[-1]}):
            said = "none"
            if raised[date]:
                low, median, high = (span(date + d * DAY - failed) for d in left_days.loc[date])
                said = f"error {median} (range {low} to {high})"
            print(f"  {span(failed - date)} before: {said}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "stems",
        nargs="*",
        default=[*FAILURES, "cleveland_mid", "cleveland_toe", "bazimen", "lamosano"],
    )
    parser.add_argument("--data", type=Path, default=DATA)
    options = parser.parse_args()
    for stem in options.stems:
        real(options.data, stem)
