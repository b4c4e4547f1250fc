"""Plans of the site: shaded relief, with what the runouts reached."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import BoundaryNorm, LightSource, ListedColormap
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from scenarios.arrays import Array
from scenarios.results import Result
from viz.figures.style import BLUE, INK, LABEL_BOX, footnote, short
from viz.results import MapLayers, Results, grid_of
from viz.scene.meshes import GROUND, Scene

INTENSITIES = {
    "energy_kj": "Greatest energy of a block, kJ",
    "speed_m_s": "Greatest speed, m/s",
    "height_m": "Greatest height above ground, m",
    "deposit_m": "Mean deposit thickness, m",
}
MOST_LABELS, HEADLINE = 15, "#5b1a8b"
LONE_SHADE, LOOSE = 0.6, "#7fa6c9"  # of a single run's reach, and of given blocks
MAP_PX = 400  # across the smallest map
HALO = [withStroke(linewidth=3.2, foreground="white")]


def hazard_figure(results: Results) -> Figure | None:
    """The share of the ensemble that reached each cell, or the path of a lone run."""
    if not (found := _mapped(results)):
        return None
    grid, runs = found
    figure = Figure(figsize=(5.8, 5.9))
    axes = figure.subplots()
    draw_site(axes, results, grid)
    if runs > 1:
        # Never finer than the count of runs can tell.
        whole = runs <= 10
        bounds = np.arange(0.5, runs + 1) if whole else np.array([0, 5, 10, 25, 50, 75, 100.0])
        label = f"Runs that reach it, of {runs}" if whole else f"Share of {runs} runs, %"
        values = grid.layers["probability"] * (runs if whole else 100)
        bar = figure.colorbar(overlay(axes, grid, values, bounds), label=label, shrink=0.75)
        bar.set_ticks(list(bounds[1:] - 0.5 if whole else bounds))
        bar.minorticks_off()
    else:
        overlay(axes, grid, _reach(grid), np.array([0, 2]))
        axes.fill(
            [], [], color=colormaps["YlOrRd"](LONE_SHADE), alpha=0.8, label="Reached in one run"
        )
    if "headline" in grid.layers and grid.layers["headline"].any():
        edge: dict[str, Any] = {"colors": HEADLINE, "linewidths": 1.8, "zorder": 3}
        axes.contour(grid.x_m, grid.y_m, grid.layers["headline"].astype(float), [0.5], **edge)
        least = "at least " * results.reach_is_lower_bound
        axes.plot([], [], color=HEADLINE, lw=1.8, label=f"Reach: {least}{results.reach_m:,.0f} m")
    figure.suptitle("Where the rock goes, given failure", fontweight="bold")
    key_below(axes)
    footnote(figure, *_caveats(results, runs))
    return figure


def intensity_figure(results: Results) -> Figure | None:
    if not (found := _mapped(results)):
        return None
    grid, runs = found
    figure = Figure(figsize=(10, 8))
    for axes, (name, label) in zip(figure.subplots(2, 2).flat, INTENSITIES.items(), strict=True):
        draw_site(axes, results, grid, labels=False)
        values = grid.layers[name]
        bounds = classes(name, max(float(np.nan_to_num(values).max()), 1e-3))
        image = overlay(axes, grid, values, bounds)
        figure.colorbar(image, shrink=0.8, ticks=bounds, format="{x:,.10g}")
        axes.set_title(f"{label}, given failure")
    footnote(figure, *_caveats(results, runs))
    return figure


def classes(layer: str, top: float) -> Array:
    """Except for speed they widen upwards, since a barrier is chosen at the fringe."""
    if layer == "speed_m_s":
        return np.asarray(MaxNLocator(7).tick_values(0, top))
    steps = [1, 3] if layer == "energy_kj" else [1, 2, 5]
    bounds = np.outer(10.0 ** np.arange(-8, 14), steps).ravel()
    return np.append(0, bounds[: np.searchsorted(bounds, top) + 1][-7:])


def _mapped(results: Results) -> tuple[MapLayers, int] | None:
    if results.hazard and (grid := grid_of(results.hazard)):
        return grid, results.hazard.members
    return (grid, 1) if (grid := grid_of(results.runout)) else None


def _reach(grid: MapLayers) -> Array:
    return np.asarray(grid.layers.get("probability", grid.layers.get("reached")), float)


def _caveats(results: Results, runs: int) -> list[str]:
    beyond = f"more runs reach new ground, and about one in {runs + 1} would outrun all these"
    return [
        f"Unshaded ground is not proved safe: {beyond if runs > 1 else 'this is a single run'}.",
        "Rock left the map or was still moving, so the reach is a lower bound."
        * results.reach_is_lower_bound,
        results.remark,
    ]


def extent_of(grid: MapLayers) -> tuple[float, float, float, float]:
    east_m, north_m = np.array(grid.cell_m) / 2
    return (
        grid.x_m[0] - east_m,
        grid.x_m[-1] + east_m,
        grid.y_m[0] - north_m,
        grid.y_m[-1] + north_m,
    )


def overlay(axes: Axes, grid: MapLayers, values: Array, bounds: Array, least_px: int = 1) -> Any:
    from scipy.ndimage import maximum_filter

    shades = np.linspace(0.25, 1, len(bounds) - 1) if len(bounds) > 2 else [LONE_SHADE]
    # Where a cell is finer than a pixel, a thin track must not drop out of the picture.
    cells_per_pixel = np.ptp(axes.get_xlim()) / min(grid.cell_m) / MAP_PX
    values = maximum_filter(np.nan_to_num(values), int(np.ceil(least_px * cells_per_pixel)))
    shown = np.where(values > 0, values, np.nan)
    return draw_classes(axes, grid, shown, bounds, shades, alpha=0.8, zorder=1)


def draw_classes(
    axes: Axes, grid: MapLayers, values: Array, bounds: Any, shades: ArrayLike, **style: Any
) -> Any:
    """Each class between two `bounds` in its shade, from yellow at 0 to red at 1. NaN is clear."""
    colours = ListedColormap(colormaps["YlOrRd"](np.asarray(shades)))
    norm, extent = BoundaryNorm(bounds, colours.N), extent_of(grid)
    return axes.imshow(
        values, colours, norm, extent=extent, origin="lower", interpolation="nearest", **style
    )


def draw_site(axes: Axes, results: Results, grid: MapLayers | None, labels: bool = True) -> None:
    """Relief, outline, stations and assets, framed on what matters."""
    model = results.check or results.model
    shown = []
    mapped = grid is not None and "ground_m" in grid.layers
    if not mapped and "poses" in model.arrays:
        shown.append(_given_blocks(axes, model))
    if grid and {"probability", "reached"} & set(grid.layers):
        rows, columns = np.nonzero(_reach(grid) > 0)
        shown.append(np.c_[grid.x_m[columns], grid.y_m[rows]])
    if (outline_m := model.arrays.get("outline_m")) is not None:
        axes.fill(*outline_m.T, fill=False, ec=INK, lw=1.4, label="Outline", zorder=3)
        shown.append(outline_m)
    names, lines_m = draw_assets(axes, results.asset_lines)
    shown += lines_m
    if stations := {name: one.position[:2] for name, one in results.stations.items()}:
        shown.append(np.array(list(stations.values())))
        axes.plot(*shown[-1].T, "^", mfc="white", mec=INK, ms=5, label="Stations", zorder=5)
        names |= stations if len(stations) <= MOST_LABELS else {}
    frame_site(axes, grid if mapped else None, shown)
    if labels:
        label_points(axes, names)


def draw_assets(
    axes: Axes, lines_m: Mapping[str, Array]
) -> tuple[dict[str, ArrayLike], list[Array]]:
    """Returns where each name belongs, and the lines."""
    names: dict[str, ArrayLike] = {}
    for n, (name, line_m) in enumerate(lines_m.items()):
        label = None if n else "Assets"
        axes.plot(*line_m.T, color=BLUE, lw=1.8, path_effects=HALO, label=label, zorder=4)
        names[name] = line_m[len(line_m) // 2 - 1 : len(line_m) // 2 + 1].mean(axis=0)
    return names, list(lines_m.values())


def frame_site(axes: Axes, grid: MapLayers | None, shown: list[Array]) -> None:
    """The relief round these points, with its axes and its north."""
    if shown and len(points_m := np.concatenate(shown)):
        low_m, high_m = points_m.min(axis=0), points_m.max(axis=0)
        half_m = np.maximum((high_m - low_m) / 2, 0.4 * (high_m - low_m).max())
        half_m += 0.16 * (high_m - low_m).max() + 0.1
        west_south, east_north = (low_m + high_m) / 2 - half_m, (low_m + high_m) / 2 + half_m
        axes.set(xlim=(west_south[0], east_north[0]), ylim=(west_south[1], east_north[1]))
    if grid:
        draw_relief(axes, _cropped(grid, axes) if shown else grid)
    map_axes(axes)


def map_axes(axes: Axes) -> None:
    axes.set(xlabel="East, m", ylabel="North, m", aspect="equal")
    axes.locator_params(nbins=5)
    axes.tick_params("y", labelrotation=90)
    for tick in axes.get_yticklabels():
        tick.set_verticalalignment("center")
    arrow = {"arrowstyle": "-|>", "color": INK}
    axes.annotate(
        "N", (0.94, 0.97), (0.94, 0.85), "axes fraction", ha="center", arrowprops=arrow, zorder=7
    )


def key_below(axes: Axes) -> None:
    """Outside the map, where it can hide nothing that was reached."""
    keys = {"handlelength": 1.4, "columnspacing": 1.0, "handletextpad": 0.4}
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.11), ncols=5, **keys)


def label_points(axes: Axes, points: Mapping[str, ArrayLike]) -> None:
    """Each name takes the first place round its point that is inside the axes and still free."""
    span = np.array([np.ptp(axes.get_xlim()), np.ptp(axes.get_ylim())])
    corner = np.array([axes.get_xlim()[0], axes.get_ylim()[0]])
    size_pt = np.multiply(axes.get_position().size, axes.figure.bbox.size) * 72 / axes.figure.dpi
    # In shares of the axes. The points themselves are taken.
    taken = [((np.asarray(point) - corner) / span, 3 / size_pt) for point in points.values()]
    for (at, _), name in zip(list(taken), points, strict=True):
        half = np.array([2.5 * len(short(name)) + 2, 6]) / size_pt
        places = [
            at + np.array([side, 2.1 * row]) * half + [side * 5 / size_pt[0], 0]
            for row in (0.7, -0.7, 1.7, -1.7, 2.7, -2.7)
            for side in (1, -1)
        ]
        clashes = [
            sum((abs(place - other) < half + size).all() for other, size in taken)
            + 9 * (abs(place - 0.5) + half > 0.5).any()
            for place in places
        ]
        taken.append((place := places[int(np.argmin(clashes))], half))
        axes.annotate(
            short(name),
            tuple(at),
            tuple(place),
            "axes fraction",
            ha="center",
            va="center",
            fontsize=8,
            bbox=LABEL_BOX,
            arrowprops={"arrowstyle": "-", "lw": 0.5, "shrinkA": 0},
            zorder=6,
        ).set_in_layout(False)


def _cropped(grid: MapLayers, axes: Axes) -> MapLayers:
    """The ground in view, so that the contours and their labels suit it."""
    columns, rows = (
        slice(max(np.searchsorted(axis_m, low_m) - 2, 0), np.searchsorted(axis_m, high_m) + 2)
        for axis_m, (low_m, high_m) in ((grid.x_m, axes.get_xlim()), (grid.y_m, axes.get_ylim()))
    )
    return MapLayers(
        grid.x_m[columns], grid.y_m[rows], {"ground_m": grid.layers["ground_m"][rows, columns]}
    )


def draw_relief(axes: Axes, grid: MapLayers) -> None:
    ground_m, (east_m, north_m) = grid.layers["ground_m"], grid.cell_m
    spans_m = np.array(ground_m.shape[::-1]) * grid.cell_m
    axes.patch.set(hatch="////", edgecolor="#dddddd")
    if np.isnan(ground_m).any() or (spans_m < axes.viewLim.size).any():
        axes.fill([], [], fc="white", ec="#bbbbbb", hatch="////", label="No terrain")
    rise_north, rise_east = np.gradient(ground_m, north_m, east_m)
    normals = np.dstack([-rise_east, -rise_north, np.ones_like(ground_m)])
    light = normals @ LightSource(315, 55).direction / np.linalg.norm(normals, axis=2)
    axes.imshow(light, "gray", vmin=-1.6, vmax=1.15, extent=extent_of(grid), origin="lower")
    if len(np.unique(ground_m[np.isfinite(ground_m)])) > 1:
        stride = max(ground_m.shape) // 400 + 1
        lines = axes.contour(
            grid.x_m[::stride],
            grid.y_m[::stride],
            ground_m[::stride, ::stride],
            8,
            colors="#444444",
            linewidths=0.35,
            zorder=2,
        )
        # Each label goes as far out as it fits, away from the slide in the middle.
        places_m = []
        for line_m in (np.asarray(path.vertices) for path in lines.get_paths()):
            out = abs(axes.transLimits.transform(line_m) - 0.5).max(axis=1, initial=0)
            if (out < 0.43).any():
                places_m.append(line_m[np.where(out < 0.43, out, -1).argmax()])
        if places_m:
            axes.clabel(lines, fontsize=6.5, fmt="%g m", manual=places_m)


def _given_blocks(axes: Axes, model: Result) -> Array:
    """Without a terrain the plan shows the fixed blocks, and the loose ones on them."""
    scene = Scene(model)
    corners = scene.ground_m[scene.ground_triangles], scene.vertices_m(0)[scene.triangles]
    plans = [(corners_m + scene.origin_m)[..., :2] for corners_m in corners]
    for plan_m, colour, label in zip(
        plans, (GROUND["Terrain"], LOOSE), ("Fixed", "Blocks at the start"), strict=True
    ):
        axes.add_collection(PolyCollection(list(plan_m), color=colour, label=label, zorder=0))
    return np.concatenate(plans).reshape(-1, 2)
