"""Forecasts from a monitoring table, which need no scenario."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from rockbridge.command import command
from scenarios.errors import InputError
from scenarios.overrides import Overrides

if TYPE_CHECKING:
    import pandas as pd

    from backanalysis.forecast.results import ForecastResult
    from scenarios.results import Result

__all__ = ["forecast"]


@command
def forecast(
    file: str | Path,
    station: str | None = None,
    horizon: int = 6,
    *,
    model: str = "auto",
    compare: Sequence[str] = (),
    what_if: Sequence[str] = (),
    future_rows: bool = False,
    level: Sequence[str] = (),
    as_of: str | None = None,
    tune: bool = False,
    ablation: bool = False,
    set: Overrides | None = None,
    seed: int = 0,
    out: str | Path | None = None,
) -> "Result":
    """Where will each station be, and is it heading for failure?"""
    from backanalysis.forecast import options
    from backanalysis.forecast.settings import MODELS
    from scenarios.readers.monitoring import read_monitoring

    others = MODELS if "all" in compare else compare
    settings, layout = options.parse_settings(
        {"model": model, "compare": others, "tune": tune, "ablation": ablation, "seed": seed},
        level,
        set or (),
    )
    if what_if and future_rows:
        raise InputError("give --what-if or --future-rows, not both")
    plan = options.parse_what_if(list(what_if)) if what_if else None
    record = whole = read_monitoring(Path(file), layout)
    moment = options.parse_date(as_of, "--as-of", record.clock) if as_of else None
    if whole.until(moment) is not whole:
        record = read_monitoring(Path(file), layout, moment)
        # A station that was set up later keeps its place, so that all replays have one form.
        columns = whole.table.columns.union(record.table.columns, sort=False)
        record = replace(record, table=record.table.reindex(columns=columns))
    folder = Path(out or Path("results") / (Path(file).stem.strip(". ") or "forecast"))

    from backanalysis.forecast import export
    from backanalysis.forecast.site import forecast_site
    from backanalysis.forecast.station import StationForecast, forecast_station
    from viz.forecast import overview_csv, png_files

    stems = export.file_stems(record.stations)

    def drivers(name: str) -> "pd.DataFrame | None":
        return options.future_rows(whole, name, moment) if future_rows else plan

    def save(found: StationForecast) -> "ForecastResult":
        contents = export.csv_files(found) | png_files(found)
        paths = export.write_files(folder, stems[found.station], contents)
        return found.result().but(files=list(map(str, paths)))

    if station is not None or len(stems) == 1:
        name = record.stations[0] if station is None else station
        return save(
            forecast_station(record, name, horizon, settings, what_if=drivers(name), as_of=moment)
        )
    site = forecast_site(record, horizon, settings, what_if=drivers, as_of=moment, save=save)
    saved = {name for name, one in site.stations.items() if one.files}
    outdated = [stem for name, stem in stems.items() if name not in saved]
    return site.but(files=[str(export.write_overview(folder, overview_csv(site), outdated))])
