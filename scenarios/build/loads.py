"""Loads and changes that people put on a slope: water, surcharges, anchors and excavations."""

from collections.abc import Callable, Iterable
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
import shapely

from dem.loads.loading import Force, Loading, WaterState
from dem.loads.water import tops_of_blocks_m
from dem.model import GRAVITY_M_S2
from dem.solver import Solver
from scenarios.arrays import Array
from scenarios.build.holes import blocks_behind, drill, in_the_source
from scenarios.build.outline import read_polygon
from scenarios.build.slope import Slope
from scenarios.build.timeline import Timeline, WorstWater
from scenarios.build.water_table import water_table
from scenarios.errors import SettingError
from scenarios.orientation import line
from scenarios.schema.loads import Anchor, Excavation, Surcharge
from scenarios.schema.scenario import Scenario
from scenarios.section import Section

SURCHARGE_POINTS_ACROSS = 120
HEAD_PLAY_M = 1.0
LEAST_BOND_M = 3.0
MOST_WEIGHTS = 3.0  # of its own, that a block takes of an anchor before the next takes the rest


class Change(NamedTuple):
    """A force or an excavation, from its day of the calendar on."""

    key: str
    day: int
    what: Section


def resolve_changes(scenario: Scenario, timeline: Timeline) -> tuple[Change, ...]:
    return tuple(
        Change(f"{table}[{n}]", timeline.day_of(what.date), what)
        for table in ("excavation", *FORCES)
        for n, what in enumerate(getattr(scenario, table), 1)
    )


def build_loading(slope: Slope, changes: Iterable[Change]) -> Loading:
    forces = tuple(
        Force(FORCES[table](key, what, slope), day)
        for key, day, what in changes
        if (table := key.partition("[")[0]) in FORCES
    )
    return Loading(slope.model, slope.joints, lambda: slope.seepage, slope.soaking_kg_m3, forces)


def water_by_day(slope: Slope, timeline: Timeline) -> list[WaterState]:
    table = water_table(slope, timeline.table)
    days = zip(timeline.head_m(), timeline.level_m, timeline.lag_m(), strict=True)
    return [WaterState(head_m, level_m, table, lag_m) for head_m, level_m, lag_m in days]


def water_states(slope: Slope, water: WorstWater) -> list[WaterState]:
    table = water_table(slope, water.table)
    levels = zip_longest(water.levels_m, water.lags_m, fillvalue=0.0)
    return [WaterState(water.head_m, level_m, table, lag_m) for level_m, lag_m in levels]


def excavations_by_day(slope: Slope, changes: Iterable[Change]) -> dict[int, Array]:
    """The blocks that go on each day. Day -1 is before the calendar."""
    x, y, z = (slope.model.solids.centre_m + slope.geometry.origin).T
    stages: dict[int, Array] = {}
    for key, day, stage in changes:
        if isinstance(stage, Excavation):
            gone = shapely.contains_xy(read_polygon(f"{key}.outline", stage.outline), x, y)
            gone &= z > (-np.inf if stage.floor_m is None else stage.floor_m)
            if not gone.any():
                problem = "it holds no block's centre. Widen it, deepen it or use more blocks"
                raise SettingError(f"{key}.outline", problem)
            stages[max(day, -1)] = gone | stages.get(max(day, -1), False)
    if stages and np.any(list(stages.values()), axis=0).all():
        raise SettingError("excavation", "it takes every block. Leave some")
    return stages


def excavated(solver: Solver, slope: Slope, changes: Iterable[Change]) -> Solver:
    for gone in excavations_by_day(slope, changes).values():
        solver.remove(gone)
    return solver


def point_loads(slope: Slope, blocks: Array | list[int], points: Array, force_n: Array) -> Array:
    loads, arms = np.zeros((slope.model.blocks, 6)), points - slope.model.solids.centre_m[blocks]
    np.add.at(loads, blocks, np.c_[np.broadcast_to(force_n, arms.shape), np.cross(arms, force_n)])
    return loads


def anchor_hold(key: str, anchor: Anchor, slope: Slope) -> tuple[int, Array, float]:
    """Its block, the point that it pulls, and the share of its bond that lies beyond the slide."""
    model, axis = slope.model, line(anchor.azimuth_deg, anchor.plunge_deg)
    head = anchor.position - slope.geometry.origin
    holes = drill(model, head[None], axis, from_m=-HEAD_PLAY_M - model.typical_size_m / 2)
    block, point = int(holes.block[0]), head
    # Blocks only approximate a surveyed face, so a head on it may be in the air or in the rock.
    play_m = HEAD_PLAY_M + model.size_m[block] / 2 * bool(slope.geometry.source)
    if holes.exit_m[0] < 0 or holes.entry_m[0] > play_m:
        block, point = slope.locate(anchor.position)
    elif (
        holes.entry_m[0] < -HEAD_PLAY_M and (own := slope.locate(anchor.position))[0] < model.blocks
    ):
        block = own[0]  # it was put inside the mass
    if block == model.blocks and slope.exit:
        # One cut may leave a thin edge empty that another fills.
        along_m = head + np.outer(np.linspace(0, HEAD_PLAY_M, 5), axis)
        if in_the_source(slope.exit.columns, along_m).any():
            block, point = int(np.linalg.norm(model.solids.centre_m - head, axis=1).argmin()), head
    if block == model.blocks:
        raise SettingError(f"{key}.position", "it is on no block. Move it onto the slide")
    if anchor.length_m is None:
        return block, point, 1.0
    beyond_m = anchor.length_m - max(holes.exit_m[0], 0)
    return block, point, float(np.clip(beyond_m / (anchor.bond_length_m or LEAST_BOND_M), 0, 1))


def _anchor_loads(key: str, anchor: Anchor, slope: Slope) -> Array:
    block, point, share = anchor_hold(key, anchor, slope)
    axis, force_n = line(anchor.azimuth_deg, anchor.plunge_deg), share * anchor.force_kn * 1e3
    blocks = blocks_behind(slope.model, block, point, axis) if slope.geometry.source else [block]
    # A bearing pad is wider than a chip of rock, which would be punched into the mass.
    most_n = MOST_WEIGHTS * GRAVITY_M_S2 * slope.model.mass_kg[blocks]
    forces_n = np.diff(np.append(0, np.minimum(most_n.cumsum(), force_n)))
    forces_n += (force_n - forces_n.sum()) * most_n / most_n.sum()
    return point_loads(slope, blocks, point[None], np.outer(forces_n, axis))


def _surcharge_loads(key: str, surcharge: Surcharge, slope: Slope) -> Array:
    polygon = read_polygon(f"{key}.outline", surcharge.outline)
    west, south, east, north = polygon.bounds
    shares = (np.arange(SURCHARGE_POINTS_ACROSS) + 0.5) / SURCHARGE_POINTS_ACROSS
    x, y = np.meshgrid(west + shares * (east - west), south + shares * (north - south))
    inside = shapely.contains_xy(polygon, x, y)
    points = np.c_[x[inside], y[inside], np.full(inside.sum(), -np.inf)] - slope.geometry.origin
    points[:, 2], blocks = tops_of_blocks_m(slope.model, points)
    if (blocks < 0).all():
        raise SettingError(f"{key}.outline", "it lies on no block. Move it onto the slide")
    weight_n = np.array([0, 0, -surcharge.pressure_kpa * 1e3 * polygon.area / len(points)])
    return point_loads(slope, blocks[blocks >= 0], points[blocks >= 0], weight_n)


FORCES: dict[str, Callable[[str, Any, Slope], Array]] = {
    "anchor": _anchor_loads,
    "surcharge": _surcharge_loads,
}
"""By a scenario's table: the force and the moment that one entry puts on each block."""
