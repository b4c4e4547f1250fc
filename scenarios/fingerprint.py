"""Short names for settings, which change whenever the settings or their files' contents do."""

import datetime
import hashlib
import json
from array import array
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from scenarios.errors import InputError

# These change what their namesake means. They follow its whole name, or replace its ending.
_SIDE_ENDINGS = (
    *(".prj", ".dbf", ".shx", ".tfw", ".tifw", ".tiffw", ".wld", ".tab"),
    *(".aux", ".aux.xml", ".ovr", ".msk"),
)


def fingerprint(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=_plain).encode()).hexdigest()[
        :16
    ]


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


def input_digests(scenario: BaseModel) -> dict[str, str]:
    """By name, for each of a scenario's files that exists, its own included."""
    return {path.name: file_digest(path) for _, path in input_files(scenario) if path.is_file()}


def side_files(path: Path) -> list[Path]:
    """In capitals or not, as GDAL finds them."""
    names = {(start + end).lower() for start in (path.stem, path.name) for end in _SIDE_ENDINGS}
    return sorted(s for s in path.parent.iterdir() if s.name.lower() in names and s.is_file())


def file_digest(path: Path) -> str:
    if not path.is_file():
        raise InputError(
            f"{path}: no such file. Paths in a scenario are relative to its own folder"
        )
    status = path.stat()
    stamps = status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
    return _digest(path.resolve(), *stamps)


@lru_cache(maxsize=256)
def _digest(path: Path, *stamps: int) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _plain(value: Any) -> Any:
    if isinstance(value, Path):
        own = [value.suffix.lower(), file_digest(value)]
        return own, {side.name[len(value.stem) :]: file_digest(side) for side in side_files(value)}
    if isinstance(value, np.ndarray | array):
        return hashlib.sha256(value.tobytes()).hexdigest()
    if isinstance(value, datetime.date):
        return value.isoformat()
    raise TypeError(f"cannot fingerprint a {type(value).__name__}")
