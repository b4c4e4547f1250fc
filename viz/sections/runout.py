"""The runout in figures: intensities, assets, the pictured run and the ensemble."""

from collections.abc import Iterator

import numpy as np

from scenarios.results.hazard import HazardResult
from scenarios.results.runs import Exposure, Extent, Impact, RunoutResult
from viz.figures.maps import intensity_figure
from viz.results import Results
from viz.sections.parts import NAME, Cell, Heading, Heads, Part, Picture, Table, Text

EXTENT = [
    Heads("Distance of the leading 5%, m", ".1f"),
    Heads("Width of 95% of the volume, m", ".1f"),
    Heads("Front elevation, m", ".1f"),
    Heads("Farthest block, m", ".1f"),
]
ANGLE = Heads("Reach angle, crown to farthest block, degrees", ".1f")
BOUND = Heads("Reach is a lower bound", "s")
IMPACT = [
    Heads("Arrival, s", ".1f", empty="not reached"),
    Heads("Volume, m³", ",.1f"),
    Heads("Energy, kJ", ",.0f"),
    Heads("Speed, m/s", ".1f"),
    Heads("Height, m", ".1f"),
]


def parts(results: Results) -> Iterator[Part]:
    if not (run := results.runout):
        return
    yield Heading("Runout in figures")
    caption = "Energy, speed and height are the greatest in any run. Thickness is of solid rock."
    yield Picture("intensity", intensity_figure, caption, "runouts")
    block_m3 = np.median(run.arrays["block_volume_m3"])
    yield Text(
        "Energies are those of single blocks of the model, whose median volume is "
        f"{block_m3:{',.3g' if block_m3 < 999 else ',.0f'}} m³. They grow with the size of a "
        "block, so compare that with the real ones. Heights are those of the blocks' centres."
    )
    ensemble = results.hazard
    runs = f"the worst of {ensemble.members} runs" if ensemble else "in one run"
    columns = [NAME, *[Heads("Runs that reach it", ".0%")] * bool(ensemble), *IMPACT]
    hits = [asset.exposure for asset in ensemble.assets] if ensemble else run.assets
    rows = list(map(_impact, hits))
    yield Table("Assets", f"At each asset, given failure, {runs}", columns, rows)
    if ensemble and ensemble.runs:
        yield from _spread(ensemble)
    yield from _empirical(run)
    measures = [
        *zip(EXTENT, _extent(run), strict=True),
        (Heads("Travel of the centre of mass, m", ".1f"), run.centre_of_mass_travel_m),
        (ANGLE, run.reach_angle_deg),
        (Heads("Share of the travel that is rolling, not sliding", ".0%"), run.rolling_share),
        (Heads("Duration, s", ".1f"), run.duration_s),
        (Heads("At rest by then"), run.at_rest),
        (Heads("Blocks", ",d"), run.blocks),
        (Heads("Blocks that left the map", ",d"), run.blocks_left_map),
        (Heads("Blocks lost through the ground", ",d"), run.blocks_lost),
        (BOUND, run.reach_is_lower_bound),
    ]
    columns, forms = [Heads("Measure"), Heads("Value", "g")], [head.form for head, _ in measures]
    rows = [[head.label, value] for head, value in measures]
    yield Table("Runout", "The pictured run, given failure", columns, rows, forms)
    rows = [[then.time_s, *_extent(then), then.reach_angle_deg] for then in run.progress]
    yield Table(
        "Progress", "The pictured run through time", [Heads("Time, s", ".1f"), *EXTENT, ANGLE], rows
    )
    listed = (ensemble and ensemble.runs) or (
        results.invert.runout_members if results.invert else ()
    )
    members = enumerate(listed, 1)
    rows = [[n, *_extent(member), member.reach_is_lower_bound] for n, member in members]
    yield Table("Ensemble", "Each run of the ensemble", [Heads("Run", "d"), *EXTENT, BOUND], rows)


def _spread(ensemble: HazardResult) -> Iterator[Part]:
    designs = {"As it is": ensemble.assets} | {one.name: one.assets for one in ensemble.protections}
    heads = [
        Heads(label) for label in ("Volume, m³", "Energy, kJ", "Height, m", "Change in volume, m³")
    ]
    rows: list[list[Cell]] = [
        [
            asset.name,
            design,
            asset.chance(".0%"),
            f"{asset.volume_m3:,.0f}",
            f"{asset.energy_kj:,.0f}",
            f"{asset.height_m:.1f}",
            asset.volume_change_m3 and f"{asset.volume_change_m3:+,.0f}",
        ]
        for design, assets in designs.items()
        for asset in assets
    ]
    title = "At each asset, given failure: the median and the 90% range of the runs"
    yield Table(
        "Assets' ranges", title, [NAME, Heads("Design"), Heads("Runs that reach it"), *heads], rows
    )


def _empirical(run: RunoutResult) -> Iterator[Part]:
    rows: list[list[Cell]] = [
        [one.kind.capitalize(), f"{one.angle_deg:.0f}", f"{one.farthest_m:,.0f}"]
        for one in run.empirical
    ]
    columns = [
        Heads("Real events"),
        Heads("Reach angle, degrees"),
        Heads("On this ground, from the toe, m"),
    ]
    title = "For comparison: real events of this volume (Corominas, 1996), with their 90% range"
    yield Table("Empirical reach", title, columns, rows)


def _extent(run: Extent) -> list[float]:
    return [run.distance_m, run.width_m, run.front_elevation_m, run.farthest_m]


def _impact(hit: Impact) -> list[Cell]:
    chance: list[Cell] = [hit.probability] if isinstance(hit, Exposure) else []
    if isinstance(hit, Exposure) and hit.probability is None and hit.bounds:
        chance = ["{:.0%} to {:.0%}".format(*hit.bounds)]
    return [
        hit.name,
        *chance,
        hit.arrival_s,
        hit.volume_m3,
        hit.energy_kj,
        hit.speed_m_s,
        hit.height_m,
    ]
