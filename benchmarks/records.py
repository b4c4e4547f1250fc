"""The back-analysis on real monitoring records, through the command that users run.

    python benchmarks/records.py fit | outlook | verdicts | failures | update  [SITE ...]

It needs ROCKBRIDGE_DATA, with a folder `sites` of scenarios beside it. `update` needs neither.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import rockbridge
from scenarios.load import read_tables

SITES = "bazimen", "qili", "lamosano", "cleveland-toe"
FAILED = {
    "century": "2014-02-23",
    "failures/agoyama": "1972-12-02",
    "failures/arvigo": "2007-05-28",
    "failures/brienz": "2023-06-15",
    "failures/kagemori": "1973-09-20",
    "failures/ohto": "2004-08-10",
    "failures/preonzo": "2012-05-15",
    "failures/ryan_call": "1990-07-26",
    "failures/weissmies": "2017-09-10",
}
DAY, MONTH_DAYS, YEAR = pd.Timedelta(days=1), 30.4, pd.Timedelta(days=365)
# None of these changes an answer that is scored here.
QUICK = ["runout.blocks=20", "runout.max_duration_s=1", "what_if=[]"]


def scenario_of(site):
    given = Path(site)
    return (
        given if given.is_file() else Path(os.environ["ROCKBRIDGE_DATA"], f"../sites/{site}.toml")
    )


def readings_of(site):
    tables, path = read_tables(scenario_of(site))
    table = pd.read_csv(path.parent / tables["monitoring"]["file"], index_col=0, parse_dates=True)
    return {one["name"]: table[f"{one['name']}_mm"].dropna() for one in tables["station"]}


def invert(site, args, monitoring=None, changes=(), **options):
    out = args.out / Path(site).stem
    given = {"out": out, "set": [*QUICK, *changes], "workers": args.workers}
    return rockbridge.invert(scenario_of(site), monitoring, **given, **options)


def fit(args):
    for site in args.sites:
        found = invert(site, args)
        print(site, found["verdict"], found["fit"], found["fos"], found["persistence"], flush=True)


def naive_mm(past, dates):
    """No movement; the pace of the last five intervals; last year's movement; the mean pace."""
    days, ahead = (np.asarray((one - past.index[-1]) / DAY) for one in (past.index, dates))

    def at(when):
        return np.interp(when, days, past)

    recent, mean = 5 * np.median(np.diff(days)), (at(0) - past.iloc[0]) / -days[0] * ahead
    yearly = at(ahead - 365) - at(-365) if days[0] <= -365 else mean
    return past.iloc[-1] + np.c_[0 * ahead, (at(0) - at(-recent)) / recent * ahead, yearly, mean]


def outlook(args):
    """From dates spread evenly over the last 60% of each record, with the drivers known."""
    ratios = []
    for site in args.sites:
        stations, rows, chances = readings_of(site), [], []
        first, last = next(iter(stations.values())).index[[0, -1]]
        span = first + 0.4 * (last - first), last - 184 * DAY
        for date in pd.date_range(*span, periods=args.dates).strftime("%Y-%m-%d"):
            options = {"as_of": date, "future_rows": True}
            ahead = invert(site, args, changes=["outlook.days=183"], **options)["outlook"]
            chances.append(ahead["probability_by_day"][29])
            for name, read in stations.items():
                band, past = pd.DataFrame(ahead["stations"][name]), read.loc[:date]
                band.index = pd.to_datetime(band.pop("date"))
                marks = past.index[-1] + np.arange(1, 7) * MONTH_DAYS * DAY
                within = read.loc[band.index[0] : band.index[-1]]
                later = within.iloc[np.unique(within.index.get_indexer(marks, "nearest"))]
                low, median, high = band.loc[later.index, ["low", "median", "high"]].T.to_numpy()
                errors = np.c_[median, naive_mm(past, later.index)] - later.to_numpy()[:, None]
                rows.append(np.c_[(low <= later) & (later <= high), errors])
        rows = np.vstack(rows)
        ours, *rules = np.sqrt(np.mean(rows[:, 1:] ** 2, axis=0))
        ratios.append(ours / min(rules))
        print(
            f"{site}: the band holds {rows[:, 0].mean():.0%} of {len(rows)}; RMSE {ours:.1f} mm, "
            f"{ratios[-1]:.2f} times the best rule's; collapse in 30 days {np.mean(chances):.1%} "
            f"on average and {max(chances):.0%} at most",
            flush=True,
        )
    print(f"Geometric mean of the ratios: {np.exp(np.log(ratios).mean()):.2f}")


def verdicts(args):
    """Through each record's last year: every row, or as many as `--dates` spread over them."""
    for site in args.sites:
        dates = next(iter(readings_of(site).values())).index
        dates = dates[dates > dates[-1] - YEAR]
        dates = dates[np.unique(np.linspace(0, len(dates) - 1, args.dates).round().astype(int))]
        found = [invert(site, args, as_of=date.isoformat()) for date in dates]
        counts = pd.Series([one["verdict"] for one in found]).value_counts().to_dict()
        steps = np.abs(np.diff([one["fos"]["median"] for one in found if one["fos"]]))
        alarms = sum(bool(one["alarms"]) for one in found)
        print(f"{site}: {counts}, {alarms} alarms, fos steps to {steps.max():.3f}", flush=True)


def failures(args):
    """Each record on Century's made-up slope, at its last reading so many days before the last."""
    for name, day in FAILED.items():
        path = Path(os.environ["ROCKBRIDGE_DATA"], "monitoring", f"{name}.csv")
        read = pd.read_csv(path, index_col=0, parse_dates=True).iloc[:, 0]
        read *= np.sign(read.iloc[-1] - read.iloc[0])
        read.rename("prisms_mm").to_csv(copy := args.out.resolve() / path.name)
        cells = []
        for lead in (0, 1, 3, 7, 14, 30):
            if len(past := read.loc[: pd.Timestamp(day) - lead * DAY - DAY / 86_400]) < 10:
                break
            file = [f"monitoring.file={str(copy)!r}"]
            found = invert("century", args, changes=file, as_of=past.index[-1].isoformat())
            chance = found["outlook"]["probability_of_collapse"]
            cells.append(f"{lead} d: " + ("unknown" if chance is None else f"{chance:.0%}"))
        print(path.stem, *cells, sep="; ", flush=True)


def update(args):
    """A first analysis without the last row of the readings, and then one with it."""
    for case in args.sites:
        shutil.rmtree(folder := args.out / f"update-{case}", ignore_errors=True)
        rockbridge.init(folder, case=case)
        rows, seconds = (folder / "readings.csv").read_text().splitlines(keepends=True), []
        for count in (len(rows) - 1, len(rows)):
            (folder / "readings.csv").write_text("".join(rows[:count]))
            words = ["analyse", "scenario.toml", "--set", "calendar={}"]
            words += ["--workers", str(args.workers)] if args.workers else []
            began = time.perf_counter()
            program = Path(sys.executable).with_name("rockbridge")
            subprocess.run([program, *words], cwd=folder, check=True, capture_output=True)
            seconds.append(time.perf_counter() - began)
        print(f"{case}: {seconds[0]:.0f} s, then {seconds[1]:.1f} s: {seconds[1] / seconds[0]:.2f}")


def main():
    jobs = {job.__name__: job for job in (fit, outlook, verdicts, failures, update)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("job", choices=jobs)
    parser.add_argument("sites", nargs="*", help="names or scenario files; for update, cases")
    parser.add_argument("--dates", type=int, default=8)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--out", type=Path, default=Path("results/records"))
    args = parser.parse_args()
    args.sites = args.sites or (["starter", "fengning"] if args.job == "update" else SITES)
    args.out.mkdir(parents=True, exist_ok=True)
    jobs[args.job](args)


if __name__ == "__main__":
    main()
