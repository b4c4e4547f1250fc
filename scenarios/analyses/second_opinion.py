"""Limit equilibrium under the block model's own loads, and why the two may differ."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dem.geometry.atlas import plumb
from dem.joints import shear_offsets_m
from dem.materials import SURFACE, tabulate_materials
from dem.model import GRAVITY_M_S2
from dem.solver import Solver
from dem.stages.columns import LoadedColumns, Restraint
from dem.stages.hand_check import limit_equilibrium
from dem.stages.safety import Bracket
from scenarios.arrays import Array
from scenarios.build.exits import Exit
from scenarios.build.slope import Slope

DEPTHS = (1 / 6, 1 / 2, 5 / 6)  # shares of a column's height, at which its blocks are looked up
PARTING = 0.02  # the sine of the angle at which a mass moves away from a plane
NOTABLE = 0.1  # of the sliding surface's slip, or of its shear force


class Opinion(NamedTuple):
    bishop: float | None  # for blocks given one by one, the hand calculation
    janbu: float | None = None
    restrained: float | None = None  # Bishop's, with the rock in the mass's way


def by_hand(slope: Slope, solver: Solver) -> float | None:
    """The factor of all blocks sliding as one body, if they rest on at most two planes."""
    model, joints, present = slope.model, slope.joints, solver.present
    load_n = (solver.loads[:, :3] - np.outer(model.mass_kg, [0, 0, GRAVITY_M_S2]))[present]
    guides = np.array([kind.place == "flank" for kind in slope.catalogue.kinds])[joints.materials]
    based = np.append(present, True)[joints.bodies].all(axis=1) & ~guides
    based &= joints.bodies.max(axis=1) == model.blocks
    return limit_equilibrium(joints.only(based), solver.materials, load_n.sum(axis=0))


def second_opinion(slope: Slope, solver: Solver, more_loads: Array | float = 0.0) -> Opinion:
    """`solver` has the loads, the strengths and the blocks that are left.

    `more_loads` act too, on a slide that is cut from a terrain.
    """
    model, way = slope.model, slope.exit
    if way is None:
        return Opinion(by_hand(slope, solver))
    loaded, restraint = _loaded(slope, way, solver, solver.loads + more_loads), None
    if len(way.obstacles.height_m):
        kinds = slope.catalogue.kinds
        inner = [
            material
            for kind, material in zip(kinds, solver.materials, strict=True)
            if kind.place == "inner" and (kind.coarse or kind.part == "intact")
        ]
        stress_pa = GRAVITY_M_S2 * model.density_kg_m3.mean() * way.obstacles.height_m.mean()
        rocks = (material.at_stress(stress_pa) for material in inner)
        rock = min(rocks, key=lambda one: one.cohesion_pa + one.friction * stress_pa)
        restraint = Restraint(way.obstacles, rock, model.density_kg_m3.mean())

    def opinion_of(columns: LoadedColumns) -> Opinion:
        return Opinion(columns.bishop(), columns.janbu(), restraint and columns.bishop(restraint))

    leaves = way.columns.normals @ slope.direction > PARTING
    if way.curved or way.hold or not leaves.any() or leaves.all():
        return opinion_of(loaded)
    # A mass may leave a steep plane behind it, whose strength then holds nothing.
    stand_in = np.where(leaves, leaves.argmin(), np.arange(len(leaves)))
    parted = replace(
        loaded,
        columns=loaded.columns._replace(normals=loaded.columns.normals[stand_in]),
        area_m2=loaded.area_m2 * ~leaves,
        kinds=loaded.kinds[stand_in],
    )
    return opinion_of(min(loaded, parted, key=LoadedColumns.bishop))


def _loaded(slope: Slope, way: Exit, solver: Solver, loads: Array) -> LoadedColumns:
    from scipy.spatial import KDTree

    model, columns, up = slope.model, way.columns, np.array([0.0, 0.0, 1.0])
    centres_m, present = model.solids.centre_m, solver.present
    counted = way.is_held(centres_m) == way.is_held(columns.base_m[:1])
    inside_m = columns.base_m + np.multiply.outer(np.outer(DEPTHS, columns.height_m), up)
    blocks = np.flatnonzero(counted)[KDTree(centres_m[counted]).query(inside_m)[1]]
    volume_m3 = columns.volume_m3 / len(DEPTHS) * present[blocks]
    loads = loads * (present & counted)[:, None]
    shares = volume_m3 / (np.bincount(blocks.ravel(), volume_m3.ravel())[blocks] + 1e-300)
    pressing_n = -(loads[blocks, 2] * shares).sum(axis=0)
    missed = np.setdiff1d(np.arange(model.blocks), blocks)  # smaller than a column
    nearest = KDTree(columns.base_m[:, :2]).query(centres_m[missed, :2])[1]
    np.subtract.at(pressing_n, nearest, loads[missed, 2])

    under = plumb(model.atlas, inside_m[1])[0]
    kinds = np.where(under >= 0, model.ground_materials[under], SURFACE)
    # Facets that stand for a curve leave gaps at its rim, and stairs have risers with no bond.
    bonded = np.isin(kinds, model.surface_materials)
    kinds[~bonded] = np.bincount(kinds[bonded], minlength=SURFACE + 1).argmax()
    return LoadedColumns(
        columns,
        way.screw,
        way.ahead,
        GRAVITY_M_S2 * (model.density_kg_m3[blocks] * volume_m3).sum(axis=0),
        pressing_n,
        loads[:, :3].sum(axis=0),
        (loads[:, 3:] + np.cross(centres_m - way.screw.centre_m, loads[:, :3])).sum(axis=0),
        columns.plan_m2 / columns.normals[:, 2] * (bonded & present[blocks[0]]),
        tabulate_materials(solver.materials, 1.0),
        kinds,
    )


def what_differs(slope: Slope, bracket: Bracket) -> str:
    """What the failing blocks meet that columns do not, judged by which joints slip."""
    if bracket.failing is None:
        return "the blocks are locked between the planes that they rest on"
    joints, blocks = slope.joints, slope.model.blocks
    offsets_m = shear_offsets_m(bracket.failing, joints) - shear_offsets_m(bracket.standing, joints)
    slip_m3 = np.linalg.norm(offsets_m, axis=1) * joints.area_m2
    places = np.array([kind.place for kind in slope.catalogue.kinds])[joints.materials]
    inside, limit_m3 = (
        joints.bodies.max(axis=1) < blocks,
        NOTABLE * slip_m3[joints.on_surface].sum(),
    )
    if slip_m3[inside].sum() > limit_m3:
        return "the mass has to shear inside to move, and columns take no strength there"
    if slip_m3[~inside & (places == "friction")].sum() > limit_m3:
        return "the mass rubs on the steps between its treads, which columns leave out"
    return "the mass holds together as one piece, where columns slip freely past each other"
