"""Results as files for GIS, CAD, spreadsheets and ParaView, in the site's coordinates."""

from pathlib import Path

from scenarios.folder import Folder
from viz.exports import outlines, paraview, rasters, workbook
from viz.kept import Kept
from viz.results import Results

FILES = [*rasters.FILES, *outlines.FILES, *workbook.FILES, *paraview.FILES]


def write_exports(folder: Folder, results: Results) -> list[Path]:
    """Write what the saved runs allow, and delete the earlier exports of those runs' stages."""
    kept = Kept(folder, results)
    written = [
        *kept.files("maps.json", rasters.write),
        *outlines.write(folder, kept),
        *workbook.write(folder, results),
        *kept.files("paraview.json", paraview.write),
    ]
    for name in FILES:
        if folder.path / name not in written and (results.hazard or "hazard" not in name):
            folder.discard(name)
    return written
