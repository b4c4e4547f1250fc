"""The picture of what was understood from a scenario."""

from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from scenarios.arrays import Array
from scenarios.folder import Folder
from viz.figures.maps import draw_site, key_below
from viz.figures.section import draw_section
from viz.figures.stereonet import draw_stereonet
from viz.figures.style import BLUE, INK, footnote, png_of, titled
from viz.kept import Kept
from viz.results import Results, grid_of
from viz.scene.meshes import Scene


def write_check_picture(folder: Folder) -> Path:
    kept = Kept(folder, Results(folder.path, "check"), runouts=False)
    return folder.write("check.png", kept.content("model.png", partial(png_of, check_figure)))


def check_figure(results: Results) -> Figure | None:
    if not (model := results.check):
        return None
    figure = Figure(figsize=(10.5, 8.4))
    (plan, section), (net, sizes) = figure.subplots(2, 2, height_ratios=(4, 3))
    figure.suptitle(f"{titled(results.name)}: the model as it was understood", fontweight="bold")
    draw_site(plan, results, grid_of(model))
    scene = Scene(model)
    plan.axline(
        tuple(scene.middle_m[:2] + scene.origin_m[:2]),
        tuple((scene.middle_m + scene.origin_m + scene.ahead)[:2]),
        color=INK,
        ls="--",
        lw=0.9,
        label="Section",
    )
    plan.set_title("Plan")
    key_below(plan)
    draw_section(section, scene, {0: ("Blocks", "#a9c4dd")})
    # The weakest set's friction, so that the screening errs towards flagging.
    friction_deg, poles = results.least_friction_deg, model.arrays.get("joint_poles")
    draw_stereonet(net, model.joint_sets, model.face, friction_deg, poles)
    _draw_sizes(sizes, scene.volume_m3, model.spacing_scale if model.joint_sets else None)
    footnote(figure, results.remark, *(f"Warning: {text}." for text in model.warnings))
    return figure


def _draw_sizes(axes: Axes, volume_m3: Array, spacing_scale: float | None) -> None:
    size_m = np.cbrt(volume_m3)
    axes.hist(size_m, np.linspace(0, 1.1 * size_m.max(), 31).tolist(), color=BLUE, rwidth=0.9)
    title = (
        f"Blocks: {len(size_m):,}, with {volume_m3.sum():,.{0 if volume_m3.sum() > 99 else 2}f} m³"
    )
    if spacing_scale:
        title += f", at {spacing_scale:.3g} times the true spacing"
    axes.set(title=title, xlabel="Size (cube root of the volume), m", ylabel="Blocks")
    axes.locator_params("y", integer=True)
