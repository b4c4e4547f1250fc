"""Short names for values, which change whenever their contents do."""

import datetime
import hashlib
import json
from array import array
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np
from pydantic import BaseModel

P = ParamSpec("P")
T = TypeVar("T")


def fingerprint(*parts: Any) -> str:
    """A dataclass's fields with `compare=False` are left out."""
    text = json.dumps(parts, sort_keys=True, default=_plain)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


class Keyed:
    """For a large frozen dataclass with `eq=False`: its contents are hashed only once."""

    @cached_property
    def key(self) -> str:
        return fingerprint(_compared(self))

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Keyed) and self.key == other.key


class Memo:
    """One command's results of reading files, so that its many cases read each once."""

    def __init__(self) -> None:
        self._known: dict[tuple[object, str], Any] = {}

    def __call__(self, read: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
        if (key := (read, fingerprint(arguments, options))) not in self._known:
            self._known[key] = read(*arguments, **options)
        found: T = self._known[key]
        return found

    def shared(self, value: T) -> T:
        """The first value seen that is equal to this one, so that thousands hold one copy."""
        found: T = self._known.setdefault((None, fingerprint(value)), value)
        return found


def input_files(value: Any, key: str = "") -> Iterator[tuple[str, Path]]:
    """Every path in a scenario, or in a part of one, with its key."""
    if isinstance(value, Path):
        yield key, value
    elif isinstance(value, BaseModel):
        for name, inner in value:
            yield from input_files(inner, f"{key}.{name}".lstrip("."))
    elif isinstance(value, tuple) and value and isinstance(value[0], BaseModel):
        for n, inner in enumerate(value, 1):
            yield from input_files(inner, f"{key}[{n}]")


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _compared(value: Any) -> list[Any]:
    return [getattr(value, field.name) for field in fields(value) if field.compare]


def _bytes_of(values: Any) -> Any:
    """Not a copy of them, where they lie in order."""
    return np.ascontiguousarray(values).reshape(-1).view(np.uint8)


def _plain(value: Any) -> Any:
    if isinstance(value, Keyed):
        return value.key
    if is_dataclass(value):
        return _compared(value)
    if isinstance(value, BaseModel):
        return type(value).__name__, value.model_dump()
    if isinstance(value, np.ndarray | array):
        return np.shape(value), hashlib.sha256(_bytes_of(value)).hexdigest()
    if isinstance(value, datetime.date | Path):
        return str(value)
    return value.wkb_hex  # a shape of Shapely's
