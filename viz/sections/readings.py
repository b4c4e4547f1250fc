"""The readings against the model, and the confirming run's own values."""

from collections.abc import Iterator

from backanalysis.inversion.results import ConfirmingRun, InvertResult
from viz.figures.readings import readings_figure
from viz.results import Results
from viz.sections.headline.words import day_in_words
from viz.sections.labels import unknown_form, unknown_label
from viz.sections.parts import NAME, Cell, Heading, Heads, Number, Part, Picture, Table, Text
from viz.sections.strength import kept_sweep


def parts(results: Results) -> Iterator[Part]:
    if not (found := results.invert):
        return
    yield Heading("Readings against the simulation")
    if read := found.readings:
        days = read.first, read.last, read.last_fitted, read.judged_on
        first, last, fitted, judged = map(day_in_words, days)
        yield Text(
            f"{read.file} runs from {first} to {last}. "
            + f"The fitted stations were last read on {fitted}. " * (fitted != last)
            + f"On {judged} the record was {'too old to rely on' if read.stale else 'up to date'}."
        )
    yield Picture("readings", readings_figure, _caption(results, found))
    if fit := found.confirming_run or found.fit:
        yield _misfits(found, fit.rmse_mm)
    if run := found.confirming_run:
        yield _own_values(results, found, run)
        if run.slowed > 1:
            yield Text(
                f"The block model was run {run.slowed:.3g} times slower than the slope moves, and "
                "its slip was scaled up again.",
                "small",
            )


def _caption(results: Results, found: InvertResult) -> str:
    moved = "Movement along the sliding direction, since each station's first reading."
    residual = "A residual is a reading less it."
    if found.confirming_run:
        which = (
            "one set of values that fits" if found.answers else "the values that were tried last"
        )
        return f"{moved} The blue line is a new run of the block model at {which}. {residual}"
    if "nearest_mm" in found.arrays:
        line = "The line is the nearest that the fast model comes to them, and is no estimate."
        still = " It is flat, since the model cannot slip uphill."
        flat = found.verdict == "model_does_not_fit" and not found.arrays["nearest_mm"].any()
        return f"{moved} {line}{still * flat} {residual}"
    return f"{moved} No run is fitted to these readings. {kept_sweep(results)}".strip()


def _misfits(found: InvertResult, rmse_mm: dict[str, float | None]) -> Table:
    return Table(
        "Stations",
        f"The {'confirming run' if found.confirming_run else 'nearest fit'} against each station",
        [NAME, Heads("Used for"), Heads("RMSE, mm", ".1f", empty="collapsed")],
        [
            (name, "the fit" if name in found.fitted_stations else "a check only", error_mm)
            for name, error_mm in rmse_mm.items()
        ],
    )


def _own_values(results: Results, found: InvertResult, run: ConfirmingRun) -> Table:
    values = {"slide.persistence": run.persistence} | (
        run.settings or _factored(results, found, run)
    )
    rows: list[tuple[str, Cell, str]] = [
        (unknown_label(key), Number(value, unknown_form(key, ".4g")), key)
        for key, value in values.items()
    ]
    if not run.settings:
        rows.append(("Head, as a multiple of the scenario's", Number(run.head_factor, ".3g"), ""))
    if (head_m := found.arrays.get("confirming_head_m")) is not None:
        rows.append(("Highest head, m", Number(float(head_m.max()), ".2f"), ""))
    if not found.alarms or run.outcome == "collapsed":
        rows.append(("Outcome on the calendar", run.outcome, ""))
    told = "One set that fits, so not the medians" if found.answers else "They are no estimate"
    columns = [Heads("Quantity"), Heads("Value", "g"), Heads("Key for --set")]
    return Table("Confirming run", f"The confirming run's own values. {told}", columns, rows)


def _factored(results: Results, found: InvertResult, run: ConfirmingRun) -> dict[str, float]:
    """Release 0.1.0 stored factors on the scenario's values."""
    slide, water = (results.settings.get(table, {}) for table in ("slide", "water"))
    drainage_days = water.get("drainage_days", 0) * bool(found.drainage_days)
    scaled = {
        "slide.viscosity_pa_s_m": run.viscosity_factor * slide.get("viscosity_pa_s_m", 0),
        "water.drainage_days": run.drainage_factor * drainage_days,
    }
    given = {key: value for key, value in scaled.items() if value}
    return {"slide.persistence_growth_per_m": run.growth_per_m} | given
