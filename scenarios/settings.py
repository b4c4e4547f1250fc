"""Whether two stored results are of one scenario."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from scenarios.load import tables_in
from scenarios.schema.scenario import Scenario
from scenarios.store import Settings

# Neither a title block nor the way in which a file's bytes become text changes a result.
IDLE = "project", "encoding"
FORMER: Settings = {
    "runout": {"max_duration_s": 60.0, "damping_ratio": 0.3, "members": 6},
    "inversion": {"drainage_factor": 2.0, "growth_per_m": 0.02},
}


def same_settings(one: Settings, other: Settings) -> bool:
    """An older release stored none of the keys that came after it, so defaults do not count."""
    return one == other or _given(_current(one), [Scenario]) == _given(_current(other), [Scenario])


def _current(settings: Settings) -> Settings:
    """Less what was stored only because it was the default of release 0.1.0."""
    if "mobility" in settings.get("runout", {}):
        return settings
    return settings | {
        table: {k: v for k, v in settings.get(table, {}).items() if former.get(k) != v}
        for table, former in FORMER.items()
    }


def _given(value: Any, kinds: Sequence[type[BaseModel]]) -> Any:
    if isinstance(value, list) and kinds:
        return [_given(entry, kinds) for entry in value]
    if not isinstance(value, dict):
        return value
    fields = {f.alias or name: f for kind in kinds for name, f in kind.model_fields.items()}
    kept = {}
    for key, inner in value.items():
        if field := fields.get(key):
            if key in IDLE:
                continue
            inner = _given(inner, list(tables_in(field.annotation)))
            if not field.is_required():
                default = field.get_default(call_default_factory=True)
                if inner == ({} if isinstance(default, BaseModel) else to_jsonable_python(default)):
                    continue
        kept[key] = inner
    return kept
