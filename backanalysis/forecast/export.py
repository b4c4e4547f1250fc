"""A forecast's files. Nothing is overwritten unless an earlier forecast left it as it is."""

import hashlib
import re
from pathlib import Path

import pandas as pd
from filelock import FileLock

from backanalysis.forecast.interval import iso
from backanalysis.forecast.station import StationForecast
from scenarios.errors import InputError

LEDGER = ".forecast_files"  # a line for each file written: its SHA-256 and its name


def file_stem(station: str, stations: list[str]) -> str:
    """A name that is safe and distinct on any file system, whatever the station is called."""
    safe = re.sub(r"[^\w-]", "_", station)[:50]
    if safe != station or [name.casefold() for name in stations].count(safe.casefold()) > 1:
        safe += f"-{_digest(station.encode())[:6]}"
    return f"forecast_{safe}"


def csv_files(result: StationForecast) -> dict[str, bytes]:
    """Contents by the ending of the file's name."""
    backtest = [
        {"model": model, "lead": lead, **row}
        for model, by_lead in result.backtest.items()
        for lead, row in by_lead.items()
    ]
    forecast = result.forecast_mm.add_suffix("_mm").assign(status=result.warning.status)
    tables = {"": forecast, ".backtest": pd.DataFrame(backtest)}
    tables |= {f".{name}": table for name, table in result.studies.items()}
    files = {}
    for ending, table in tables.items():
        if isinstance(table.index, pd.DatetimeIndex):
            table = table.rename(lambda date: iso(date, result.interval)).rename_axis("date")
        files[f"{ending}.csv"] = table.round(5).to_csv(index=bool(table.index.name)).encode()
    return files


def write_files(folder: Path, stem: str, contents: dict[str, bytes]) -> list[Path]:
    """Write each content to `stem` plus its ending, and drop this station's outdated files."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is not a folder: choose another with --out")
    folder.mkdir(parents=True, exist_ok=True)
    files = {folder / f"{stem}{ending}": content for ending, content in contents.items()}
    with FileLock(folder / f"{LEDGER}.lock"), (folder / LEDGER).open("a+", encoding="utf-8") as log:
        log.seek(0)
        written = set(log)
        ours = {
            path
            for path in folder.glob(f"{stem}.*")
            if path.is_file() and _entry(path, path.read_bytes()) in written
        }
        if theirs := [p for p in files if (p.exists() or p.is_symlink()) and p not in ours]:
            raise InputError(
                f"{theirs[0]} was edited, or not written by rockbridge: move it, or choose "
                "another folder with --out"
            )
        log.writelines({_entry(path, content) for path, content in files.items()} - written)
        for path in ours:
            path.unlink()
        for path, content in files.items():
            path.write_bytes(content)
    return list(files)


def _entry(path: Path, content: bytes) -> str:
    return f"{_digest(content)} {path.name}\n"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
