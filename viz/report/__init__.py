"""The report: one page that works offline and prints well."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from scenarios.folder import Folder
from viz.results import Results

FILE = "report.html"
EARLIER = (
    "report.html and maps/hazard_* are of an earlier analysis, with other settings or readings. "
    "They are kept, and the report is marked as out of date. Its tables are now in earlier/"
)
BANNER = '<p class="box alarm"><strong>'
OUTDATED = (
    f"{BANNER}OUT OF DATE.</strong> This folder has since "
    "been used with other settings or readings, so the files beside this report no longer all "
    "match it. Run <code>rockbridge analyse</code> again.</p>"
)


def write_report(folder: Folder, results: Results) -> Path:
    from viz.report.page import page_of

    return folder.write(FILE, page_of(results, folder))


def mark_outdated(folder: Folder, alarms: Sequence[str]) -> None:
    """A report that the user has edited is left as it is."""
    if folder.owns(FILE):
        page = (folder.path / FILE).read_text("utf-8")
        banners = [
            OUTDATED,
            *(f"{BANNER}ALARM since:</strong> {escape(text)}</p>" for text in alarms),
        ]
        added = "".join(banner for banner in banners if banner not in page)
        folder.write(FILE, page.replace("<body>", f"<body>{added}", 1))
