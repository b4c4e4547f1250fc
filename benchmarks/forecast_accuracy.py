"""Every model against the best naive rule, on the last 22% of each real series.

    python benchmarks/forecast_accuracy.py [MODEL ...] [--data DIR] [--out DIR]

Scores are kept in --out, a file a model, and the tables show all that are there. Beside the
product's models there are `auto+rain`, which is told the future rain, and `chronos-2`, which needs
`pip install chronos-forecasting` and downloads `amazon/chronos-2`.
"""

import argparse
import json
import os
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from backanalysis.forecast.history import History
from backanalysis.forecast.models import run_model
from backanalysis.forecast.naive import RULES
from backanalysis.forecast.prepare import prepare
from backanalysis.forecast.scoring import Forecasts, score
from backanalysis.forecast.settings import ForecastSettings
from scenarios.readers.monitoring import read_monitoring

DATA = Path(os.environ.get("ROCKBRIDGE_DATA", Path(__file__).parents[2] / "shared" / "data"))
LEADS, CHRONOS_CONTEXT = (1, 6), 512


def series(data: Path) -> Iterator[tuple[str, History]]:
    for path in sorted((data / "monitoring").glob("*.csv")) + sorted(
        data.glob("monitoring/failures/*.csv")
    ):
        record = read_monitoring(path)
        for station in record.stations:
            yield f"{path.stem} {station}", prepare(record, station, max(LEADS)).history


@cache
def chronos_pipeline() -> Any:
    from chronos import Chronos2Pipeline

    return Chronos2Pipeline.from_pretrained("amazon/chronos-2", dtype=torch.bfloat16)


def chronos(history: History) -> Forecasts:
    """Medians of the increments, summed. Its band is defined only one step ahead."""
    rows = np.arange(history.split - 1, len(history.time))
    past = np.diff(history.station.past(history.time[rows], np.arange(CHRONOS_CONTEXT + 1)[::-1]))
    contexts = [row[-int(age) :] for row, age in zip(past, history.time[rows], strict=True)]
    quantiles, _ = chronos_pipeline().predict_quantiles(
        contexts, max(LEADS), quantile_levels=[0.5, 0.05, 0.95], batch_size=32
    )
    movement_mm = np.full((3, len(history.time), max(LEADS)), np.nan)
    movement_mm[:, rows] = torch.cat(quantiles).float().cumsum(1).permute(2, 0, 1).numpy()
    return Forecasts(*movement_mm)


def measure(model: str, data: Path) -> list[dict[str, Any]]:
    rows = []
    for name, history in series(data):
        if model == "auto+rain":
            if history.rain is None:
                continue
            history = replace(history, foreseen=frozenset(["rain_mm"]))
        if model == "chronos-2":
            table = score(history, chronos(history))
            table[max(LEADS)]["coverage"] = None
        else:
            run = run_model(model.removesuffix("+rain"), history, ForecastSettings())
            table = score(history, run.forecasts)
        rows += [{"model": model, "series": name, "lead": lead, **table[lead]} for lead in LEADS]
    return rows


def show(scores: pd.DataFrame) -> None:
    def by_model(figure: str) -> pd.DataFrame:
        return scores.pivot(index=["series", "lead"], columns="model", values=figure).astype(float)

    rmse_mm, coverage, origins = map(by_model, ("rmse_mm", "coverage", "origins"))
    best_mm = rmse_mm[list(RULES)].min(axis=1)
    ratio = rmse_mm.div(best_mm, axis=0)
    summary = {
        "geometric mean": np.exp(np.log(ratio).mean()),
        **{f"lead {lead}": np.exp(np.log(ratio.xs(lead, level=1)).mean()) for lead in LEADS},
        "worst": ratio.max(),
        "wins": (ratio < 1).sum(),
        "cases": ratio.count(),
        "mean coverage": coverage.mean(),
        "pooled coverage": (coverage * origins).sum() / origins[coverage.notna()].sum(),
    }
    print(pd.DataFrame(summary).sort_values("geometric mean").round(3).to_string(), end="\n\n")
    cases = ratio.filter(regex="auto|chronos").assign(
        best_rule=rmse_mm[list(RULES)].dropna(how="all").idxmin(axis=1), best_mm=best_mm
    )
    if "auto" in ratio:
        cases = cases.assign(auto_coverage=coverage["auto"], origins=origins["auto"])
    print(cases.round(3).to_string())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["auto"])
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--out", type=Path, default=Path("results/forecast_accuracy"))
    options = parser.parse_args()
    if not (options.data / "monitoring").is_dir():
        raise SystemExit(f"no real data at {options.data}: set ROCKBRIDGE_DATA")
    options.out.mkdir(parents=True, exist_ok=True)
    for model in [*RULES, *options.models]:
        started_s = time.process_time()
        (options.out / f"{model}.json").write_text(json.dumps(measure(model, options.data)))
        print(f"{model}: {time.process_time() - started_s:.0f} CPU s", flush=True)
    show(pd.concat(pd.read_json(path) for path in options.out.glob("*.json")))
