"""An update draws only what its readings change, and never shows what is out of date."""

import pytest

from viz import exports
from viz.check import write_check_picture
from viz.kept import KEPT, Kept
from viz.report import page, write_report
from viz.results import Results
from viz.scene.render import Renderer


def a_week_later(runs):
    for run in runs.values():
        run.summary["notes"] = ["another note"]
        run.settings["inputs"] = {"readings.csv": "cd34"}
    runs["check"].summary.update(calendar={"start": "2024-01-01", "end": "2024-03-08"})
    runs["check"].summary.update(inputs={"readings.csv": "cd34"}, highest_head_m=13)
    runs["hazard"].summary["alarms"] = ["P1 leaps"]
    runs["invert"].summary["changes"] = ["It has moved again."]
    return runs


def draw_all(folder):
    results = Results(folder.path, "hazard")
    write_check_picture(folder)
    return [*exports.write_exports(folder, results), write_report(folder, results)]


def test_an_update_gives_the_page_of_a_fresh_folder_without_drawing_the_runouts_again(
    site, tmp_path, monkeypatch
):
    drawn = []

    def stills(renderer, frames, kind):
        drawn.append("stills")
        return [b"before", b"after"]

    def noted(figure):
        drawn.append(figure)
        return str([axes.get_title() for axes in figure.axes]).encode()

    monkeypatch.setattr(Renderer, "pictures", stills)
    monkeypatch.setattr("viz.figures.style.encoded", noted)
    files = site.save(tmp_path, site.weekly(), draw_all)
    first, large = len(drawn), [path for path in files if path.suffix in (".tif", ".vtp")]
    written = [path.stat().st_mtime_ns for path in large]
    (tmp_path / "outlines.dxf").unlink()  # as an update sets it aside
    assert site.save(tmp_path, a_week_later(site.weekly()), draw_all) == files
    assert len(drawn) - first == first - 5  # the model, two maps, the section and the stills
    assert large and written == [path.stat().st_mtime_ns for path in large]
    assert (tmp_path / "outlines.dxf").is_file()
    assert files[-1].read_text("utf-8") == page.page_of(Results(tmp_path, "hazard"))


def kept_content(site, path, runs, made):
    def ask(folder):
        return Kept(folder, Results(folder.path)).content("a.png", lambda _: made)

    return site.save(path, runs, ask)


@pytest.mark.parametrize(
    "change",
    [
        lambda runs: runs["runout"].arrays["poses"].__imul__(1.001),
        lambda runs: runs["hazard"].arrays["map/probability"].__imul__(0.5),
        lambda runs: runs["hazard"].summary.update(members=5),
        lambda runs: runs["runout"].summary.update(reach_is_lower_bound=True),
        lambda runs: runs["runout"].summary.update(remark="Surveyed again."),
        lambda runs: runs["check"].summary.update(stations={}),
        lambda runs: runs["runout"].settings["asset"][0].update(name="Railway"),
        lambda runs: runs.pop("hazard") and runs["runout"].settings.update(seed=8),
    ],
)
def test_whatever_a_picture_shows_has_it_drawn_again(site, tmp_path, change):
    kept_content(site, tmp_path, site.runs(), b"old")
    assert kept_content(site, tmp_path, site.runs(), b"new") == b"old"
    change(runs := site.runs())
    assert kept_content(site, tmp_path, runs, b"new") == b"new"
    assert len(list((tmp_path / KEPT).iterdir())) == 1


def test_a_kept_file_that_was_changed_is_neither_used_nor_replaced(site, tmp_path):
    kept_content(site, tmp_path, site.runs(), b"old")
    (path,) = (tmp_path / KEPT).iterdir()
    path.write_bytes(b"edited")
    assert kept_content(site, tmp_path, site.runs(), b"new") == b"new"
    assert path.read_bytes() == b"edited"


def test_a_map_that_is_gone_or_of_an_earlier_run_is_written_again(site, tmp_path):
    def export(folder):
        return exports.write_exports(folder, Results(folder.path))

    runs, speed = site.runs(), tmp_path / "maps/hazard_speed_m_s.tif"
    site.save(tmp_path, runs, export)
    slower = speed.read_bytes()
    runs["hazard"].arrays["map/speed_m_s"] = 2 * runs["hazard"].arrays["map/speed_m_s"]
    site.save(tmp_path, runs, export)
    assert (faster := speed.read_bytes()) != slower
    for harm in (speed.unlink, lambda: speed.write_bytes(slower)):
        harm()
        site.save(tmp_path, runs, export)
        assert speed.read_bytes() == faster
