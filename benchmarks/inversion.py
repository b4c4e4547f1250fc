"""How often the back-analysis is right, on fresh runs of the engine that it never saw.

    python benchmarks/inversion.py [--runs 100] [--others 25] [--seed N]

Two slopes. Each has `--runs` truths from the prior, and `--others` of each other kind. Every truth
is read with noise, gaps, outliers and station-to-station differences.
"""

import argparse
import datetime
from dataclasses import replace
from pathlib import Path

import numpy as np

from backanalysis.inversion.calibration import calibrate
from backanalysis.inversion.confirmation import site_of
from backanalysis.inversion.inference import infer
from backanalysis.inversion.observations import Observations
from backanalysis.inversion.prior import Scales
from backanalysis.inversion.readings import Series
from rockbridge.session import session
from scenarios.analyses.creep import CreepCase
from scenarios.analyses.safety import FosCase
from scenarios.orientation import line

DAYS, START = 365, datetime.date(2021, 1, 1)
OTHER_KINDS = "plain", "other hydrology", "other creep law", "finer cut"


def slopes(folder):
    """A stepped slide in a benched cut, and a wedge under a plain face, each with its own rain."""
    sets = {"A": (36, 90, 3), "B": (85, 95, 2), "C": (88, 0, 3)}
    common = {
        "joint_set": [
            {
                "name": name,
                "dip_deg": dip,
                "dip_direction_deg": azimuth,
                "spacing_m": spacing,
                "persistence": 0.5,
            }
            for name, (dip, azimuth, spacing) in sets.items()
        ],
        "calendar": {"start": START, "end": START + datetime.timedelta(DAYS)},
        "rock": {"density_kg_m3": 2600},
    }
    cut = {
        "dip_direction_deg": 90,
        "face_dip_deg": 70,
        "bench_height_m": 12,
        "benches": 4,
        "berm_width_m": 4,
    }
    stairs = {
        "outlet": [0, 0, 0],
        "direction_deg": 90,
        "tread": "A",
        "riser": "B",
        "tread_length_m": 22,
        "riser_height_m": 4,
    }
    steps = common | {
        "name": "steps",
        "joints": {"cohesion_kpa": 20, "friction_deg": 22},
        "bridges": {"cohesion_kpa": 700, "friction_deg": 40},
        "terrain": {"cut": cut},
        "slide": {
            "outline": [[-48, -15], [0, -15], [0, 15], [-48, 15]],
            "surface": stairs,
            "viscosity_pa_s_m": 1e12,
            "blocks": 40,
        },
        "station": [{"name": "P1", "position": [-12, 0]}, {"name": "P2", "position": [-35, 5]}],
    }
    planes = [
        {"point": [0, 0, 0], "dip_deg": dip, "dip_direction_deg": azimuth}
        for dip, azimuth in ((52, 50), (56, 135))
    ]
    wedge = common | {
        "name": "wedge",
        "joints": {"cohesion_kpa": 5, "friction_deg": 24},
        "bridges": {"cohesion_kpa": 250, "friction_deg": 36},
        "terrain": {"cut": {"dip_direction_deg": 90, "face_dip_deg": 75, "bench_height_m": 35}},
        "slide": {
            "outline": [[-45, -45], [0, -45], [0, 45], [-45, 45]],
            "surface": planes,
            "viscosity_pa_s_m": 5e11,
            "blocks": 30,
        },
        "station": [{"name": "P1", "position": [-12, 0]}, {"name": "P2", "position": [-20, 3]}],
    }
    dates = np.datetime64(START) + np.arange(-120, DAYS + 1)
    for seed, (tables, drainage_days) in enumerate(((steps, 30), (wedge, 15))):
        season = 1 + 0.9 * np.sin(2 * np.pi * np.arange(len(dates)) / 365 + 2.5 * seed + 3)
        rain_mm = np.random.default_rng(seed).gamma(0.25, 10, len(dates)) * season
        path = folder / f"rain-{tables['name']}.csv"
        path.write_text(
            "date,rain_mm\n"
            + "".join(f"{d},{r:.1f}\n" for d, r in zip(dates, rain_mm, strict=True))
        )
        yield tables | {"water": {"rain": str(path), "drainage_days": drainage_days}}


def survey(along_mm, known, rng, scatter=0.2):
    """Readings of a history: 4 to 366 of them, perhaps starting late, with gaps and outliers."""
    first = rng.choice([0, rng.integers(0, DAYS // 3)])
    days = np.unique(
        np.linspace(first, DAYS, int(np.exp(rng.uniform(np.log(4), np.log(DAYS))))).round()
    )
    series, nets_mm = {}, {}
    direction = line(known.model.sliding_azimuth_deg, known.model.sliding_plunge_deg)
    for n in rng.permutation(2)[: rng.choice([1, 2, 2, 2])]:
        at = days[rng.random(len(days)) > (0.15 if len(days) > 12 else 0)]
        seen_mm = along_mm[at.astype(int), n] * np.exp(scatter * rng.normal()) + rng.normal(
            0, 2.0, len(at)
        )
        seen_mm += (rng.random(len(at)) < (0.01 if len(at) > 30 else 0)) * rng.normal(
            0, 60, len(at)
        )
        ends = max(len(at) // 10, 1)
        series[f"P{n + 1}"] = Series(at, seen_mm)
        nets_mm[f"P{n + 1}"] = (np.median(seen_mm[-ends:]) - np.median(seen_mm[:ends])) * direction
    return Observations(series, nets_mm, direction)


def drawn(known, kind, rng):
    """A site with values from the prior, changed as its kind says, or None if it cannot be."""
    prior, site, timeline = known.prior, known.site, known.site.timeline
    slope = prior.slopes(rng.normal(size=(1, len(prior.names))), Scales(300, 0, 0), timeline)
    factor = prior.settings.viscosity_factor ** rng.uniform(-1, 1)
    slope, own = slope.but(viscosity_pa_s_m=slope.law.viscosity_pa_s_m * factor), slope.hydrology
    store = timeline.hydrology._replace(gain_m_per_mm=own[0], drainage_days=own.drainage_days)
    if kind in ("plain", "other creep law"):
        slope = slope.but(rate_effect=np.full(1, 1e3), persistence_growth_per_m=np.zeros(1))
    if kind == "plain":  # the scenario's own laws: one store, and Bingham's line to a gain of 0.25
        slope = replace(slope.but(fast_strength_gain=np.full(1, 0.25)), hydrology=store.arrays())
    if kind == "other hydrology":  # two stores side by side, and storms that partly run off
        soaked = replace(timeline, rain_mm=30 * np.tanh(timeline.rain_mm / 30))
        stores = store._replace(drainage_days=own.drainage_days * np.array([0.15, 2.0]))
        gauge_m = soaked.heads_m(stores) @ [0.8, 0.4]
        timeline = replace(timeline, rain_mm=None, gauge_m=gauge_m, has_piezometer=True)
    worst_fos = rng.uniform(1 / (1 + slope.law.fast_strength_gain), 1)
    surrogate = known.surrogate.on(timeline)
    demand = surrogate.demand(slope.hydrology)
    slope = slope.but(persistence=(demand.critical + (1 - worst_fos) * demand.per_fos).min(axis=0))
    slip_mm, collapse_day = surrogate.histories(slope)
    stands = collapse_day[0] > DAYS and 15 < slip_mm[-1, 0] < 1000
    finer = {"seed": 7, "slide.blocks": 3 * site.geometry.source.blocks}
    site = site.changed(finer if kind == "finer cut" else {}, timeline)
    return site_of(site, slope) if stands and 0 < slope.law.persistence[0] < 1 else None


def as_power_law(along_mm, rng):
    """Bingham's rates, which go as the overstress, to a power from 0.6 to 3, at the same peak."""
    rates = np.diff(along_mm, axis=0, prepend=along_mm[:1])
    shares = np.where(rates > 0.01 * rates.max(), rates / rates.max(), 0)
    return np.cumsum(rates.max() * shares ** np.exp(rng.uniform(np.log(0.6), np.log(3))), axis=0)


def truths(known, executor, kind, count, rng):
    """Runs that creep 20 mm or more, each with its final JPR and its safety factor there."""
    found = []
    while len(found) < count:
        if not (site := drawn(known, kind, rng)):
            continue
        (run,) = executor.map([CreepCase.of(site)], "truths")
        if getattr(run, "outcome", "") != "creeping":
            continue
        along_mm, law = run.arrays["along_mm"], site.strengths.surface
        along_mm = as_power_law(along_mm, rng) if kind == "other creep law" else along_mm
        if np.isfinite(along_mm).all() and (along_mm[-1] - along_mm[DAYS // 3]).mean() > 20:
            k = min(law.persistence + law.persistence_growth_per_m * run.surface_slip_mm / 1e3, 1)
            case = FosCase.of(site.changed({"slide.persistence": k}), wet_only=True)
            found.append((k, executor.one(case, "Safety factor").fos, along_mm))
    return found


def score(known, executor, cases, rng):
    """A row for each truth: refused, three errors in JPR, and whether the intervals hold it."""
    rows = []
    for k, fos, along_mm in cases:
        found = infer(known, survey(along_mm, known, rng), executor).result
        if found.verdict != "identified":
            print(f"  refused: {found.reason}")
            rows.append([1, *[np.nan] * 6])
            continue
        ours, others = found.persistence, found.comparison
        errors = [abs(one.median - k) for one in (ours, others.lstm, others.prior)]
        held = ours.low <= k <= ours.high, found.fos.low <= fos <= found.fos.high
        rows.append([0, *errors, *held, fos < found.fos.low])
    return rows


def refusals(known, executor, cases, rng):
    """How often still and uphill readings get the verdicts that they should."""
    for sign, wanted in ((0, "upper_bound_only"), (-1, "model_does_not_fit")):
        seen = [survey(sign * along_mm, known, rng) for *_, along_mm in cases[:40]]
        hits = [infer(known, one, executor).result.verdict == wanted for one in seen]
        print(f"  {'Uphill' if sign else 'Still'}: {wanted} {sum(hits)} times in {len(hits)}")


def report(title, rows):
    refused, ours, lstm, prior, hit, fos_hit, unsafe = np.nanmean(rows, axis=0)
    print(
        f"{title}: {len(rows)} truths, {refused:.0%} refused; mean JPR error {ours:.4f} (LSTM "
        f"alone {lstm:.4f}, prior {prior:.4f}); coverage {hit:.0%} JPR, {fos_hit:.0%} safety "
        f"factor, which is below its interval in {unsafe:.0%}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--others", type=int, default=25)
    parser.add_argument("--seed", type=int, default=1, help="of the truths and their readings")
    parser.add_argument("--slope", choices=["steps", "wedge"], help="default: both")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--out", type=Path, default=Path("results/inversion-benchmark"))
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    rows = {kind: [] for kind in OTHER_KINDS}
    for number, tables in enumerate(slopes(args.out)):
        if args.slope not in (None, tables["name"]):
            continue
        options = {"out": args.out / tables["name"], "workers": args.workers}
        with session(tables, options) as work, work.writing():
            executor, rng = work.executor, np.random.default_rng([args.seed, number])
            known = calibrate(work.site, work.model, executor)
            if cases := truths(known, executor, "prior", args.runs, rng):
                report(tables["name"], score(known, executor, cases, rng))
                refusals(known, executor, cases, rng)
            for kind, scored in rows.items():
                cases = truths(known, executor, kind, args.others, rng)
                scored += score(known, executor, cases, rng)
    for kind, scored in rows.items():
        if scored:
            report(kind.capitalize(), scored)


if __name__ == "__main__":
    main()
