"""The report: one page that works offline and prints well."""

from pathlib import Path
from typing import TYPE_CHECKING

from scenarios.folder import Folder

if TYPE_CHECKING:
    from backanalysis.forecast.station import StationForecast

FILES = ["report.html"]


def write_report(folder: Folder, forecast: "StationForecast | None" = None) -> Path:
    """From the saved back-analysis. `forecast` is None where the record is too short for one."""
    from viz.report.page import page_of
    from viz.results import Results

    return folder.write(FILES[0], page_of(Results(folder.path, "invert"), forecast))
