"""What was understood of a scenario, and what looks wrong in it, without simulating anything."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from dem.materials import COHESION, peak_friction, tabulate_materials
from dem.model import GRAVITY_M_S2
from scenarios.analyses.scene import scene_arrays
from scenarios.arrays import Array
from scenarios.build.blasts import Shot, build_shots
from scenarios.build.loads import anchor_hold, build_loading, excavations_by_day
from scenarios.build.slope import Slope
from scenarios.build.strengths import Strengths, SurfaceLaw
from scenarios.build.water_table import water_table
from scenarios.design.face import local_face
from scenarios.design.kinematics import Screening, labelled, pole_of
from scenarios.orientation import trend_and_plunge_deg
from scenarios.results import caveats
from scenarios.results import check as checked
from scenarios.results.check import CheckResult
from scenarios.results.runs import StationPlace
from scenarios.schema.loads import Anchor
from scenarios.site import Site

if TYPE_CHECKING:
    from scenarios.readers.monitoring import Record


def check_site(site: Site, slope: Slope) -> CheckResult:
    """Builds all that a run on the slope would, to refuse bad input before any long work."""
    model, geometry, timeline = slope.model, site.geometry, site.timeline
    build_loading(slope, site.changes)
    excavations_by_day(slope, site.changes)
    water_table(slope, timeline.table)
    shots, law_notes = build_shots(site.blasts, slope, site.strengths)
    blocks, points_m = slope.locate_stations(site.stations)
    places = zip(
        site.stations, (blocks < model.blocks).tolist(), points_m + geometry.origin, strict=True
    )
    stations = {one.name: StationPlace(position=tuple(at), on_slide=on) for one, on, at in places}
    azimuth_deg, plunge_deg = trend_and_plunge_deg(slope.direction)
    least, median, most = np.percentile(model.size_m, [0, 50, 100])
    sets = geometry.source.sets if geometry.source else ()
    attitudes, face = [checked.SetAttitude(**one._asdict()) for one in sets], local_face(slope)
    dates = timeline.dates[[0, -1]].astype(str).tolist() if timeline.days else None
    result = CheckResult(
        blocks=model.blocks,
        volume_m3=model.solids.volume_m3.sum(),
        source_volume_m3=slope.source_m3,
        block_size_m=checked.BlockSizes(least=least, median=median, most=most),
        spacing_scale=slope.coarseness,
        joints=len(slope.joints.area_m2),
        crs=geometry.ground.crs if geometry.ground else None,
        sliding_azimuth_deg=azimuth_deg,
        sliding_plunge_deg=plunge_deg,
        surface=_surface(site.strengths, slope),
        joint_sets=attitudes,
        stations=stations,
        calendar=checked.Period(start=dates[0], end=dates[1]) if dates else None,
        highest_head_m=timeline.head_m().max(),
        blasts=[
            checked.FiredBlast(date=s.date and str(s.date), ppv_mm_s=s.peak_mm_s) for s in shots
        ],
        face=face,
        kinematics=face and _kinematics(site, attitudes, face),
        inputs=site.inputs(),
    )
    warnings = caveats("warning", *_left_out(site, stations, shots), *_short_anchors(site, slope))
    return result.noting([*slope.caveats, *warnings, *caveats("note", *site.notes, *law_notes)])


def check_runout(site: Site, slope: Slope) -> None:
    """The same for a runout's finer blocks and wider ground, which only some commands need."""
    excavations_by_day(slope, site.changes)
    site.raster(slope.geometry)
    site.require_on_the_ground()


def model_arrays(site: Site, slope: Slope) -> dict[str, Array]:
    """What the pictures of the model at rest need."""
    raster = site.raster(site.geometry) or slope.raster()
    poles = {} if site.poles is None else {"joint_poles": site.poles}
    return scene_arrays(slope) | poles | (raster.arrays() if raster else {})


def with_readings(result: CheckResult, record: "Record", file: str, slope: Slope) -> CheckResult:
    """What was understood of the monitoring table, for a person to compare with the file."""
    read, placed = {}, result.stations
    for name in record.stations:
        moved_mm = record.movement_mm(name, slope.direction).dropna()
        net_mm = moved_mm.iloc[-1] - moved_mm.iloc[0] if len(moved_mm) else None
        read[name] = checked.StationRead(readings=len(moved_mm), net_mm=net_mm)
    warnings = [
        f"{file} has no readings of station '{name}'" for name in placed if name not in read
    ]
    warnings += [
        f"{file} has readings of '{name}', but no [[station]] has that name"
        for name in read
        if name not in placed and name not in record.positions_m
    ]
    first, last = (str(record.table.index[n].date()) for n in (0, -1))
    table = checked.TableRead(
        rows=len(record.table), first=first, last=last, drivers=record.drivers, stations=read
    )
    notes = caveats("note", *(f"{file}: {note}" for note in record.notes))
    return result.but(monitoring=table).noting([*caveats("warning", *warnings), *notes])


def _left_out(site: Site, stations: dict[str, StationPlace], shots: list[Shot]) -> Iterator[str]:
    for name, station in stations.items():
        if not station.on_slide:
            yield f"station '{name}' is on no block, so it cannot move"
    days = [site.timeline.day_of(shot.date) for shot in shots if shot.date and site.timeline.days]
    if outside := sum(not 0 <= day < site.timeline.days for day in days):
        yield f"{outside} blasts lie outside the calendar and are left out, except from an outlook"
    if late := len(site.changes) - len(site.changes_made):
        works = f"{late} anchors, surcharges or excavations"
        yield f"{works} after the calendar are left out, except from an outlook"


def _kinematics(
    site: Site, sets: list[checked.SetAttitude], face: checked.Attitude
) -> dict[str, list[str]]:
    """With the weakest set's friction, so that the screening errs towards flagging."""
    parts = site.strengths.joints.items()
    friction_deg = min(
        joint.roughness.base_deg if joint.roughness else math.degrees(math.atan(joint.friction))
        for key, joint in parts
        if key.startswith("joint")
    )
    poles = {label: pole_of(one) for label, one in labelled(sets).items()}
    return Screening(face.dip_deg, face.dip_direction_deg, friction_deg).findings(poles)


def _short_anchors(site: Site, slope: Slope) -> Iterator[str]:
    short = [
        key
        for key, _, what in site.changes
        if isinstance(what, Anchor) and what.length_m and anchor_hold(key, what, slope)[2] < 1
    ]
    if short:
        yield (
            f"{len(short)} anchors, the first of them {short[0]}, are bonded partly or wholly "
            "inside the slide, and hold only by what lies beyond it. Lengthen them"
        )


def _surface(strengths: Strengths, slope: Slope) -> checked.SurfaceStrength | None:
    joints = slope.joints
    if not joints.on_surface.any():
        return None
    area_m2, kinds = joints.area_m2[joints.on_surface], joints.materials[joints.on_surface]
    upright = np.abs(joints.normals[joints.on_surface, 2]) @ area_m2 / area_m2.sum()
    stress_pa = GRAVITY_M_S2 * slope.model.mass_kg.sum() * upright / area_m2.sum()

    def mean(law: SurfaceLaw) -> tuple[float, float]:
        table = tabulate_materials(slope.materials(replace(strengths, surface=law)), 1.0)
        friction = peak_friction(table, kinds, np.full(len(kinds), stress_pa))
        values = np.average([table[kinds, COHESION] / 1e3, friction], axis=1, weights=area_m2)
        return tuple(values.tolist())

    cohesion_kpa, friction = mean(strengths.surface)
    return checked.SurfaceStrength(
        area_m2=area_m2.sum(),
        normal_stress_kpa=stress_pa / 1e3,
        cohesion_kpa=cohesion_kpa,
        friction_deg=math.degrees(math.atan(friction)),
        intact=mean(SurfaceLaw(0.0)),
        broken=mean(SurfaceLaw(1.0)),
    )
