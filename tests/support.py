"""Scenarios and shapes that tests in several rooms share."""

import datetime
import itertools
import json

import numpy as np
import tomli_w
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

from rockbridge.cli import app
from scenarios.analyses.runout import RunoutCase
from scenarios.build.slope import build_slope
from scenarios.load import parse_scenario
from scenarios.site import resolve
from scenarios.verification.bench import blocks, box, on_incline, run, tilted

UTM = np.array([654_321.0, 5_432_109.0, 1234.0])


def moved(tables, azimuth_deg, shift=UTM):
    """The same scenario turned about the vertical and shifted."""
    turn = Rotation.from_euler("z", -azimuth_deg, degrees=True)

    def place(points):
        return (turn.apply(points) + shift).tolist()

    return tables | {
        "block": [b | {"vertices": place(b["vertices"])} for b in tables["block"]],
        "station": [s | {"position": place(s["position"])} for s in tables.get("station", [])],
        "fault": [
            f
            | {
                "point": place(f["point"]),
                "dip_direction_deg": (f["dip_direction_deg"] + azimuth_deg) % 360,
            }
            for f in tables.get("fault", [])
        ],
    }


def site_of(tables):
    return resolve(parse_scenario(tables))


def built(tables, for_runout=False):
    """A scenario's slope, and a fresh solver of it."""
    site = site_of(tables)
    slope = build_slope(site.runout_geometry if for_runout else site.geometry)
    return slope, slope.solver(site.strengths)


def jointed_mass(counts, seed=0, dip=40, friction=30):
    """Oblique blocks with no gaps between them, on a slope above a floor."""
    rng = np.random.default_rng(seed)
    cuts = [np.append(0, np.cumsum(rng.uniform(1.4, 2.6, n))) for n in counts]
    skew = np.array([[1, 0, 0], [0.18, 1, 0], [-0.25, 0.18, 1]])
    back = [cuts[0][-1] + 0.2 * cuts[1][-1] + 10, cuts[1][-1] / 2, 0]
    cells = itertools.product(*(itertools.pairwise(cut) for cut in cuts))
    mass = [tilted(box(*cell) @ skew - back, dip) for cell in cells]
    ground = [
        tilted(box((-120, 10), (-90, 90), (-10, 0)), dip),
        box((-20, 200), (-90, 90), (-10, 0)),
    ]
    return blocks(mass, ground, 2500, friction)


def small_slides(shortcuts):
    """Sixteen runouts, since one's travel moves by 3% with any change at all."""
    settings = {"runout": {"shortcuts": shortcuts, "max_duration_s": 7}}
    return [run(RunoutCase.of, jointed_mass((6, 5, 4), seed) | settings) for seed in range(16)]


def mean_travel_m(runouts):
    return np.mean([one.centre_of_mass_travel_m for one in runouts])


def creeping_slab(folder, days=240):
    """One slab of 10 m on 35 degrees under stormy rain: small enough to run the whole chain on."""
    rng, start = np.random.default_rng(1), datetime.date(2021, 1, 1)
    dates = np.datetime64(start) + np.arange(-60, days + 1)
    wet = 1 + np.sin(np.arange(len(dates)) / 20)
    rain = (rng.gamma(0.4, 8, len(dates)) * wet).round(1)
    (folder / "rain.csv").write_text(
        "date,rain_mm\n" + "".join(f"{d},{r}\n" for d, r in zip(dates, rain, strict=True))
    )
    top = tilted(np.array([[-8.0, 0, 10], [8.0, 0, 10]]), 35).tolist()
    return on_incline(35, 22, 30e3, width=40, height=10) | {
        "name": "slab",
        "bridges": {"cohesion_kpa": 600, "friction_deg": 40},
        "slide": {"viscosity_pa_s_m": 1e12, "persistence": 0.955},
        "station": [
            {"name": name, "position": at} for name, at in zip(("P1", "P2"), top, strict=True)
        ],
        "water": {"rain": str(folder / "rain.csv"), "gain_m_per_mm": 0.02},
        "calendar": {"start": start, "end": start + datetime.timedelta(days)},
        "runout": {"max_duration_s": 5, "members": 3},
    }


def quarry(folder, blocks):
    """A jointed slab on a face of 50 degrees, over a floor with a road on it."""
    x, y = np.meshgrid(np.arange(-40, 90, 2.0), np.arange(-50, 51, 2.0))
    z = np.clip(-1.2 * x, 0, 30) + 0.2 * np.sin(y / 5)
    np.savetxt(folder / "quarry.xyz", np.c_[x.ravel(), y.ravel(), z.ravel()])
    sets = {"A": (40, 90), "B": (85, 0), "C": (60, 270)}
    surface = {"point": [-5, 0, 6], "dip_deg": 40, "dip_direction_deg": 90}
    return {
        "rock": {"density_kg_m3": 2600},
        "joints": {"friction_deg": 25},
        "terrain": {"file": str(folder / "quarry.xyz"), "friction_deg": 30},
        "joint_set": [
            {"name": name, "dip_deg": dip, "dip_direction_deg": towards, "spacing_m": [0.8, 1.2]}
            for name, (dip, towards) in sets.items()
        ],
        "slide": {"outline": [[-36, -8], [0, -10], [0, 10], [-36, 8]], "surface": surface},
        "asset": [{"name": "road", "line": [[5, -40], [5, 40]]}],
        "runout": {"blocks": blocks, "max_duration_s": 8},
    }


def write_toml(path, tables):
    path.write_text(tomli_w.dumps(tables), encoding="utf-8")
    return path


def command(*arguments):
    """Run the command line in this process."""
    return CliRunner().invoke(
        app, [str(argument) for argument in arguments], catch_exceptions=False
    )


def answer(*arguments):
    done = command(*arguments, "--json")
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout)
