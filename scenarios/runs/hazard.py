"""An ensemble of runouts as one map. Everything on it is given that the slope fails."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from scenarios.runs.tracks import LAYERS
from scenarios.store import Run


def hazard_of(runouts: Sequence[Run]) -> Run:
    """The share of runs that reach each place, the worst of any there, and the mean deposit."""
    first, assets = runouts[0], []
    for rows in zip(*(run.summary["assets"] for run in runouts), strict=True):
        arrivals_s = [row["arrival_s"] for row in rows if row["arrival_s"] is not None]
        worst = {
            key: max(row[key] for row in rows)
            for key in rows[0]
            if key not in ("name", "arrival_s")
        }
        chance = len(arrivals_s) / len(rows)
        assets.append(
            {
                "name": rows[0]["name"],
                "probability": chance,
                "arrival_s": min(arrivals_s, default=None),
            }
            | worst
        )
    arrays: dict[str, Any] = {}
    if "map/reached" in first.arrays:
        arrays = {f"map/{name}": first.arrays[f"map/{name}"] for name in ("x_m", "y_m", "ground_m")}
        arrays["map/probability"] = np.mean(
            [run.arrays["map/reached"] for run in runouts], axis=0, dtype=np.float32
        )
        arrays["map/deposit_m"] = np.mean([run.arrays["map/deposit_m"] for run in runouts], axis=0)
        arrays |= {
            f"map/{name}": np.max([run.arrays[f"map/{name}"] for run in runouts], axis=0)
            for name in LAYERS
        }
    return Run(
        {"members": len(runouts), "crs": first.summary["crs"], "assets": assets},
        arrays,
        first.settings,
    )
