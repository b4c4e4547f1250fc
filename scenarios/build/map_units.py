"""A map file without a unit is in metres only beside a terrain that is."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from scenarios.build.terrain import survey_file
from scenarios.errors import SettingError
from scenarios.fingerprint import Memo
from scenarios.readers.settings import OutlineFile, TerrainFile
from scenarios.schema.scenario import Scenario


def require_units(scenario: Scenario, memo: Memo) -> None:
    terrain = scenario.terrain
    unsaid = [(key, one) for key, one in _maps(scenario) if one.unit is None and one is not terrain]
    if not (terrain and terrain.file and unsaid):
        return
    from scenarios.readers.outline import states_unit
    from scenarios.readers.terrain import read_frame

    if (plan_m := memo(read_frame, survey_file(terrain)).plan_m) == 1:
        return
    for key, source in unsaid:
        if isinstance(source, OutlineFile):
            is_known = memo(states_unit, source.file, source.layers)
        else:
            is_known = memo(read_frame, survey_file(source)).unit_is_known
        if not is_known:
            raise SettingError(
                key,
                f"its file states no unit, and the terrain's is {plan_m:.7g} m. Say what it is in, "
                'as in { file = "...", unit = "us_ft" } or unit = "m"',
            )


def _maps(value: Any, key: str = "") -> Iterator[tuple[str, OutlineFile | TerrainFile]]:
    if isinstance(value, OutlineFile | TerrainFile) and value.file:
        yield key, value
    elif isinstance(value, Path) and key.endswith("line"):
        yield key, OutlineFile.of(value)
    elif isinstance(value, BaseModel):
        for name, inner in value:
            yield from _maps(inner, f"{key}.{name}".lstrip(".")) if name != "block" else ()
    elif isinstance(value, tuple) and value and isinstance(value[0], BaseModel):
        for n, inner in enumerate(value, 1):
            yield from _maps(inner, f"{key}[{n}]")
