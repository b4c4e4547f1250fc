"""Runs as HDF5 files: a summary and the settings as JSON text, and named arrays."""

import io
import json
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from scenarios.arrays import Array
from scenarios.errors import InputError
from scenarios.results import Result

FORMAT, FORMAT_VERSION = "rockbridge", 1
R = TypeVar("R", bound=Result)
Settings = dict[str, Any]
"""A scenario as JSON, with the SHA-256 of its files."""


@dataclass(frozen=True)
class Run:
    """What one file holds."""

    summary: dict[str, Any]  # as JSON
    arrays: dict[str, Array] = field(default_factory=dict)  # a "/" in a name makes a group
    settings: Settings = field(default_factory=dict)

    @classmethod
    def of(cls, result: Result, settings: Settings) -> "Run":
        return cls(result.as_json(), result.arrays, settings)

    def result(self, kind: type[R]) -> R:
        try:
            return kind.model_validate(self.summary | {"arrays": self.arrays})
        except ValidationError as error:
            key = error.errors()[0]["loc"][0]
            raise InputError(f"a stored result has no sound `{key}`. Run it again") from None


@cache
def _version() -> str:
    return version("rockbridge")


def encode(run: Run) -> bytes:
    import h5py  # only now, so that a large run need not carry it

    # In memory first: the HDF5 library does not survive a disk that fills under it.
    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as file:
        file.attrs.update(format=FORMAT, format_version=FORMAT_VERSION, product_version=_version())
        file["summary"] = json.dumps(run.summary, allow_nan=False)
        file["settings"] = json.dumps(run.settings, allow_nan=False)
        arrays = file.create_group("arrays")
        for name, array in run.arrays.items():
            packing = "gzip" if name.startswith("map/") else None  # maps are mostly empty
            arrays.create_dataset(name, data=array, fletcher32=array.size > 1, compression=packing)
    return buffer.getvalue()


def read_run(path: Path, arrays: bool = True) -> Run:
    if not path.is_file():
        raise InputError(f"{path}: no such file. Run the command that makes it first")
    import h5py

    try:
        with h5py.File(path, "r") as file:
            if str(file.attrs.get("format")) != FORMAT:
                raise InputError(f"{path}: it is HDF5, but not a result of rockbridge")
            if (found := file.attrs["format_version"]) > FORMAT_VERSION:
                raise InputError(
                    f"{path}: its format is {found}, and this release reads {FORMAT_VERSION}. "
                    "Upgrade rockbridge"
                )
            run = Run(json.loads(file["summary"][()]), {}, json.loads(file["settings"][()]))

            def keep(name: str, item: Any) -> None:
                if isinstance(item, h5py.Dataset):
                    run.arrays[name] = item[()]

            if arrays:
                file["arrays"].visititems(keep)
            return run
    except (OSError, KeyError, ValueError, RuntimeError) as error:
        raise InputError(
            f"{path}: it is cut short, damaged or not HDF5 ({error}). Run it again"
        ) from None
