"""The figure of the readings against the model."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from scenarios.arrays import Array
from viz.figures.style import BLUE, GREY, INK, ORANGE, RED, date_axis, footnote, short
from viz.results import Results

MOST_STATIONS = 8
FITS = {  # the residuals are from the first that there is
    "confirming_mm": ("The confirming run", BLUE),
    "nearest_mm": ("The nearest fit of the fast model", ORANGE),
}


def readings_figure(results: Results) -> Figure | None:
    """Each station over the fitted model, with residuals; without a fit, over the sweep."""
    run, model = results.invert, results.check
    if not run or not model or not (calendar := model.calendar):
        return None
    names, fitted = list(model.stations), run.fitted_stations
    read = [n for n in range(len(names)) if f"readings/{n}" in run.arrays]
    shown = sorted(read, key=lambda n: names[n] not in fitted)[:MOST_STATIONS]
    fits, dates = (
        {look: run.arrays[key] for key, look in FITS.items() if key in run.arrays},
        results.dates,
    )
    panels, columns = 2 if fits else 1, min(len(shown), 4)
    rows = math.ceil(len(shown) / columns)
    heights = [2.4, 1.1][:panels] * rows + [1.3]
    figure = Figure(figsize=(10, sum(heights) + 0.7))
    cells = figure.add_gridspec(len(heights), columns, height_ratios=heights)
    first: dict[int, Axes] = {}

    def panel(place: int, level: int, label: str) -> Axes:
        # One scale for all stations, or a still one would look as restless as a moving one.
        axes = figure.add_subplot(
            cells[place // columns * panels + level, place % columns],
            sharex=first.get(0),
            sharey=first.get(level),
        )
        first.setdefault(level, axes)
        axes.set_ylabel("" if place % columns else label)
        axes.tick_params(labelbottom=level == panels - 1, labelleft=not place % columns)
        return axes

    for place, n in enumerate(shown):
        days, moved_mm = run.arrays[f"readings/{n}"].T
        moved_mm, size = moved_mm - moved_mm[0], 5 if len(days) < 40 else 1.5
        axes = panel(place, 0, "Movement, mm")
        axes.set_title(f"{short(names[n])} ({'fitted' if names[n] in fitted else 'check only'})")
        axes.plot(dates(days), moved_mm, "o", color=INK, ms=size, label="Readings", zorder=3)
        for k, history_mm in enumerate([] if fits else _swept(results)):
            daily, model_mm = _since(days[0], history_mm[: math.ceil(days[-1]) + 1, n])
            label = None if k else "Runs of the sweep"
            axes.plot(dates(daily), model_mm, color=GREY, lw=0.6, label=label)
        for k, ((label, colour), history_mm) in enumerate(fits.items()):
            daily, model_mm = _since(days[0], history_mm[:, n])
            axes.plot(dates(daily), model_mm, "--" if k else "-", color=colour, label=label)
            if not k:
                below = panel(place, 1, "Residual, mm")
                below.axhline(0, color=colour, lw=0.8)
                misses_mm = moved_mm - np.interp(days, daily, model_mm, right=np.nan)
                below.plot(dates(days), misses_mm, "o", color=INK, ms=size)
    # A run that races away must not flatten the readings.
    every_mm = [one[:, 1] - one[0, 1] for one in (run.arrays[f"readings/{n}"] for n in shown)]
    low_mm, high_mm = min(map(np.min, every_mm)), max(map(np.max, every_mm))
    room_mm = max((1.0 if fits else 0.3) * (high_mm - low_mm), 5)
    first[0].set_ylim(*np.clip(first[0].get_ylim(), low_mm - room_mm, high_mm + room_mm))
    date_axis(first[0], 4 if columns > 2 else 8)
    figure.legend(*first[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)

    water = figure.add_subplot(cells[-1, :])
    for key, label, colour in (
        ("head_m", "As given", GREY),
        ("confirming_head_m", "In the confirming run", BLUE),
    ):
        if (head_m := run.arrays.get(key)) is not None:
            water.plot(dates(np.arange(len(head_m))), head_m, color=colour, label=label)
    fired = [blast.date for blast in model.blasts]
    if fired := [day for day in fired if day and calendar.start <= day <= calendar.end]:
        days = np.array(fired, "datetime64[s]")
        water.plot(days, np.zeros(len(days)), "|", color=RED, ms=12, label="Blasts")
    water.set(ylabel="Head, m", ylim=(0, None))
    water.legend(loc="upper left", bbox_to_anchor=(0, 1.25), ncols=3)
    date_axis(water, 10)
    footnote(figure, f"The first {len(shown)} of {len(read)} stations." * (len(read) > len(shown)))
    return figure


def _since(day: float, history_mm: Array) -> tuple[Array, Array]:
    daily = np.arange(len(history_mm))
    return daily, history_mm - np.interp(day, daily, history_mm)


def _swept(results: Results) -> list[Array]:
    arrays = results.sweep.arrays if results.sweep else {}
    return [array for name, array in arrays.items() if name.endswith("/along_mm") and len(array)]
