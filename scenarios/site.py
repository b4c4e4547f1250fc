"""One checked description of the slope. Past here nothing reads a file or fills in a default."""

from __future__ import annotations

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from scenarios.arrays import Array
from scenarios.build.blasts import Blasts, resolve_blasts
from scenarios.build.block_table import GivenBlocks
from scenarios.build.geometry import Geometry, resolve_geometry, surveyed_sets
from scenarios.build.ground_types import ground_notes
from scenarios.build.loads import Change, resolve_changes
from scenarios.build.map_units import require_units
from scenarios.build.north import North, find_north
from scenarios.build.placing import off_the_ground
from scenarios.build.strengths import Strengths, resolve_strengths
from scenarios.build.terrain import Raster, survey_raster
from scenarios.build.timeline import Hydrology, Timeline, resolve_timeline
from scenarios.errors import SettingError
from scenarios.fingerprint import Memo, file_digest, fingerprint, input_files
from scenarios.results import Caveat
from scenarios.schema.consistency import require_moving_rock
from scenarios.schema.geometry import Asset, Station
from scenarios.schema.rock import JointSet
from scenarios.schema.scenario import Controls, Scenario, WhatIf
from scenarios.store import Settings

if TYPE_CHECKING:
    from scenarios.readers.monitoring import Record

MOST_STORED_BLOCKS = 20_000  # given ones: as text, more would take as much memory as their run


class Resolution(NamedTuple):
    blocks: int  # unless the scenario gives a count
    cut: int


@dataclass(frozen=True)
class Site:
    geometry: Geometry
    strengths: Strengths
    timeline: Timeline
    changes: tuple[Change, ...]
    blasts: Blasts
    stations: tuple[Station, ...]
    assets: tuple[Asset, ...]
    poles: Array | None  # of the surveyed joints
    notes: tuple[str, ...]
    _sets: tuple[JointSet, ...]
    _scenario: Scenario
    _memo: Memo
    north: North
    resolution: Resolution | None = None

    @property
    def controls(self) -> Controls:
        return self._scenario

    @property
    def given_water_laws(self) -> tuple[str, ...]:
        """Those that a back-analysis has no reason to doubt as widely as the others."""
        water = self._scenario.water
        return tuple(key for key in Hydrology._fields if getattr(water, key, None) is not None)

    def timeline_ahead(self, readings: Record, until: datetime.datetime | None) -> Timeline:
        """As far as the records of water go by that moment, however long after the calendar."""
        later = resolve_timeline(self._scenario, readings, until, self._memo, ahead=True)
        return self.timeline.joined(later)

    @cached_property
    def runout_geometry(self) -> Geometry:
        """Read only when needed: the ground that rock could reach may be a large survey."""
        return resolve_geometry(self._scenario, self._sets, self._memo, for_runout=True)

    def raster(self, geometry: Geometry) -> Raster | None:
        """The survey's own grid over this geometry's ground, if there is a survey."""
        terrain, ground = self._scenario.terrain, geometry.ground
        return (
            survey_raster(terrain, ground, geometry.origin, self._memo)
            if terrain and ground
            else None
        )

    @property
    def changes_made(self) -> tuple[Change, ...]:
        """By the end of the calendar."""
        return tuple(change for change in self.changes if change.day <= self.timeline.days)

    def require_dates(self) -> None:
        if not self.timeline.days:
            problem = "there are no dates. Give it a start and an end, or add readings"
            raise SettingError("calendar", problem)
        self.blasts.require_dates()

    def require_bridges(self) -> None:
        if -1 not in self.strengths.bridges and self.controls.sweep.persistence.start < 1:
            problem = "a sweep of persistence needs the intact rock's strength"
            raise SettingError(
                "bridges", f"{problem}. Add [bridges] with cohesion_kpa and friction_deg"
            )

    def changed(self, values: Mapping[str, object], timeline: Timeline | None = None) -> Site:
        """With other values at dotted keys, which the caller knows to be valid."""
        site = _on(
            self._scenario.changed(values), timeline or self.timeline, self._memo, self.north
        )
        return site.at(self.resolution)

    def at(self, resolution: Resolution | None) -> Site:
        """Cut in this way for statics and creep. A runout has blocks of its own."""
        if not (resolution and (source := self.geometry.source)):
            return self
        blocks = resolution.blocks if source.finest else source.blocks
        geometry = replace(self.geometry, source=replace(source, blocks=blocks, cut=resolution.cut))
        return replace(self, geometry=geometry, resolution=resolution)

    @property
    def surface_name(self) -> str:
        return self._scenario.slide.alternative or "[slide]"

    def alternatives(self) -> dict[str, Site]:
        names = None, *(other.name for other in self._scenario.alternative)
        sites = [self.changed({"slide.alternative": name}) for name in names]
        return {site.surface_name: site for site in sites}

    def protections(self) -> dict[str, Site]:
        scenario = self._scenario
        return {
            one.name: _on(scenario.protected(one), self.timeline, self._memo, self.north)
            for one in scenario.protection
        }

    def require_on_the_ground(self) -> list[Caveat]:
        """Refuse an asset, fence or zone far off a runout's ground, and warn of one just off it."""
        geometry = self.runout_geometry
        if not (ground := geometry.ground):
            return []
        return off_the_ground(self._scenario, geometry.ground_zones, ground, geometry.origin)

    @property
    def ground_notes(self) -> list[Caveat]:
        """What a runout assumes of the ground, and what lies off it."""
        assumed = ground_notes(self._scenario.terrain) if self.runout_geometry.ground else []
        return assumed + self.require_on_the_ground()

    @property
    def has_fences(self) -> bool:
        return bool(self._scenario.fence or any(one.fence for one in self._scenario.protection))

    def after(self, event: WhatIf) -> Site:
        """In the days after the calendar, with the event in them."""
        timeline = self.timeline.continued(event.days, event.storm_mm, event.storm_days)
        fired = timeline.dates[min(event.storm_days, event.days - 1)].item()
        blasts = tuple(blast.model_copy(update={"date": fired}) for blast in event.blast)
        return self.changed({"blast": blasts + self._scenario.blast}, timeline).with_works(event)

    def with_works(self, event: WhatIf) -> Site:
        """With what lasts of the event: its anchors, loads, excavations and drains."""
        tables = "anchor", "surcharge", "excavation"
        values = {key: getattr(self._scenario, key) + getattr(event, key) for key in tables}
        return self.changed(values, self.timeline.scaled(event.head_factor))

    def inputs(self) -> dict[str, str]:
        return _digests(self._scenario, self._memo)

    def settings(self) -> Settings:
        return settings_of(self._scenario, self._memo)


def _digests(scenario: Scenario, memo: Memo) -> dict[str, str]:
    """The SHA-256 of each of its files, by name."""
    paths = (path for _, path in input_files(scenario) if path.is_file())
    return {path.name: memo(file_digest, path) for path in paths}


def settings_of(scenario: Scenario, memo: Memo) -> Settings:
    """What the user gave, to be stored with a result."""
    inputs = _digests(scenario, memo)
    inputs.pop(scenario.source.name, None)  # its own text is in the settings
    if len(scenario.block) > MOST_STORED_BLOCKS:
        inputs["[[block]]"] = fingerprint(GivenBlocks.of(scenario.block))
        scenario = scenario.changed({"block": ()})
    given = scenario.model_dump(mode="json", by_alias=True, exclude_none=True)
    return given | {"inputs": inputs}


def resolve(
    scenario: Scenario,
    readings: Record | None = None,
    as_of: datetime.datetime | None = None,
    memo: Memo | None = None,
) -> Site:
    """`readings` are others than the scenario's own, which may lengthen a calendar left open."""
    require_moving_rock(scenario)
    memo = memo or Memo()
    require_units(scenario, memo)
    timeline = resolve_timeline(scenario, readings, as_of, memo)
    site = _on(scenario, timeline, memo, North())
    ground = site.geometry.ground
    north = find_north(scenario.terrain, ground.crs if ground else None, site.geometry.origin)
    return site if north == site.north else _on(north.turned(scenario), timeline, memo, north)


def _on(scenario: Scenario, timeline: Timeline, memo: Memo, north: North) -> Site:
    survey = scenario.joint_survey
    surveyed, survey_notes, poles = memo(surveyed_sets, survey) if survey else ((), (), None)
    sets = scenario.joint_set + north.turned(surveyed)
    geometry = resolve_geometry(scenario, sets, memo, for_runout=False)
    strengths = resolve_strengths(scenario, sets, geometry.ground_zones)
    blasts = memo(resolve_blasts, scenario.blast, scenario.blasting, timeline.zone, timeline.as_of)
    changes = resolve_changes(scenario, timeline)
    notes = (*geometry.notes, *north.notes, *survey_notes, *timeline.notes, *blasts.notes)
    described = geometry, strengths, timeline, changes, blasts, scenario.station, scenario.asset
    return Site(*described, north.vectors(poles), notes, sets, scenario, memo, north)
