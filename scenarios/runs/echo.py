"""What was understood of the monitoring table, for a person to compare with the file."""

from typing import Any

from scenarios.build.slope import build_slope
from scenarios.build.timeline import read_record
from scenarios.schema.scenario import Scenario


def echo_monitoring(scenario: Scenario) -> dict[str, Any]:
    """`monitoring`, with the reader's `notes` and any `warnings`. Movement is along the slide."""
    record, path = read_record(scenario), scenario.monitoring.file
    if record is None or path is None:
        return {"monitoring": None}
    direction, stations = build_slope(scenario).direction, {}
    for name in record.stations:
        moved_mm = record.movement_mm(name, direction).dropna()
        net_mm = float(moved_mm.iloc[-1] - moved_mm.iloc[0]) if len(moved_mm) else None
        stations[name] = {"readings": len(moved_mm), "net_mm": net_mm}
    placed = [station.name for station in scenario.station]
    warnings = [
        f"{path.name} has no readings of station '{name}'"
        for name in placed
        if name not in stations
    ]
    warnings += [
        f"{path.name} has readings of '{name}', but no [[station]] has that name"
        for name in stations
        if name not in placed and name not in record.positions_m
    ]
    first, last = (str(record.table.index[n].date()) for n in (0, -1))
    table = {"rows": len(record.table), "first": first, "last": last, "drivers": record.drivers}
    return {
        "monitoring": table | {"stations": stations},
        "notes": [f"{path.name}: {note}" for note in record.notes],
        "warnings": warnings,
    }
