"""The tables of a results folder, once for both the report and the workbook."""

from collections.abc import Iterable
from importlib.metadata import version
from pathlib import PureWindowsPath
from typing import Any, NamedTuple

from viz.answers import ANSWERS
from viz.results import Results

UNKNOWNS = {
    "viscosity_pa_s_m": "Viscosity of the sliding surface, Pa s/m",
    "head_factor": "Head, as a multiple of the scenario's",
    "drainage_days": "Drainage time, days",
}
MOST_LISTED = 40  # of a setting's items; the saved runs hold them all
ESTIMATE = "median", "low", "high"
Row = dict[str, Any]


class Column(NamedTuple):
    key: str
    label: str
    form: str = ""  # of its numbers, which are set to the right; none for text
    estimate: bool = False  # its cells are estimates
    empty: str = "\N{EN DASH}"


class Table(NamedTuple):
    title: str
    columns: list[Column]
    rows: list[Row]


def tables_of(results: Results) -> dict[str, Table]:
    """Those that have rows, by the name of their sheet."""
    tables = _back_analysis(results) | _runout(results) | _record(results)
    return {name: table for name, table in tables.items() if table.rows}


def answers(results: Results) -> list[Row]:
    """Only an identified slope has any, whatever else the file may hold."""
    found = results.summary("invert")
    if found.get("verdict") != "identified":
        return []
    published = found.get("published") or {}
    return [
        {
            "key": key,
            "name": label + " (a lower bound)" * ("runout" in key and results.reach_is_lower_bound),
            "form": form,
            "value": found[key],
            "published": published.get(key),
        }
        for key, (_, label, form) in ANSWERS.items()
        if found.get(key)
    ]


def _back_analysis(results: Results) -> dict[str, Table]:
    found, ranked = results.summary("invert"), results.summary("rank")
    if ranked.get("readings_digest") != found.get("readings_digest"):
        ranked = {}
    name, persistence = Column("name", "Name"), Column("persistence", "JPR", ".3f", True)
    rows = answers(results)
    if rows and (wider := found.get("persistence_range")):
        rows.insert(1, {"name": "JPR over plausible bridge strengths and depths", "value": wider})
    return {
        "Answers": Table(
            "Answers, with 90% intervals",
            [name, Column("value", "Ours", ".4g", True), Column("published", "Published", "g")],
            rows,
        ),
        "Stations": Table(
            "The confirming run against each station",
            [name, Column("use", "Used for"), Column("rmse", "RMSE, mm", ".1f", empty="collapsed")],
            [
                {
                    "name": station,
                    "use": "the fit" if station in found["fitted_stations"] else "a check only",
                    "rmse": rmse_mm,
                }
                for station, rmse_mm in found.get("confirming_run", {}).get("rmse_mm", {}).items()
            ],
        ),
        "Unknowns": Table(
            "The other unknowns, with 90% intervals",
            [name, Column("value", "Inferred", ".3g", True)],
            [
                {"name": label, "value": found[key]}
                for key, label in UNKNOWNS.items()
                if found.get(key)
            ],
        ),
        "Stages": Table(
            "Stage by stage, by the likelihood fit, with 90% intervals",
            [
                Column("start", "From"),
                Column("end", "To"),
                persistence,
                Column("cohesion_kpa", "Cohesion, kPa", ".0f", True),
                Column("friction_deg", "Friction, degrees", ".1f", True),
                Column("fos", "Safety factor", ".3f", True),
            ],
            found.get("stages", []),
        ),
        "What-ifs": Table(
            "Each event, tried on slopes drawn from the back-analysis",
            [
                name,
                Column("days", "Days", "d"),
                Column("runs", "Runs", "d"),
                Column("collapses", "Collapses", "d"),
                Column("probability_of_collapse", "Share", ".0%"),
                Column("movement_mm", "Movement otherwise, mm", ".0f", True),
            ],
            found.get("what_if", []),
        ),
        "Surfaces": Table(
            f"Sliding surfaces, by the likelihood fit. {ranked.get('governing')} runs out farthest",
            [
                name,
                Column("reason", "Verdict"),
                Column("weight", "Weight", ".0%"),
                persistence,
                Column("runout_m", "Runout given failure, m from its own toe", ".0f"),
            ],
            [
                row if row["verdict"] == "identified" else row | {"persistence": None}
                for row in ranked.get("surfaces", ())
            ],
        ),
        "Sweep": Table(
            "The sweep",
            [
                Column("persistence", "JPR", ".3f"),
                Column("fos", "Safety factor", ".3f"),
                Column("outcome", "Outcome"),
                Column("surface_slip_mm", "Slip, mm", ",.1f"),
            ],
            # A sweep of other settings has a table of its own, in which they are named.
            [
                case
                for case in results.summary("sweep").get("cases", ())
                if set(case.get("values", ())) <= {"slide.persistence"}
            ],
        ),
    }


def _runout(results: Results) -> dict[str, Table]:
    one, ensemble = results.summary("runout"), results.summary("hazard")
    extent = [
        Column("distance_m", "Distance of the leading 5%, m", ".1f"),
        Column("width_m", "Width of 95% of the volume, m", ".1f"),
        Column("front_elevation_m", "Front elevation, m", ".1f"),
    ]
    farthest = Column("farthest_m", "Farthest block, m", ".1f")
    angle = Column("reach_angle_deg", "Reach angle, crown to farthest block, degrees", ".1f")
    bound = Column("reach_is_lower_bound", "Reach is a lower bound", "s")
    measures = [
        *extent,
        farthest,
        Column("centre_of_mass_travel_m", "Travel of the centre of mass, m", ".1f"),
        angle,
        Column(
            "empirical_reach_angle_deg", "Empirical reach angle (Corominas, 1996), degrees", ".1f"
        ),
        Column("rolling_share", "Share of the travel that is rolling, not sliding", ".0%"),
        Column("duration_s", "Duration, s", ".1f"),
        Column("at_rest", "At rest by then"),
        Column("blocks", "Blocks", ",d"),
        Column("blocks_left_map", "Blocks that left the map", ",d"),
        Column("blocks_lost", "Blocks lost through the ground", ",d"),
        bound,
    ]
    runs = f"the worst of {ensemble['members']} runs" if ensemble else "in one run"
    members = results.summary("invert").get("runout_members", ())
    return {
        "Assets": Table(
            f"At each asset, given failure, {runs}",
            [
                Column("name", "Name"),
                *[Column("probability", "Runs that reach it", ".0%")] * bool(ensemble),
                Column("arrival_s", "Arrival, s", ".1f", empty="not reached"),
                Column("volume_m3", "Volume, m³", ",.1f"),
                Column("energy_kj", "Energy, kJ", ",.0f"),
                Column("speed_m_s", "Speed, m/s", ".1f"),
                Column("height_m", "Height, m", ".1f"),
            ],
            (ensemble or one).get("assets", []),
        ),
        "Runout": Table(
            "The pictured run, given failure",
            [Column("name", "Measure"), Column("value", "Value", "g")],
            [
                {"name": measure.label, "value": one[measure.key], "form": measure.form}
                for measure in measures
                if measure.key in one
            ],
        ),
        "Progress": Table(
            "The pictured run through time",
            [Column("time_s", "Time, s", ".1f"), *extent, angle],
            one.get("progress", []),
        ),
        "Ensemble": Table(
            "Each run of the ensemble",
            [Column("run", "Run", "d"), *extent, farthest, bound],
            [row | {"run": n} for n, row in enumerate(members, 1)],
        ),
    }


def _record(results: Results) -> dict[str, Table]:
    found, seed = results.summary("invert"), results.settings.get("seed", 0)
    runs = results.summary("hazard").get("members", 1)
    about = [
        ("Name", results.name),
        ("Remark", results.remark),
        ("Verdict", found and f"{found['verdict']}: {found['reason']}"),
        *(("Warning", text) for text in results.caveats("warnings")),
        *(("Note", text) for text in results.caveats("notes")),
    ]
    provenance = [
        ("Version", f"rockbridge {version('rockbridge')}"),
        ("Seed", str(seed)),
        ("Seeds of the runouts", f"{seed} to {seed + runs - 1}" if runs > 1 else ""),
        ("CRS", results.crs or "None: the site's own coordinates"),
        *((f"SHA-256 of {n}", h) for n, h in results.summary("check").get("inputs", {}).items()),
    ]
    return {
        "About": _pairs("Read this first", about),
        "Settings": _pairs("Every setting, given or by default", _flat(results.settings)),
        "Provenance": _pairs("Inputs, version and seeds", provenance),
    }


def _pairs(title: str, pairs: Iterable[tuple[str, Any]]) -> Table:
    rows = [{"name": name, "value": value} for name, value in pairs if value]
    return Table(title, [Column("name", "Item"), Column("value", "Value")], rows)


def _flat(settings: Row) -> Iterable[tuple[str, str]]:
    """A row for each table of the scenario, or for each entry of a repeated one."""
    for key, value in settings.items():
        repeated = isinstance(value, list)
        for n, entry in enumerate(_first(value) if repeated else [value], 1):
            yield (
                (f"{key} {n}" if repeated else key),
                _words(entry).removeprefix("{").removesuffix("}"),
            )


def _first(items: list[Any]) -> list[Any]:
    more = len(items) - MOST_LISTED
    return [*items[:MOST_LISTED], f"and {more:,} more"] if more > 0 else items


def _words(value: Any, key: str = "") -> str:
    if isinstance(value, dict):
        given = {name: item for name, item in value.items() if item not in ([], {}, None)}
        return (
            "{" + ", ".join(f"{name} = {_words(item, name)}" for name, item in given.items()) + "}"
        )
    if isinstance(value, list):
        return "[" + ", ".join(map(_words, _first(value))) + "]"
    if isinstance(value, str) and key not in ("", "name") and PureWindowsPath(value).root:
        return PureWindowsPath(value).name  # a client has no use for the author's folders
    return f"{value:.12g}" if isinstance(value, float) else str(value)
