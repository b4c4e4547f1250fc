"""A forecast's summary, as printed."""

from typing import Any

import pandas as pd

MOST_ROWS = 12


def describe(result: dict[str, Any]) -> str:
    if "stations" not in result:
        return _station(result)
    skipped = [f"{name}: NO FORECAST: {why}" for name, why in result["skipped"].items()]
    warnings = [f"{name}: {one['warning']['message']}" for name, one in result["stations"].items()]
    return "\n\n".join([*map(_station, result["stations"].values()), "\n".join(warnings + skipped)])


def _station(result: dict[str, Any]) -> str:
    horizon = len(result["forecast"])
    rows = pd.DataFrame(result["forecast"]).iloc[:: -((horizon - 1) // MOST_ROWS + 1)].iloc[::-1]
    backtest = {
        f"{lead} ahead": {model: _score(by[str(lead)]) for model, by in result["backtest"].items()}
        for lead in (1, horizon)
    }
    lines = [
        f"{result['station']}: {result['warning']['message']}",
        f"\nForecast by {result['model']}, {horizon} x {result['interval']}; mm, with a 90% band",
        rows.to_string(index=False, float_format="{:.1f}".format),
        "\nBack-test on the last 22% of the readings: RMSE (share inside the band)",
        pd.DataFrame(backtest).to_string(),
    ]
    for study in ("tuning", "ablation"):
        if study in result:
            table = pd.DataFrame(result[study]).to_string(index=False, float_format="{:.3g}".format)
            lines.append(f"\n{study.capitalize()}\n{table}")
    lines += ["", *(f"Note: {note}" for note in result["notes"]), f"Wrote {result['files'][0]}"]
    return "\n".join(lines) + f" and {len(result['files']) - 1} files beside it"


def _score(row: dict[str, Any]) -> str:
    if row["rmse_mm"] is None:
        return "record too short"
    return f"{row['rmse_mm']:.2f} mm ({row['coverage']:.0%})"
