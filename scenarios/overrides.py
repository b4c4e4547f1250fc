"""`--set KEY=VALUE`: change settings from the command line."""

import copy
import tomllib
from typing import Any

from scenarios.errors import InputError


def apply_overrides(data: dict[str, Any], assignments: list[str]) -> dict[str, Any]:
    """Return a copy of `data` with each dotted key set to its TOML value.

    A part of a key that follows a list of tables picks one by its name, or by its place from 1.
    """
    data = copy.deepcopy(data)
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals):
            raise InputError(f"--set {assignment}: write KEY=VALUE, as in slide.persistence=0.9")
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            value = text  # shells strip the quotes from a TOML string
        *parents, last = key.split(".")
        table: Any = data
        for part in parents:
            table = (
                _pick(table, part, key) if isinstance(table, list) else table.setdefault(part, {})
            )
            if not isinstance(table, dict | list):
                raise InputError(f"--set {key}: '{part}' is a single value and has no keys")
        if not isinstance(table, dict):
            raise InputError(f"--set {key}: say which one, as in {parents[-1]}.1.{last}")
        table[last] = value
    return data


def _pick(tables: list[Any], label: str, key: str) -> Any:
    named = [table for table in tables if isinstance(table, dict) and table.get("name") == label]
    if named:
        return named[0]
    if label.isdecimal() and 1 <= int(label) <= len(tables):
        return tables[int(label) - 1]
    raise InputError(
        f"--set {key}: '{label}' is neither a name nor a place from 1 to {len(tables)}"
    )
