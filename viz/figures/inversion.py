"""Figures of the back-analysis."""

import numpy as np
from matplotlib.figure import Figure

from scenarios.results import Estimate, Range
from viz.figures.style import BLUE, GREEN, GREY, INK, ORANGE, RED, date_axis
from viz.results import Results

OUTCOMES = {"stable": (GREEN, "o"), "creeping": (ORANGE, "s"), "collapsed": (RED, "v")}


def safety_figure(results: Results) -> Figure | None:
    """The whole sweep, and the part round a safety factor of one."""
    swept, found = results.sweep.cases if results.sweep else [], results.invert
    cases = [(case.persistence, case.fos, case.outcome) for case in swept if case.fos is not None]
    if not cases or not found:
        return None
    figure, near = Figure(figsize=(10, 3.7)), sorted(cases, key=lambda case: abs(case[1] - 1))[:12]
    titles = "The whole sweep", "Nearest to a safety factor of 1"
    panels = figure.subplots(1, 1 + (len(near) < len(cases)), squeeze=False)[0]
    for axes, shown, title in zip(panels, (cases, near), titles, strict=False):
        axes.axhline(1, color=INK, lw=0.8, ls="--")
        for outcome, (colour, marker) in (OUTCOMES | {"failed": (GREY, "x")}).items():
            if points := [case[:2] for case in shown if case[2] == outcome]:
                label = {"failed": "Run broke down"}.get(outcome, outcome.capitalize())
                axes.plot(*np.transpose(points), marker, color=colour, ms=4.5, label=label)
        if ours := found.answers.get("persistence"):
            axes.axvspan(
                ours.low, ours.high, color=BLUE, alpha=0.18, lw=0, label="Inferred JPR, 90%"
            )
        elif (bound := found.persistence_upper_bound) is not None:
            axes.axvline(bound, color=BLUE, label="The JPR is at most this")
        if {"persistence", "fos"} <= set(published := found.published):
            at = published["persistence"], published["fos"]
            axes.plot(*at, "*", ms=11, mfc="none", mec=INK, label="Published")
        axes.set(title=title, xlabel="JPR of the sliding surface")
    head = f", {results.check.highest_head_m:.2f} m" if results.check else ""
    if end := results.sweep and results.sweep.calendar_end:
        head = f" up to {end[:10]}"
    figure.axes[0].set_ylabel(f"Safety factor at the scenario's\nhighest head{head}")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=6)
    return figure


def methods_figure(results: Results) -> Figure | None:
    """Each way of estimating the JPR, on one axis."""
    if not (found := results.invert) or not found.answers or not (others := found.comparison):
        return None
    lstm = found.arrays.get("network_persistence")
    methods = {
        "The answer": found.persistence,
        "The LSTM alone": others.lstm or (None if lstm is None else Estimate.of(lstm)),
        "Likelihood fit": None if others.lstm else others.likelihood,  # or else it is the answer
        "Prior: any slope that creeps": others.prior,
        "Safety factor = 1": others.fos_equals_one,
        "The paper's recipe: least squares over the sweep": others.least_squares_case,
        "Published": found.published.get("persistence"),
        "Other bridge strengths and depths": found.persistence_range,
    }
    rows = {name: value for name, value in methods.items() if value is not None}
    figure = Figure(figsize=(10, 0.33 * len(rows) + 0.8))
    axes, texts = figure.subplots(), [f"{value:.3f}" for value in rows.values()]
    for y, value in enumerate(rows.values()):
        colour = INK if y else BLUE
        if isinstance(value, Estimate | float):
            axes.plot(value.median if isinstance(value, Estimate) else value, y, "o", color=colour)
        if isinstance(value, Range):
            axes.plot([value.low, value.high], [y, y], "|-", color=colour, lw=1.6)
    axes.set_yticks(range(len(rows)), list(rows))
    axes.secondary_yaxis("right").set_yticks(range(len(rows)), texts)
    axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel="JPR of the sliding surface")
    axes.grid(axis="x", color="#e4e4e4")
    return figure


def through_time_figure(results: Results) -> Figure | None:
    if not (found := results.invert) or not results.check or not results.check.calendar:
        return None
    figure, dates = Figure(figsize=(10, 4.2)), results.dates(found.arrays["through_time/day"])
    labels = {"persistence": "JPR", "fos": "Safety factor"}
    for axes, (key, label) in zip(figure.subplots(2, sharex=True), labels.items(), strict=True):
        low, median, high = found.arrays[f"through_time/{key}"]
        axes.plot(dates, median, color=BLUE, lw=1.2, label="Median")
        axes.fill_between(dates, low, high, color=BLUE, alpha=0.18, lw=0, label="90%")
        axes.set_ylabel(label)
    date_axis(figure.axes[1], 10)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    figure.axes[1].axhline(1, color=INK, lw=0.8, ls="--")
    return figure


def stages_figure(results: Results) -> Figure | None:
    if not (stages := results.invert and results.invert.stages):
        return None
    figure = Figure(figsize=(10, 2.9))
    edges = np.array([stages[0].start, *(stage.end for stage in stages)], "datetime64[s]")
    titles = {
        "persistence": "JPR at the end of each stage",
        "fos": "Safety factor at each stage's mean head",
    }
    for axes, (key, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        found = [getattr(stage, key) for stage in (*stages, stages[-1])]
        low, median, high = np.array([(one.low, one.median, one.high) for one in found]).T
        axes.step(edges, median, where="post", color=BLUE, label="Median")
        axes.fill_between(edges, low, high, step="post", color=BLUE, alpha=0.18, lw=0, label="90%")
        axes.set_title(title)
        axes.margins(y=0.3)
        date_axis(axes, 8)
    figure.axes[0].legend(loc="upper left", ncols=2)
    figure.axes[1].axhline(1, color=INK, lw=0.8, ls="--")
    return figure
