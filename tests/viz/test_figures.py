import io

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from scenarios.design.kinematics import Screening, pole_of
from scenarios.results.check import MODES, Attitude, SetAttitude
from viz.check import write_check_picture
from viz.figures.maps import LOOSE
from viz.figures.outlook import answers_figure, outlook_figure
from viz.figures.readings import readings_figure
from viz.figures.section import draw_section
from viz.figures.stereonet import draw_stereonet
from viz.figures.style import drawing, encoded, footnote
from viz.results import Results
from viz.scene.meshes import Scene


@pytest.mark.parametrize(
    ("sets", "flagged"),
    [
        ({"a": (45, 355)}, {"Planar sliding": ["a"]}),
        ({"flat": (25, 10), "steep": (75, 10)}, {}),
        ({"askew": (45, 40)}, {}),
        ({"a": (55, 320), "b": (55, 60)}, {"Wedge sliding": ["a + b"]}),
        ({"a": (55, 140), "b": (55, 240)}, {}),
        ({"a": (70, 190)}, {"Flexural toppling": ["a"]}),
        ({"upright": (90, 10)}, {"Flexural toppling": ["upright"]}),
        ({"leaning": (50, 190)}, {}),
    ],
)
def test_screening_against_a_face_of_65_towards_010(sets, flagged):
    poles = {
        n: pole_of(Attitude(dip_deg=dip, dip_direction_deg=to)) for n, (dip, to) in sets.items()
    }
    findings = Screening(65, 10, friction_deg=30).findings(poles)
    assert {MODES[mode]: names for mode, names in findings.items() if names} == flagged


@pytest.mark.parametrize("name", ["", "J1"])
def test_sets_that_names_do_not_tell_apart_are_all_screened(name):
    axes, face = Figure().subplots(), Attitude(dip_deg=65, dip_direction_deg=10)
    sets = [SetAttitude(name=name, dip_deg=dip, dip_direction_deg=10) for dip in (45, 75)]
    draw_stereonet(axes, sets, face, 30, None)
    assert (
        f"Planar sliding: {name} 45/010".split()
        == axes.texts[-1].get_text().splitlines()[1].split()
    )


def test_the_section_cuts_the_blocks_at_their_true_elevations(site):
    axes = Figure().subplots()
    draw_section(axes, Scene(site.runs()["check"]), {0: ("Blocks", "blue")})
    rings = [path.vertices for path in axes.collections[0].get_paths()]
    boxes = [[*ring.min(axis=0), *ring.max(axis=0)] for ring in rings]
    expected = [[-6, 1025.5, -2, 1029.5], [-2, 1022.5, 2, 1026.5], [2, 1019.5, 6, 1023.5]]
    np.testing.assert_allclose(boxes, expected, atol=1e-6)


def test_residuals_count_from_the_first_reading(site, tmp_path):
    figure = readings_figure(Results(site.save(tmp_path, site.runs())))
    assert figure.axes[1].lines[-1].get_ydata().tolist() == [0, -1, 3]


def test_with_no_engine_run_the_residuals_are_from_the_nearest_fit(site, tmp_path):
    figure = readings_figure(Results(site.save(tmp_path, site.weekly("model_does_not_fit"))))
    assert figure.axes[1].lines[-1].get_ydata().tolist() == [0, 29 - 15, 63 - 30]


def test_a_kept_sweep_is_drawn_only_as_far_as_it_goes(site, tmp_path):
    runs = site.weekly("upper_bound_only")
    runs["sweep"].arrays["1/along_mm"] = np.arange(20.0)[:, None]
    readings, history = readings_figure(Results(site.save(tmp_path, runs))).axes[0].lines
    assert readings.get_xdata()[-1] - history.get_xdata()[-1] == np.timedelta64(60 - 19, "D")


def test_the_outlook_goes_on_from_the_readings_on_their_own_scale(site, tmp_path):
    readings, median, *_ = outlook_figure(Results(site.save(tmp_path, site.weekly()))).axes[0].lines
    assert (readings.get_ydata()[-1], median.get_ydata()[0]) == (68, 69)
    assert median.get_xdata()[0] - readings.get_xdata()[-1] == np.timedelta64(1, "D")


def test_an_earlier_probability_that_was_unknown_is_a_gap_and_no_zero(site, tmp_path):
    figure = answers_figure(Results(site.save(tmp_path, site.weekly(weeks=4))))
    np.testing.assert_allclose(figure.axes[2].lines[0].get_ydata(), [np.nan, np.nan, 0, 2, 3])


def test_check_draws_given_blocks_without_a_terrain(site, tmp_path):
    run = site.runs(label=site.hostile)["check"]
    for name in [name for name in run.arrays if name.startswith(("map/", "outline"))]:
        del run.arrays[name]
    run.summary.update(face=None, joint_sets=[], crs=None)
    pixels = np.asarray(Image.open(site.save(tmp_path, {"check": run}, write_check_picture)), int)
    plan = pixels[: len(pixels) // 2, : pixels.shape[1] // 2]
    assert (plan[..., :3] == list(bytes.fromhex(LOOSE[1:]))).all(axis=2).sum() > 1000


@pytest.mark.parametrize("verdict", ["identified", "upper_bound_only"])
def test_no_figures_text_leaves_its_canvas(site, tmp_path, cut_off, verdict):
    runs = site.weekly(verdict, "WIDE NORTH WEST WALL ABOVE THE MAIN WORKSHOP")
    for run in runs.values():
        run.summary["remark"] = "A REMARK THAT SOMEBODY WROTE WHOLLY IN CAPITALS. " * 6
    if verdict != "identified":  # only its back-analysis is drawn differently
        del runs["runout"], runs["hazard"]
    assert site.report(tmp_path, runs).read_text("utf-8").count("<img") >= 3
    assert cut_off == []


def test_a_canvas_grows_to_hold_a_long_title_and_every_warning(cut_off):
    with drawing():
        (figure := Figure(figsize=(3, 3))).subplots().set_title("A title that is too long " * 3)
        footnote(figure, *["A warning."] * 40, "The last.")
        figure.savefig(io.BytesIO())
        assert len(cut_off) == 1
        encoded(figure)
    assert len(cut_off) == 1 and figure.get_supxlabel().endswith("last.")
