"""If it fails: where the rock goes, and how far and wide."""

import math
from dataclasses import dataclass
from functools import partial
from statistics import NormalDist
from typing import Self

import numpy as np
import shapely

from dem.geometry.shapes import block_vertices
from dem.geometry.turns import placed_vertices
from dem.materials import Material
from dem.measures import share_quantile
from dem.mobility import Mobility
from dem.model import GRAVITY_M_S2
from dem.solver import Solver
from dem.stages.runout import LARGE_M, run_out
from dem.stages.shaking import Damping
from scenarios.analyses.case import Case, Means, passed
from scenarios.analyses.empirical import drop_over_reach, empirical_reaches
from scenarios.analyses.release import TRIAL_S, release, water_loads
from scenarios.analyses.scene import scene_arrays
from scenarios.analyses.tracks import Tracks
from scenarios.arrays import Array
from scenarios.build.geometry import Geometry
from scenarios.build.ground_types import SOFTNESS_SCATTER
from scenarios.build.loads import Change, excavated
from scenarios.build.memory import hand_back
from scenarios.build.slope import Slope
from scenarios.build.strengths import FIXED
from scenarios.build.terrain import Raster
from scenarios.build.timeline import WorstWater
from scenarios.results import caveats
from scenarios.results.runs import Lowered, MassMobility, Progress, RunoutResult
from scenarios.schema.geometry import Asset
from scenarios.schema.loads import Excavation
from scenarios.site import Site

DAMPING_RATIO = 0.3
LEAST_DURATION_S, FREE_FALLS = 60.0, 16  # a default run may last this many falls down its terrain
LEADING_SHARE = 0.05
PROGRESS_ROWS = 13
STRAGGLING_SHARE, STRAGGLING_M_S = 0.01, 0.2  # with more volume faster than this, it is not over
CRUSHED_SHARE = 5e-4  # of the volume: chips that a pile presses into the ground change no map
SLICES = 8  # of a block, so that a percentile of the volume does not jump from block to block
LOST = "rock went through the ground, and is missing from the maps"
STUCK = (
    "most of the mass cannot move on this surface, or jams on it, so the runout is that of its "
    "loose blocks alone"
)
BEHIND = "rock fell off the map behind the crown, where the ground is at risk too"
SHORT = "rock left the map or was still moving, so the reach is a lower bound"


@dataclass(frozen=True)
class RunoutCase(Case[RunoutResult]):
    kind, gives = "runout", RunoutResult
    excavations: tuple[Change, ...]
    water: WorstWater
    assets: tuple[Asset, ...]
    survey: Raster | None
    damping: Damping
    duration_s: float
    stiffening: float
    shortcuts: bool
    deviations: float | None  # of its resistance from the usual; None without mobility
    pictured: bool = True  # else it keeps only its maps

    @classmethod
    def of(cls, site: Site, resistance: float = 0.5) -> Self:
        """`resistance` is the share of such slides that the ground would hold back less."""
        options, geometry = site.controls.runout, site.runout_geometry
        deviations = NormalDist().inv_cdf(resistance)
        rougher_deg = options.friction_range_deg * (2 * resistance - 1)
        damping_ratio = DAMPING_RATIO if options.damping_ratio is None else options.damping_ratio
        return cls(
            geometry,
            site.strengths.released(rougher_deg, math.exp(SOFTNESS_SCATTER * deviations)),
            site.settings,
            tuple(change for change in site.changes_made if isinstance(change.what, Excavation)),
            site.timeline.worst_water if site.geometry.source else WorstWater(0.0, (), None),
            site.assets,
            site.raster(geometry),
            Damping(damping_ratio, options.viscous_damping_per_s),
            options.max_duration_s or _long_enough_s(geometry),
            options.stiffening,
            options.shortcuts,
            deviations if options.mobility and geometry.ground else None,
        )

    def simulate(self, slope: Slope, means: Means) -> RunoutResult:
        def fresh() -> Solver:
            return excavated(slope.solver(self.strengths, means.threads), slope, self.excavations)

        wettings = water_loads(slope, self.water)
        hand_back(slope.model.blocks)
        solver = fresh()
        released, origin, ground = solver.present, self.geometry.origin, self.geometry.ground
        run = partial(
            run_out,
            joints=slope.joints,
            damping=self.damping,
            mapped=ground is not None,
            stiffening=self.stiffening,
            shortcuts=self.shortcuts,
        )
        let_go = release(slope, solver, wettings, partial(run, duration_s=TRIAL_S))
        del wettings
        if solver.steps:  # the trial has used it up, and a copy would have doubled the memory
            del solver
            hand_back(slope.model.blocks)
            solver = fresh()
        volume_m3, mobility = slope.model.solids.volume_m3 * released, None
        solver.set_materials(let_go.materials)
        if self.deviations is not None:
            mobility = Mobility.of(float(volume_m3.sum()), self.deviations)
            solver.set_materials(_under_mass(slope, let_go.materials, mobility))
        tracks = Tracks(self.assets, solver, origin, self.survey or slope.raster())
        launch = self.geometry.launch
        hand_back(slope.model.blocks)
        flow = run(
            solver,
            duration_s=self.duration_s,
            launch=launch,
            second_done=means.tick,
            after_search=tracks,
            checkpoints=means.checkpoints,
        )
        impacts, rolling_share, maps = tracks.results()
        del solver, tracks  # the most memory of all
        hand_back(slope.model.blocks)
        poses = flow.poses.astype(float, copy=False)
        poses[..., :3] += origin
        mass_kg = slope.model.mass_kg * released
        travel_m = np.average(poses[-1, :, :3] - poses[0, :, :3], axis=0, weights=mass_kg)
        plan_m = np.hypot(*travel_m[:2])
        ahead = (
            travel_m * [1, 1, 0] / plan_m if plan_m > slope.model.typical_size_m else slope.outward
        )
        progress, toe_m, crown_m = _progress(slope, flow.times_s, poses, released, ahead)
        creeping_m_s = STRAGGLING_M_S * max(slope.model.typical_size_m / LARGE_M, 1.0)
        moving_m3 = volume_m3 @ (flow.speeds_m_s[-1] > creeping_m_s)
        gone_on = flow.left_map & (poses[-1, :, :3] @ ahead > crown_m @ ahead)
        short = bool(gone_on.any() or moving_m3 > STRAGGLING_SHARE * volume_m3.sum())
        moved_m = np.linalg.norm(poses[-1, :, :3] - poses[0, :, :3], axis=1)
        stuck = (let_go.stuck or (slope.exit is not None and flow.at_rest)) and share_quantile(
            moved_m, volume_m3, 0.5
        ) < slope.model.typical_size_m
        source, whole_m3 = self.geometry.source, float(volume_m3.sum())
        staying = shapely.contains_xy(source.outline, *poses[-1, :, :2].T) if source else None
        middle_m = np.average(poses[-1, :, :3], axis=0, weights=mass_kg)
        front_m = middle_m + (toe_m + progress[-1].distance_m - middle_m @ ahead) * ahead
        arrays = {
            "joint_bodies": slope.joints.bodies,
            "joint_centres_m": slope.joints.centre_m + origin,
            "time_s": flow.times_s,
            "poses": poses,
            "speed_m_s": flow.speeds_m_s,
            "released": released,
            "left_map": flow.left_map,
            "lost": flow.lost,
        }
        return RunoutResult(
            **progress[-1].model_dump(exclude={"time_s"}),
            centre_of_mass_travel_m=float(np.linalg.norm(travel_m)),
            azimuth_deg=math.degrees(math.atan2(*ahead[:2])) % 360,
            empirical_reach_angle_deg=math.degrees(math.atan(drop_over_reach("falls", whole_m3))),
            empirical=empirical_reaches(slope, whole_m3, crown_m, ahead, toe_m) if source else [],
            mobility=MassMobility(**mobility._asdict()) if mobility else None,
            share_left_in_source=None if staying is None else volume_m3 @ staying / whole_m3,
            progress=progress,
            front_position=tuple(front_m[:2]),
            assets=impacts,
            rolling_share=rolling_share,
            crs=ground.crs if ground else None,
            at_rest=flow.at_rest,
            duration_s=flow.times_s[-1],
            blocks=int(released.sum()),
            blocks_lost=int(flow.lost.sum()),
            blocks_left_map=int(flow.left_map.sum()),
            volume_left_map_m3=float(volume_m3 @ flow.left_map),
            reach_is_lower_bound=short or stuck,
            water_friction_share=let_go.water_share,
            release=Lowered(friction_share=let_go.lowered_share)
            if let_go.lowered_share < 1
            else None,
            step_s=flow.step_s,
            stepping_s=flow.stepping_s,
            arrays=scene_arrays(slope) | maps | arrays if self.pictured else maps,
            **passed(flow.health),
        ).noting(
            caveats(
                "warning",
                *[SHORT] * short,
                *[BEHIND] * bool((flow.left_map & ~gone_on).any()),
                *[STUCK] * stuck,
                *[LOST] * bool(volume_m3 @ flow.lost > CRUSHED_SHARE * whole_m3),
            )
        )


def _long_enough_s(geometry: Geometry) -> float:
    heights_m = geometry.ground.heights.z_m if geometry.ground else np.zeros(1)
    fall_s = math.sqrt(2 * (np.nanmax(heights_m) - np.nanmin(heights_m)) / GRAVITY_M_S2)
    return max(10.0 * round(FREE_FALLS * fall_s / 10), LEAST_DURATION_S)


def _under_mass(
    slope: Slope, materials: tuple[Material, ...], mobility: Mobility
) -> list[Material]:
    """Mobility acts on the terrain and on a sliding surface under it, but not on fixed blocks."""
    places = {"terrain", *["surface"] * bool(slope.geometry.source)}
    return [
        mobility.under(material) if kind.place in places and kind.part != FIXED else material
        for kind, material in zip(slope.catalogue.kinds, materials, strict=True)
    ]


def _progress(
    slope: Slope, times_s: Array, poses: Array, released: Array, ahead: Array
) -> tuple[list[Progress], float, Array]:
    """The extent on the way, and last of all at the end; how far `ahead` the toe is; the crown."""
    model, volume_m3 = slope.model, slope.model.solids.volume_m3 * released
    across, (own, owner) = np.cross([0, 0, 1], ahead), block_vertices(model.shapes, model.blocks)
    starts = np.searchsorted(owner, np.arange(model.blocks))
    source = placed_vertices(own, owner, poses[0])
    base = slope.joints.corners_m[slope.joints.on_surface].reshape(-1, 3) + slope.geometry.origin
    toe_m, crown = (
        ((base if len(base) else source) @ ahead).max(),
        source[source[:, 2].argmax()].copy(),
    )

    def quantile_m(along_m: Array, share: float) -> float:
        low, high = np.minimum.reduceat(along_m, starts), np.maximum.reduceat(along_m, starts)
        slices = low[:, None] + np.outer(high - low, (np.arange(SLICES) + 0.5) / SLICES)
        return share_quantile(slices.ravel(), np.repeat(volume_m3, SLICES), share)

    toe_m = max(toe_m, quantile_m(source @ ahead, 1 - LEADING_SHARE))  # rock may overhang its toe
    del source

    def measure(frame: int) -> Progress:
        vertices = placed_vertices(own, owner, poses[frame])
        along_m, aside_m = vertices @ ahead, vertices @ across
        front_m = quantile_m(along_m, 1 - LEADING_SHARE)
        leading = released & (np.maximum.reduceat(along_m, starts) >= front_m)
        soles_m = np.minimum.reduceat(vertices[:, 2], starts)
        tip = vertices[np.where(released[owner], along_m, -np.inf).argmax()]
        return Progress(
            time_s=times_s[frame],
            distance_m=max(front_m - toe_m, 0.0),
            farthest_m=max(tip @ ahead - toe_m, 0.0),
            width_m=quantile_m(aside_m, 1 - LEADING_SHARE / 2)
            - quantile_m(aside_m, LEADING_SHARE / 2),
            front_elevation_m=share_quantile(soles_m[leading], volume_m3[leading], 0.5),
            reach_angle_deg=math.degrees(math.atan2(crown[2] - tip[2], (tip - crown) @ ahead)),
        )

    frames = np.unique(np.linspace(0, len(poses) - 1, PROGRESS_ROWS).round()).astype(int)
    return list(map(measure, frames)), toe_m, crown
