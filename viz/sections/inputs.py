"""The scenario as tables with units. Labels come from the keys, so a new key needs nothing here."""

from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import Any

from scenarios.readers.layout import TableLayout
from scenarios.readers.settings import TerrainFile
from scenarios.schema.scenario import Controls
from scenarios.store import Settings
from viz.check import check_figure
from viz.results import Results
from viz.sections.labels import label_of
from viz.sections.parts import Heading, Heads, Part, Picture, Table, pairs

TITLES = {
    "joints": "Joints, unless a set or a surface gives its own values",
    "bridges": "Rock bridges",
    "zone": "Weathered zones",
    "joint_set": "Joint sets",
    "slide": "The slide",
    "alternative": "Alternative surfaces",
    "what_if": "What-ifs",
}
OF_BACK_ANALYSIS, OF_ANY = ("inversion", "outlook", "creep", "sweep"), ("safety", "runout")
OF_READINGS = "monitoring", "blast", "blasting", "station"
OF_RAIN = (
    *("gain_m_per_mm", "drainage_days", "delay_days"),
    *("soil_mm", "evaporation_mm_day", "evaporation_peak_day"),
)
OF_CREEP = "viscosity_pa_s_m", "fast_strength_gain", "rate_effect", "persistence_growth_per_m"
MOST_ROWS, MOST_POINTS, MOST_COLUMNS = 40, 12, 8  # the saved runs hold them all
# How a file is laid out tells a checker nothing, unless the author had to say.
FORMATS = TableLayout().model_dump(mode="json") | TerrainFile().model_dump(mode="json")
Row = tuple[str, Any]  # a dotted key and its value


def parts(results: Results) -> Iterator[Part]:
    settings = _as_used(results)
    yield Heading("Inputs")
    caption = "The blocks and joints that were built from the inputs."
    yield Picture("model", check_figure, caption, "model")
    unused = () if results.invert else OF_READINGS
    described = [key for key in settings if key not in (*Controls.model_fields, "inputs", *unused)]
    for key in (*described, "what_if"):
        if value := settings.get(key):
            title = TITLES.get(key, label_of(key)[0] + "s" * isinstance(value, list))
            yield (_entries if isinstance(value, list) else _values)(
                key, title, _in_force(key, value, results)
            )
        if key == "joint_survey" and results.check:
            sets = [
                {"name": one.name} | {key: round(deg, 1) for key, deg in one if key != "name"}
                for one in results.check.joint_sets
            ]
            yield _entries("sets", "Joint sets as used, with those found in the survey", sets)
    if results.design and results.design.probability_of_failure:
        yield _entries("vary", "The values that have a spread", settings["sweep"]["vary"])
    used = (*OF_ANY, *OF_BACK_ANALYSIS * bool(results.invert))
    controls = {key: settings[key] for key in used if key in settings}
    yield _values("controls", "Settings of the analyses, given or by default", controls)
    every = [(key, _words(key, value)) for key, value in _flat(settings)]
    yield pairs("Settings", "Every setting, given or by default", every)._replace(on_page=False)


def _as_used(results: Results) -> Settings:
    settings = dict(results.settings)
    if (read := results.invert and results.invert.readings) and read.replaces_scenarios:
        given = f"{read.file} (given with --monitoring)"
        settings["monitoring"] = settings.get("monitoring", {}) | {"file": given}
    if results.invert and "persistence" in (slide := settings.get("slide", {})):
        settings["slide"] = slide | {"persistence": f"{slide['persistence']:g} (a guess, not used)"}
    return settings


def _in_force(key: str, table: Any, results: Results) -> Any:
    """Without the defaults that this analysis never looks at."""
    idle: tuple[str, ...] = ()
    if key == "water":
        idle += OF_RAIN * ("head_m" in table or "piezometer" in table)
        idle += ("piezometer_datum_m", "piezometer_gain") * ("piezometer" not in table)
    elif key == "slide" and not results.invert:
        idle = OF_CREEP
    return {name: value for name, value in table.items() if name not in idle} if idle else table


def _values(key: str, title: str, table: Any) -> Table:
    """A row for each value."""
    rows = [
        (label, _words(name, value), unit)
        for name, value in _telling(table)
        for label, unit in [label_of(name or key)]
    ]
    columns = [Heads("Quantity"), Heads("Value"), Heads("Unit")]
    return Table(f"input-{key}", title, columns, rows, in_workbook=False)


def _entries(key: str, title: str, entries: list[Any]) -> Table:
    """A row for each entry of a repeated table, unless that takes too many columns."""
    shown = [dict(_telling(entry)) for entry in entries[:MOST_ROWS]]
    if len(entries) > MOST_ROWS:
        title += f": the first {MOST_ROWS} of {len(entries):,}"
    names = list(dict.fromkeys(name for entry in shown for name in entry))
    if len(names) > MOST_COLUMNS:
        labels = [entry.pop("name", n) for n, entry in enumerate(shown, 1)]
        rows = [
            (f"{label}: {label_of(name)[0].lower()}", _words(name, value), label_of(name)[1])
            for label, entry in zip(labels, shown, strict=True)
            for name, value in entry.items()
        ]
        return _values(key, title, {})._replace(rows=rows)
    columns = [Heads(", ".join(filter(None, label_of(name)))) for name in names]
    cells = [[_words(n, entry[n]) if n in entry else None for n in names] for entry in shown]
    return Table(f"input-{key}", title, columns, cells, in_workbook=False)


def _telling(table: Any) -> Iterator[Row]:
    for key, value in _flat(table):
        if FORMATS.get(key.rpartition(".")[2]) != value:
            yield key, value


def _flat(value: Any, key: str = "") -> Iterator[Row]:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        value = {str(n): entry for n, entry in enumerate(value, 1)}
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flat(inner, f"{key}.{name}" if key else name)
    elif value not in ([], ""):
        yield key, value


def _words(key: str, value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.10g}"
    if isinstance(value, list):
        items = [_words(key, item) for item in value[:MOST_POINTS]]
        if isinstance(value[0], list):
            more = f" and {len(value) - len(items):,} more" * (len(value) > len(items))
            return " ".join(f"({item})" for item in items) + more
        is_span = key.endswith(("spacing_m", "volume_m3"))
        return " to ".join(dict.fromkeys(items)) if is_span else ", ".join(items)
    is_text = key.rpartition(".")[2] in ("name", "remark")
    if isinstance(value, str) and not is_text and PureWindowsPath(value).root:
        return PureWindowsPath(value).name  # a client has no use for the author's folders
    return str(value)
