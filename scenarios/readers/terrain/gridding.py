"""Points, contours and meshes to a grid, all by way of flat triangles, which keep a plane exact."""

from pathlib import Path

import numpy as np
from scipy.spatial import Delaunay, QhullError

from scenarios.errors import InputError
from scenarios.readers.crs import Bounds
from scenarios.readers.terrain.grid import Grid, crop
from scenarios.readers.terrain.survey import Survey

MAX_TRIANGULATED = 500_000  # points; Qhull takes most of a load's time
MAX_AUTO_NODES = 4_000_000
MIN_NODES_ACROSS = 200  # so that the breaks of slope in a coarse design survive
GAP_SPACINGS = 20
_TOUCH = 1e-6  # of a cell: a node this near a triangle's edge is on it


def grid_survey(
    path: Path, survey: Survey, bounds: Bounds | None, cell_m: float | None, max_gap_m: float | None
) -> Grid:
    """Grid a survey that is already in metres."""
    points, faces = survey.points, survey.faces
    low, high = points[:, :2].min(axis=0), points[:, :2].max(axis=0)
    if (high - low).min() <= 0:
        raise InputError(f"{path}: its points cover no area in plan. Check columns and y_up")
    if faces is None and survey.segments is None and (lattice := _lattice(points, cell_m)):
        columns, rows = crop(path, lattice.x_m, lattice.y_m, bounds)
        return Grid(lattice.x_m[columns], lattice.y_m[rows], lattice.z_m[rows, columns].copy())

    crop(path, np.array([low[0], high[0]]), np.array([low[1], high[1]]), bounds)  # refuse early
    window = np.clip(np.reshape(bounds, (2, 2)), low, high) if bounds else np.array([low, high])
    size_m = window[1] - window[0]
    spacing_m = _spacing_m(survey)
    if cell_m is None:
        cell_m = spacing_m / 2  # any coarser rounds off the crests
        if faces is not None or len(points) < 1000:
            cell_m = min(cell_m, size_m.max() / MIN_NODES_ACROSS)
        cell_m = max(cell_m, np.sqrt(size_m.prod() / MAX_AUTO_NODES))
    # Nodes run from edge to edge of the survey, so that none of it is lost.
    counts = np.maximum(2, np.round((high - low) / cell_m).astype(int) + 1)
    x_m, y_m = map(np.linspace, low, high, counts)
    columns, rows = crop(path, x_m, y_m, bounds)
    x_m, y_m = x_m[columns], y_m[rows]

    notes = [f"gridded at {cell_m:.3g} m"]
    if faces is None:
        if survey.segments is not None:
            points = _along_lines(points, survey.segments, spacing_m)
            max_gap_m = max_gap_m or np.inf
        reach_m = min(max_gap_m or GAP_SPACINGS * max(spacing_m, cell_m), (high - low).max())
        near = (points[:, :2] >= window[0] - reach_m) & (points[:, :2] <= window[1] + reach_m)
        points = points if near.all() else points[near.all(axis=1)]
        merge_m = spacing_m * np.sqrt(len(points) / MAX_TRIANGULATED)
        if (merge_m := max(merge_m, cell_m / 2)) > spacing_m:
            points, spacing_m = _merge(points, merge_m), merge_m
            notes.append(f"points were averaged over {merge_m:.3g} m")
        faces = _triangulate(path, points, max_gap_m or GAP_SPACINGS * spacing_m)

    step_m = np.array([x_m[1] - x_m[0], y_m[1] - y_m[0], 1])
    top_m, bottom_m = _rasterise((points - [x_m[0], y_m[0], 0]) / step_m, faces, len(x_m), len(y_m))
    if (share := np.mean(top_m - bottom_m > cell_m)) > 0.01:
        notes.append(f"{share:.0%} of the area overhangs or has a base: the top surface is used")
    return Grid(x_m, y_m, top_m, notes=tuple(notes))


def _lattice(points: np.ndarray, cell_m: float | None) -> Grid | None:
    """Points exported from a raster go back on its nodes, and its holes stay holes."""
    nodes, places = [], []
    for values in points[:, 0], points[:, 1]:
        distinct = np.unique(values)
        step_m = np.median(np.diff(distinct))
        count = round(np.ptp(distinct) / step_m) + 1
        if not 10 <= count <= 2 * len(distinct) or (cell_m or 0) > 1.5 * step_m:
            return None
        place = (values - distinct[0]) * ((count - 1) / np.ptp(distinct))
        if np.abs(place - place.round()).max() > 0.01:
            return None
        nodes.append(np.linspace(distinct[0], distinct[-1], count))
        places.append(place.round().astype(np.int64))
    if len(nodes[0]) * len(nodes[1]) > 2 * len(points):
        return None
    z_m = np.full((len(nodes[1]), len(nodes[0])), np.nan)
    z_m[places[1], places[0]] = points[:, 2]
    one_height_a_node = np.array_equal(z_m[places[1], places[0]], points[:, 2])
    # Scattered points with rounded coordinates also leave many nodes empty, but singly.
    gaps = np.isnan(z_m)
    speckled = (gaps[:, 1:] != gaps[:, :-1]).mean() > 0.1
    return Grid(nodes[0], nodes[1], z_m) if one_height_a_node and not speckled else None


def _spacing_m(survey: Survey) -> float:
    """The size of the finest detail that the survey holds."""
    plan = survey.points[:, :2]
    area_m2 = np.ptp(plan, axis=0).prod()
    if survey.faces is not None:
        return float(np.sqrt(area_m2 / len(survey.faces)))
    if survey.segments is not None:
        length_m = np.linalg.norm(np.diff(plan[survey.segments], axis=1), axis=2).sum()
        return float(min(area_m2 / max(length_m, 1e-9), np.sqrt(area_m2) / 20) / 2)
    # Count only the ground that is covered: a survey along a road fills little of its box.
    sample = plan[:: max(1, len(plan) // 200_000)]
    tile_m = 3 * np.sqrt(area_m2 / len(sample))
    covered_m2 = len(np.unique(_tiles(sample, tile_m))) * tile_m**2
    return float(np.sqrt(min(area_m2, covered_m2) / len(plan)))


def _tiles(points: np.ndarray, tile_m: float) -> np.ndarray:
    i, j = (((v - v.min()) / tile_m).astype(np.int64) for v in (points[:, 0], points[:, 1]))
    return i * (j.max() + 1) + j


def _merge(points: np.ndarray, tile_m: float) -> np.ndarray:
    """The centroid of each tile's points, which lies on any plane that they do."""
    _, tile, counts = np.unique(_tiles(points, tile_m), return_inverse=True, return_counts=True)
    sums = [np.bincount(tile, values - values[0]) for values in points.T]
    return points[0] + np.column_stack(sums) / counts[:, None]


def _spread(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For counts (2, 3): owners (0, 0, 1, 1, 1) and ranks (0, 1, 0, 1, 2)."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]


def _along_lines(points: np.ndarray, segments: np.ndarray, step_m: float) -> np.ndarray:
    """Add points along long segments, or triangles would cut across contours."""
    start = points[segments[:, 0]]
    run = points[segments[:, 1]] - start
    pieces = np.ceil(np.hypot(run[:, 0], run[:, 1]) / step_m).astype(int).clip(1)
    owner, rank = _spread(pieces - 1)
    return np.vstack([points, start[owner] + run[owner] * ((rank + 1) / pieces[owner])[:, None]])


def _triangulate(path: Path, points: np.ndarray, max_gap_m: float) -> np.ndarray:
    try:
        # Qhull drops points at UTM magnitudes, so it works about a local origin.
        faces = Delaunay(points[:, :2] - points[:1, :2]).simplices
    except (QhullError, ValueError):
        raise InputError(
            f"{path}: its {len(points):,} points near the model do not span an area. Use a survey "
            "that covers it"
        ) from None
    corners = points[:, :2][faces]
    return faces[np.linalg.norm(corners - corners[:, [1, 2, 0]], axis=2).max(axis=1) <= max_gap_m]


def _rasterise(points: np.ndarray, faces: np.ndarray, nx: int, ny: int) -> np.ndarray:
    """Highest and lowest surface over each node, by scan lines. x and y are in cells."""
    heights = np.full((2, ny, nx), np.nan)
    for batch in np.array_split(faces, len(faces) // 100_000 + 1):
        corners = points[batch]
        corners = np.take_along_axis(corners, corners[:, :, 1].argsort()[:, :, None], axis=1)
        owner, row = _whole_numbers(corners[:, 0, 1], corners[:, 2, 1], ny)
        low, middle, high = corners[owner].transpose(1, 0, 2)
        # A level edge counts as the far end of the edge that slopes.
        below = ((row < middle[:, 1]) | (high[:, 1] - middle[:, 1] < _TOUCH))[:, None]
        a = _cross(low, high, row, axis=1)
        b = np.where(below, _cross(low, middle, row, axis=1), _cross(middle, high, row, axis=1))
        line, column = _whole_numbers(np.fmin(a[:, 0], b[:, 0]), np.fmax(a[:, 0], b[:, 0]), nx)
        z = _cross(a[line], b[line], column, axis=0)[:, 2]
        np.fmax.at(heights[0], (row[line], column), z)
        np.fmin.at(heights[1], (row[line], column), z)
    return heights


def _whole_numbers(low: np.ndarray, high: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Every node index within each range, and which range it belongs to."""
    first = np.ceil(low - _TOUCH).clip(0, count).astype(int)
    last = np.floor(high + _TOUCH).clip(-1, count - 1).astype(int)
    owner, rank = _spread((last - first + 1).clip(0))
    return owner, first[owner] + rank


def _cross(a: np.ndarray, b: np.ndarray, level: np.ndarray, axis: int) -> np.ndarray:
    """The point of each segment from a to b whose coordinate on `axis` is `level`."""
    run = b[:, axis] - a[:, axis]
    share = np.divide(level - a[:, axis], run, out=np.zeros(len(run)), where=run != 0)
    return a + share.clip(0, 1)[:, None] * (b - a)
