"""Results as files for GIS, CAD, spreadsheets and ParaView, in the site's coordinates."""

from pathlib import Path

from scenarios.folder import Folder
from viz.exports import outlines, paraview, rasters, workbook
from viz.results import Results

FILES = [*rasters.FILES, *outlines.FILES, *workbook.FILES, *paraview.FILES]


def write_exports(folder: Folder) -> list[Path]:
    """Write what the folder's saved runs allow, and delete earlier exports that they do not."""
    results = Results(folder.path)
    kinds = rasters, outlines, workbook, paraview
    written = [path for kind in kinds for path in kind.write(folder, results)]
    for name in FILES:
        if folder.path / name not in written:
            folder.discard(name)
    return written
