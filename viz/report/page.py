"""The report's page, from its figures, tables and player."""

import base64
import hashlib
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from viz.check import check_figure
from viz.figures import inversion, maps
from viz.figures.section import runout_section_figure
from viz.figures.style import BLUE, drawing, encoded
from viz.report.player import player_data
from viz.results import Results
from viz.scene.meshes import GROUND
from viz.scene.render import Renderer
from viz.scene.view import Look, View
from viz.tables import Column, Row, Table, answers, tables_of

if TYPE_CHECKING:
    from backanalysis.forecast.station import StationForecast

VERDICTS = {
    "identified": "Identified",
    "upper_bound_only": "An upper bound only",
    "model_does_not_fit": "The model does not fit",
}
MOST_FORECAST_ROWS = 12
UNBROKEN = "\N{NO-BREAK SPACE}"


def page_of(results: Results, forecast: "StationForecast | None") -> str:
    found, tables = results.summary("invert"), tables_of(results)
    with drawing():
        figures = {
            "hazard": maps.hazard_figure(results),
            "intensity": maps.intensity_figure(results),
            "readings": inversion.readings_figure(results),
            "safety": inversion.safety_figure(results),
            "methods": inversion.methods_figure(results),
            "stages": inversion.stages_figure(results),
            "model": check_figure(results) if results.run("check") else None,
        }
        if forecast:
            from viz.forecast import forecast_figure

            figures["forecast"] = forecast_figure(forecast)
            tables |= _forecast_tables(forecast.summary())
        view = View(results, Look()) if results.run("runout") else None
        figures["section"] = runout_section_figure(view.scene) if view else None
        images = {name: _uri(encoded(figure), "png") for name, figure in figures.items() if figure}
    renderer = Renderer(view) if view else None
    if renderer:
        before, after = renderer.pictures([0, renderer.view.frame_at(None)], "jpeg")
        images |= {"before": _uri(before, "jpeg"), "after": _uri(after, "jpeg")}
    script = files(__package__).joinpath("player.js").read_text(encoding="utf-8")
    templates = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    return templates.get_template("report.html").render(
        results=results,
        found=found,
        verdict=VERDICTS[found["verdict"]],
        answers=answers(results),
        tables=tables,
        images=images,
        forecast=forecast,
        no_gl=renderer and renderer.fallback,
        player=view and player_data(view),
        keys=GROUND | ({"Assets": BLUE} if view and view.assets_m else {}),
        block_m3=view and float(np.median(view.scene.volume_m3)),
        script=script,
        # The page runs this one script and no other, whatever a label may hold.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        number=format,
        cell=_cell,
    )


def _uri(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _cell(row: Row, column: Column) -> str:
    value, form = row.get(column.key), row.get("form", column.form)
    if value is None:
        return column.empty
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        interval = f"{value['low']:{form}} to {value['high']:{form}}"
        return f"{value['median']:{form}} ({interval.replace(' ', UNBROKEN)})"
    return value if isinstance(value, str) else format(value, form)


def _forecast_tables(summary: dict[str, Any]) -> dict[str, Table]:
    rows, horizon = summary["forecast"], len(summary["forecast"])
    stride = (horizon - 1) // MOST_FORECAST_ROWS + 1
    return {
        "Forecast": Table(
            f"Forecast by {summary['model']}, with a 90% band",
            [Column("date", "Date"), Column("moved", "Cumulative movement, mm", ".1f", True)],
            [{"date": row["date"], "moved": row} for row in rows[::-stride][::-1]],
        ),
        "Back-test": Table(
            f"Back-test, {horizon} x {summary['interval']} ahead",
            [
                Column("model", "Model"),
                Column("origins", "Past forecasts", ".0f"),
                Column("rmse_mm", "RMSE, mm", ".2f"),
                Column("coverage", "Inside the 90% band", ".0%"),
            ],
            [{"model": model} | by[str(horizon)] for model, by in summary["backtest"].items()],
        ),
    }
