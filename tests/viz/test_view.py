import json

import imageio_ffmpeg
import numpy as np
import pytest
from typer.testing import CliRunner

from rockbridge.cli import app
from scenarios.store import Run
from viz.results import Results
from viz.scene.meshes import Scene
from viz.scene.render import NO_GL
from viz.scene.view import Look, View


def test_a_joint_is_parted_only_once_its_walls_have_moved_apart(site):
    scene = Scene(site.runs()["runout"])
    assert not scene.values("joints", 0).any()
    assert scene.values("joints", 8)[[0, 1, 4, 11]].tolist() == [50, 0, 100, 100]


def test_a_block_that_left_the_map_is_not_shown_hanging_at_its_edge(site):
    run = site.runs()["runout"]
    run.arrays["left_map"][11] = True
    run.arrays["poses"][5:, 11] = run.arrays["poses"][5, 11]
    assert [len(Scene(run).triangles_at(frame)) // 12 for frame in (5, 6, 8)] == [12, 11, 11]


def test_a_station_goes_with_its_block_and_a_section_takes_the_near_half(site, tmp_path):
    view = View(Results(site.save(tmp_path, site.runs())), Look())
    # Half a turn puts the station under its block, which has gone 28 m east and 18 m down.
    np.testing.assert_allclose(view.stations_m(4)[1], [[28, 0, -22]], atol=1e-6)
    points_m, triangles, _ = view.blocks(0, section_m=0.0)
    assert points_m[triangles][..., 1].min() == pytest.approx(0)


def test_a_large_terrain_is_thinned_without_losing_its_extent(site):
    corners = np.indices((120, 120)).reshape(2, -1).T[:, None] + [[0, 0], [1, 0], [1, 1], [0, 1]]
    arrays = site.runs()["check"].arrays | {
        "ground_corners_m": np.c_[corners.reshape(-1, 2), np.zeros(4 * 120**2)] + site.origin_m,
        "ground_corner_start": 4 * np.arange(120**2 + 1),
        "ground_kind": np.zeros(120**2),
    }
    points_m, triangles, _ = Scene(Run({}, arrays)).coarse_ground(2000)
    a, b, c = points_m[triangles].transpose(1, 0, 2)
    assert 500 < len(triangles) <= 2000
    assert np.cross(b - a, c - a)[:, 2].sum() / 2 == pytest.approx(120**2, rel=0.1)


def test_a_film_lasts_as_long_as_the_runout_and_needs_no_display(site, tmp_path):
    runs, film = site.runs(label=site.hostile), tmp_path / "runout.mp4"
    for name in ("poses", "time_s", "speed_m_s"):
        runs["runout"].arrays[name] = runs["runout"].arrays[name][[0, 4, 5]]
    words = ["view", str(site.save(tmp_path, runs)), "--mp4", str(film), "--colour", "joints"]
    result = CliRunner().invoke(app, [*words, "--section", "0", "--json"])
    # Where there is no OpenGL it falls back, but never because of an exception of ours.
    assert json.loads(result.stdout)["notes"] in ([], [f"Drawn by matplotlib. {NO_GL}"])
    # Its frames are at 0, 2 and 2.5 s, and the last stays for as long as the first.
    assert imageio_ffmpeg.count_frames_and_secs(str(film))[1] == pytest.approx(4.5, abs=0.2)


@pytest.mark.parametrize(
    ("words", "mend"),
    [
        (["--time", "99"], "0 to 4 s"),
        (["--section", "nan"], "-7 to 7 m"),
        (["--png", "mine.png"], "--force"),
        (["--png", "runout.h5", "--force"], "ends in .png"),
    ],
)
def test_bad_options_get_one_message(site, tmp_path, monkeypatch, words, mend):
    monkeypatch.chdir(site.save(tmp_path, site.runs()))
    (tmp_path / "mine.png").write_text("mine")
    result = CliRunner().invoke(app, ["view", ".", *words])
    assert result.exit_code == 2 and mend in result.stderr
