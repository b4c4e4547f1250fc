"""Runs as HDF5 files: a summary and the settings as JSON text, and named arrays."""

import io
import json
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import h5py
from numpy.typing import NDArray

from scenarios.errors import InputError, RunError

FORMAT, FORMAT_VERSION = "rockbridge", 1


@dataclass(frozen=True)
class Run:
    summary: dict[str, Any]  # what JSON can hold
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)  # a "/" in a name makes a group
    settings: dict[str, Any] = field(default_factory=dict)  # the scenario that it came from

    @property
    def failure(self) -> str | None:
        """Why the simulation broke down, if it did. It then says nothing about the slope."""
        return self.summary.get("failure")

    def require(self, what: str) -> dict[str, Any]:
        """The summary of a run that must not have failed."""
        if self.failure:
            raise RunError(f"{what} broke down: {self.failure}")
        return self.summary


def encode(run: Run) -> bytes:
    # In memory first: the HDF5 library does not survive a disk that fills under it.
    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as file:
        file.attrs.update(
            format=FORMAT, format_version=FORMAT_VERSION, product_version=version("rockbridge")
        )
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
