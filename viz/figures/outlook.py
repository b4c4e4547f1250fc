"""Figures of the days ahead, and of the answers of earlier weeks."""

from datetime import datetime, time

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from backanalysis.inversion.results import EarlierAnswer, InvertResult
from scenarios.arrays import Array
from scenarios.results import Estimate
from viz.figures.style import BLUE, GREY, INK, ORANGE, RED, date_axis, footnote, short
from viz.results import Results

MOST_STATIONS = 3
LEAST_READINGS = 8  # shown, however long ago they were


def outlook_figure(results: Results) -> Figure | None:
    """The stations that are expected to move most, each after its last readings."""
    if not (found := results.invert) or not (outlook := found.outlook):
        return None
    read = {
        name: readings
        for name, rows in outlook.stations.items()
        if rows and (readings := results.readings_of(name)) is not None
    }
    further_mm = {name: outlook.stations[name][-1].high - read[name][-1, 1] for name in read}
    if not (shown := sorted(read, key=lambda name: -further_mm[name])[:MOST_STATIONS]):
        return None
    figure = Figure(figsize=(10, 3.2))
    for axes, name in zip(figure.subplots(1, len(shown), squeeze=False)[0], shown, strict=True):
        (days, moved_mm), rows = read[name].T, outlook.stations[name]
        recent = np.s_[-max((days >= days[-1] - 3 * outlook.days).sum(), LEAST_READINGS) :]
        size = 4 if len(days[recent]) < 40 else 2
        axes.plot(
            results.dates(days[recent]), moved_mm[recent], "o", color=INK, ms=size, label="Readings"
        )
        ahead, (low, median, high) = _clock([row.date for row in rows]), _spread(list(rows))
        axes.plot(ahead, median, color=BLUE, label="Outlook, if the slope stands")
        axes.fill_between(ahead, low, high, color=BLUE, alpha=0.2, lw=0, label="90% band")
        axes.errorbar(
            ahead[-1], median[-1], np.diff([low, median, high], axis=0)[:, -1:], color=BLUE
        )
        axes.set_title(short(name))
        date_axis(axes, 10 if len(shown) == 1 else 6)
    figure.axes[0].set_ylabel("Cumulative movement, mm")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    some = f"The {len(shown)} of {len(read)} stations that may move most."
    footnote(figure, some * (len(shown) < len(read)))
    return figure


def answers_figure(results: Results) -> Figure | None:
    """The earlier answers and this one. What an analysis did not give is a gap, never a zero."""
    if not (found := results.invert) or not found.earlier:
        return None
    answers = [*found.earlier, *_latest(found)]
    dates, size = (
        _clock([one.last_read.isoformat() for one in answers]),
        4 if len(answers) < 30 else 1.5,
    )
    figure = Figure(figsize=(10, 2.6))
    jpr, fos, collapse = figure.subplots(1, 3, sharex=True)

    def draw(axes: Axes, key: str, colour: str, label: str | None = None) -> None:
        low, median, high = _spread([getattr(one, key) for one in answers])
        axes.vlines(dates, low, high, color=colour, alpha=0.3, lw=size / 2)
        axes.plot(dates, median, "o-", color=colour, ms=size, lw=0.8, label=label)

    draw(jpr, "persistence", BLUE)
    draw(fos, "fos_now", BLUE, "Safety factor on the day")
    draw(fos, "fos", ORANGE, "At the highest head")
    fos.axhline(1, color=INK, lw=0.8, ls="--")
    percent = 100 * np.array([one.probability_of_collapse for one in answers], float)
    collapse.plot(dates, percent, "o-", color=INK, ms=size, lw=0.8, clip_on=False)
    collapse.set_ylim(0, 100 if (percent > 10).any() or np.isnan(percent).all() else 10)
    for label, colour, marked in (
        ("Probability unknown", GREY, np.isnan(percent)),
        ("Alarm", RED, np.array([one.alarm for one in answers])),
    ):
        if marked.any():
            across = collapse.get_xaxis_transform()
            collapse.vlines(dates[marked], 0, 1, colour, transform=across, alpha=0.5, label=label)
    titles = "JPR", "Safety factor", "Probability of collapse, %"
    for axes, title in zip(figure.axes, titles, strict=True):
        axes.set_title(title)
    date_axis(jpr, 6)
    figure.legend(loc="outside upper center", ncols=4)
    return figure


def _latest(found: InvertResult) -> list[EarlierAnswer]:
    if not found.readings:
        return []
    last_read = datetime.combine(found.readings.last, time())
    return [
        EarlierAnswer(
            # Only its day is known, and the one before may be of the same day.
            last_read=max(last_read, found.earlier[-1].last_read.replace(tzinfo=None)),
            verdict=found.verdict,
            persistence=found.answers.get("persistence"),
            fos=found.answers.get("fos"),
            fos_now=found.answers.get("fos_now"),
            probability_of_collapse=found.outlook.probability_of_collapse
            if found.outlook
            else None,
            alarm=bool(found.alarms),
        )
    ]


def _clock(moments: list[str]) -> Array:
    """As the site's clock showed them."""
    return np.array([datetime.fromisoformat(one).replace(tzinfo=None) for one in moments], "M8[s]")


def _spread(values: list[Estimate | None]) -> Array:
    """Rows of the lows, the medians and the highs."""
    return np.array([(v.low, v.median, v.high) if v else (np.nan,) * 3 for v in values]).T
