"""One station's forecast, from the readings alone."""

from collections.abc import Iterator

from viz.forecast import forecast_figure
from viz.results import Results
from viz.sections.parts import Heading, Heads, Part, Picture, Table, Text

SCORES = {
    "origins": Heads("Past forecasts", ".0f"),
    "rmse_mm": Heads("RMSE, mm", ".2f"),
    "coverage": Heads("Inside the 90% band", ".0%"),
}


def parts(results: Results) -> Iterator[Part]:
    yield Heading("Forecast")
    if not (station := results.forecast):
        yield Text("The record allows none. That says nothing about how near failure is.")
        return
    found = station.result()
    yield Text(found.warning.message, lead=f"Station {found.station}:")
    caption = "From the readings alone, without the block model."
    if results.invert and results.invert.outlook and results.invert.outlook.stations:
        caption += " Its dates and its band may therefore differ from the outlook's."
    yield Picture("forecast", lambda _: forecast_figure(station), caption)
    columns = [Heads("Date"), Heads("Cumulative movement, mm", ".1f", True)]
    title, lead = f"Forecast by {found.model}, with a 90% band", str(len(found.forecast))
    yield Table("Forecast", title, columns, [(row.date, row) for row in found.shown])
    title = f"Back-test, {lead} x {found.interval} ahead"
    rows = [[model, *(by[lead][key] for key in SCORES)] for model, by in found.backtest.items()]
    yield Table("Back-test", title, [Heads("Model"), *SCORES.values()], rows)
