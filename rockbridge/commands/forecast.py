"""`rockbridge forecast`."""

from pathlib import Path
from typing import Annotated

import typer

from rockbridge.commands.common import Json, Out, Result, Seed, finish
from scenarios.errors import InputError

Texts = list[str] | None


def forecast(
    file: Annotated[Path, typer.Argument(help="A monitoring table.")],
    station: Annotated[str | None, typer.Option(help="One station.", show_default="all")] = None,
    horizon: Annotated[int, typer.Option(help="How many of its usual intervals ahead.")] = 6,
    model: Annotated[str, typer.Option(help="Such as auto, creep, drift, lstm or arma.")] = "auto",
    compare: Annotated[
        Texts, typer.Option(metavar="MODEL", help="Add a model to the back-test, or all.")
    ] = None,
    what_if: Annotated[
        Texts, typer.Option(metavar="DATE,COLUMN=VALUE", help="Future rain, a level or a blast.")
    ] = None,
    future: Annotated[
        bool,
        typer.Option("--future-rows", help="Take the what-if from rows after the last reading."),
    ] = False,
    level: Annotated[
        Texts, typer.Option(metavar="NAME=MM_PER_DAY", help="A velocity level of the site.")
    ] = None,
    as_of: Annotated[
        str | None, typer.Option(metavar="DATE", help="Replay this moment.", show_default="now")
    ] = None,
    tune: Annotated[
        bool, typer.Option("--tune", help="Tune the window, batch size and epochs of lstm.")
    ] = False,
    ablation: Annotated[
        bool, typer.Option("--ablation", help="Score the attention network input by input.")
    ] = False,
    assignments: Annotated[
        Texts,
        typer.Option("--set", metavar="KEY=VALUE", help="A table layout or forecast.* setting."),
    ] = None,
    seed: Seed = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Where will this station be, and is it heading for failure?"""
    from backanalysis.forecast import options
    from backanalysis.forecast.settings import MODELS
    from backanalysis.forecast.text import describe
    from scenarios.readers.monitoring import read_monitoring

    def work() -> Result:
        others = MODELS if "all" in (compare or []) else compare or []
        settings, layout = options.parse_settings(
            {
                "model": model,
                "compare": others,
                "tune": tune,
                "ablation": ablation,
                "seed": seed or 0,
            },
            [*(assignments or []), *(f"forecast.velocity_levels_mm_day.{x}" for x in level or [])],
        )
        if what_if and future:
            raise InputError("give --what-if or --future-rows, not both")
        plan = options.parse_what_if(what_if) if what_if else None
        moment = options.parse_date(as_of, "--as-of") if as_of else None
        record = read_monitoring(file, layout)

        from backanalysis.forecast.export import csv_files, file_stem, write_files
        from backanalysis.forecast.station import forecast_station
        from viz.forecast import png_files

        def run(name: str) -> Result:
            drivers = options.future_rows(record, name, moment) if future else plan
            result = forecast_station(
                record, name, horizon, settings, what_if=drivers, as_of=moment
            )
            paths = write_files(
                out or Path("results") / (file.stem.strip(". ") or "forecast"),
                file_stem(name, record.stations),
                csv_files(result) | png_files(result),
            )
            return result.summary() | {"files": [str(path) for path in paths]}

        if station is not None or len(record.stations) == 1:
            return run(record.stations[0] if station is None else station)
        done, skipped = {}, {}
        for name in record.stations:
            try:
                done[name] = run(name)
            except InputError as error:  # one dead sensor must not hide the others' warnings
                skipped[name] = str(error)
        if not done:
            raise InputError("; ".join(dict.fromkeys(skipped.values())))
        return {"stations": done, "skipped": skipped, "notes": list(record.notes)}

    finish(work, describe, as_json)
