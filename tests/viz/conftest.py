"""A small results folder made by hand: twelve cubes that slide down a ramp, in UTM coordinates."""

import html
import itertools
import re
from types import SimpleNamespace

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from scenarios.folder import Folder
from scenarios.results import Result
from scenarios.results.runs import EnergyBalance, FosResult, RunoutResult
from scenarios.store import Run, encode
from viz.report import page, write_report
from viz.results import Results
from viz.scene.render import Renderer
from viz.sections.parts import Picture

ORIGIN = np.array([612_000.25, 5_183_000.75, 1000.0])
CELL_M, COLUMNS, ROWS = 2.0, 50, 30
EXTENT = {"distance_m": 52.0, "farthest_m": 56.0, "width_m": 16.0, "front_elevation_m": 1000.0}
EXTENT |= {"reach_is_lower_bound": False}
FACTORS = "persistence", "viscosity_factor", "head_factor", "drainage_factor", "growth_per_m"
HOSTILE = '=1+1</script><img src=x onerror="window.hacked=1">$\\frac{$ %%d ^J\n0\nEOF'


def estimate(median, half):
    return {"median": median, "low": median - half, "high": median + half}


def height_m(east_m):
    return np.interp(east_m, [0, 40, 100], [30, 0, 0])


def scene_arrays(frames):
    cube = trimesh.creation.box([4, 4, 4])
    plan_m = np.array(list(itertools.product([8, 12, 16], [24, 28, 32, 36])), float)
    # The front row goes farthest, so joints between rows part and those within a row do not.
    east_m = plan_m[:, 0] * (1 + np.linspace(0, 3.5, 9)[:frames, None])
    centres_m = np.stack(np.broadcast_arrays(east_m, plan_m[:, 1], height_m(east_m) + 3.5), -1)
    turns = Rotation.from_euler("y", np.arange(frames)[:, None] * 45, degrees=True)
    quaternions = np.repeat(turns.as_quat(scalar_first=True)[:, None], 12, axis=1)
    ground_m = [
        [x, y, height_m(x)]
        for west, east in ((0, 20), (20, 40), (40, 100))
        for x, y in ((west, 0), (east, 0), (east, 60), (west, 60))
    ]
    return {
        "block_vertices_m": np.tile(cube.vertices, (12, 1)),
        "vertex_block": np.repeat(np.arange(12), 8),
        "block_triangles": np.concatenate([cube.faces + 8 * n for n in range(12)]),
        "block_volume_m3": np.full(12, 64.0),
        "poses": np.concatenate([centres_m + ORIGIN, quaternions], axis=2),
        "ground_corners_m": ground_m + ORIGIN,
        "ground_corner_start": np.array([0, 4, 8, 12]),
        "ground_kind": np.array([1, 0, 0]),
        "direction": np.array([0.8, 0, -0.6]),
    }


def map_arrays(**layers):
    x_m, y_m = (CELL_M * (np.arange(count) + 0.5) for count in (COLUMNS, ROWS))
    ground_m = np.tile(height_m(x_m) + ORIGIN[2], (ROWS, 1))
    ground_m[-1, -1] = np.nan
    layers |= {"x_m": x_m + ORIGIN[0], "y_m": y_m + ORIGIN[1], "ground_m": ground_m}
    return {f"map/{name}": layer for name, layer in layers.items()}


def back_analysis(verdict, station, label):
    summary = {
        "verdict": verdict,
        "reason": "Because of the readings.",
        "fitted_stations": [station],
        "noise_mm": 2.0,
        "published": {"persistence": 0.95, "fos": 0.975},
        "notes": ["a note on the readings"],
        "warnings": ["a warning on the fit"],
        "readings": {"file": "readings.csv", "replaces_scenarios": False, "stale": False}
        | {"first": "2024-01-01", "judged_on": "2024-03-04"}
        | dict.fromkeys(("last", "last_fitted"), "2024-03-01"),
    }
    arrays = {"readings/0": np.array([[0, 5.0], [30, 34], [60, 68]]), "head_m": np.ones(61)}
    if verdict == "upper_bound_only":
        summary["persistence_upper_bound"] = 0.871
    if verdict == "identified":
        state = {
            "persistence": estimate(0.937, 0.01),
            "cohesion_kpa": estimate(111, 10),
            "friction_deg": estimate(21.5, 0.3),
            "fos": estimate(0.96, 0.02),
        }
        event = {"name": label, "days": 30, "runs": 20, "collapses": 20, "movement_mm": None}
        summary |= state | {
            "runout_m": estimate(52, 8),
            "runout_members": [EXTENT | {"farthest_m": m} for m in (56.0, 71.0)],
            "runout_width_m": estimate(16, 2),
            "persistence_range": {"low": 0.812, "high": 0.984},
            "comparison": dict.fromkeys(
                ("prior", "likelihood", "likelihood_fos"), estimate(0.94, 0.03)
            )
            | {"fos_equals_one": 0.92},
            "stages": [state | {"start": "2024-01-01", "end": "2024-03-01"}],
            "confirming_run": dict.fromkeys(FACTORS, 1.0)
            | {"outcome": "creeping", "last_date": None, "rmse_mm": {station: 1.8}},
            "what_if": [event | {"probability_of_collapse": 1.0}],
            "doing_nothing": [
                event | {"name": "Doing nothing", "collapses": 3, "probability_of_collapse": 0.15}
            ],
        }
        arrays["confirming_mm"] = np.arange(61.0)[:, None]
    return summary, arrays


def make_runs(verdict="identified", label="Road"):
    station, crs = f"P {label}", "EPSG:32632"
    settings = {
        "name": f"{label} wall",
        "remark": f"Made up, above {label}.",
        "seed": 7,
        "project": {"name": f"{label} bypass", "author": "The designer", "revision": label[:40]},
        "joints": {"friction_deg": 25, "normal_stiffness_gpa_m": 4.0},
        "joint_set": [
            {"name": label, "dip_deg": 30, "dip_direction_deg": 90, "spacing_m": [0.5, 2.0]}
            | {"scatter_deg": 0, "persistence": 0.6}
        ],
        "slide": {"viscosity_pa_s_m": 2e12},
        "sweep": {"vary": [{"key": "joints.friction_deg", "distribution": "normal"}]},
        "alternative": [{"name": "Low"}],
        "what_if": [{"name": label}],
        "monitoring": {"file": "/home/someone/readings.csv"},
        "station": [{"name": station}],
        "asset": [{"name": label, "line": (ORIGIN[:2] + np.array([[60, 5], [60, 55]])).tolist()}],
    }
    model = dict.fromkeys(("blocks", "volume_m3", "joints", "highest_head_m"), 12) | {
        "source_volume_m3": None,
        "block_size_m": {"least": 4, "median": 4, "most": 4},
        "sliding_azimuth_deg": 90,
        "sliding_plunge_deg": 37,
        "surface": None,
        "blasts": [],
        "crs": crs,
        "joint_sets": [{"name": label, "dip_deg": 30, "dip_direction_deg": 90}],
        "face": {"dip_deg": 37, "dip_direction_deg": 90},
        "spacing_scale": 2.0,
        "stations": {
            station: {"position": (ORIGIN + np.array([16, 24, 23.5])).tolist(), "on_slide": True}
        },
        "calendar": {"start": "2024-01-01", "end": "2024-03-01"},
        "inputs": {"readings.csv": "ab12" * 16},
        "warnings": [],
    }
    outline_m = ORIGIN[:2] + np.array([[6, 22], [18, 22], [18, 38], [6, 38]])
    reached = np.zeros((ROWS, COLUMNS), bool)
    reached[11:19, 3:37] = reached[19:22, 30:33] = True  # lopsided, so that a flip would show
    layers = {"energy_j": 5e6, "speed_m_s": 9.0, "height_m": 3.5, "deposit_m": 0.5}
    layers = {name: reached * value for name, value in layers.items()}
    hit = {"name": label, "arrival_s": 3.2, "volume_m3": 256.0, "energy_kj": 5000.0}
    hit |= {"speed_m_s": 9.0, "height_m": 3.5}
    runout = (
        dict.fromkeys(RunoutResult.model_fields.keys() - Result.model_fields.keys(), 0) | EXTENT
    )
    runout |= {"energy": dict.fromkeys(EnergyBalance.model_fields, 0), "azimuth_deg": 90}
    runout |= {"front_position": None, "release": None, "mobility": None, "empirical": []}
    runout |= {"crs": crs, "assets": [hit], "progress": [], "stations": model["stations"]}
    motion = {
        "time_s": np.arange(9) * 0.5,
        "speed_m_s": np.full((9, 12), 9.0),
        "released": np.ones(12, bool),
        "left_map": np.zeros(12, bool),
        "joint_bodies": np.array([[0, 1], [0, 4], [11, 12]]),
        "joint_centres_m": ORIGIN + np.array([[8, 26, 27.5], [10, 24, 26], [16, 36, 19.5]]),
    }
    outcomes = {0.8: "stable", 0.94: "creeping", 1.0: "collapsed"}
    cases = [{"persistence": k, "fos": 4.7 - 4 * k, "outcome": o} for k, o in outcomes.items()]
    low = {"name": "Low", "verdict": "model_does_not_fit", "persistence": estimate(0.777, 0.01)}
    low |= {"reason": "It is outside.", "weight": 0, "runout_m": 60, "runout_width_m": 20}
    stages = {
        "rank": ({"surfaces": [low], "governing": "Low", "readings_digest": ""}, {}),
        "check": (model, scene_arrays(1) | map_arrays() | {"outline_m": outline_m}),
        "sweep": (
            {"cases": cases, "runs": 3, "reused": 0, "failed": 0},
            {"1/along_mm": np.arange(61.0)[:, None]},
        ),
        "invert": back_analysis(verdict, station, label),
        "runout": (
            runout,
            scene_arrays(9)
            | {"outline_m": outline_m}
            | motion
            | map_arrays(reached=reached, **layers),
        ),
        "hazard": (
            {
                "crs": crs,
                "members": 4,
                "farthest_m": estimate(63, 10),
                "assets": [hit | {"probability": 0.25}],
            },
            map_arrays(probability=reached * np.where(np.arange(COLUMNS) < 20, 1, 0.25), **layers),
        ),
    }
    labels = {key: settings[key] for key in ("name", "remark")}
    return {
        s: Run(labels | summary, arrays, dict(settings)) for s, (summary, arrays) in stages.items()
    }


def weekly_runs(verdict="identified", label="Road", chance=0.03, weeks=8, **more):
    """With a fit, an outlook and earlier answers, which `make_runs` lacks as release 0.1.0 did."""
    runs, station = make_runs(verdict, label), f"P {label}"
    summary, arrays = runs["invert"].summary, runs["invert"].arrays
    ahead = [
        estimate(68 + n, 2 + n / 3) | {"date": str(np.datetime64("2024-03-01") + n)}
        for n in range(1, 31)
    ]
    rain = {"driver": "rain", "days": 3, "already_moving": False, "starts_to_move": 41.3}
    rain |= {"collapse_possible": 180.0, "collapse_likely": None, "tried_up_to": 400.0}
    earlier = [
        {"last_read": str(np.datetime64("2024-03-01T00:00") - np.timedelta64(7 * n, "D"))}
        | {"verdict": "upper_bound_only", "alarm": n == 3}
        for n in range(weeks, 0, -1)
    ]
    for n, one in enumerate(earlier[2:]):
        one |= {"verdict": "identified", "persistence": estimate(0.93 + np.sin(n / 9) / 99, 0.02)}
        one |= {"fos": estimate(0.97, 0.02), "fos_now": estimate(1 + np.sin(n / 8) / 40, 0.02)}
        one |= {"probability_of_collapse": 0.02 * (n % 2), "outlook_days": 30}
    summary |= {
        "outlook": {"days": 30, "probability_of_collapse": chance, "stations": {station: ahead}}
        | {"water": "ensemble", "probability_by_model": chance, "model_weight": 0.6}
        | {"thresholds": [rain]},
        "fit": {"rmse_mm": {station: 2.4}, "explained": 0.64, "grade": "good"},
        "changes": [f"{station} has moved 7 mm since the last analysis."],
        "earlier": earlier,
    }
    if verdict == "model_does_not_fit":
        arrays["nearest_mm"] = np.arange(61.0)[:, None] / 2
    if verdict == "identified":
        summary |= {
            "fos_now": estimate(1.04, 0.02),
            "meaning": "It stands still now, and creeps in wet spells.",
            "collapse_fos": 0.8,
            "unknowns": {"slide.fast_strength_gain": {"median": 0.25, "low": 1 / 9, "high": 1.0}},
            "highest_head_m": estimate(9.5, 2),
            "variance_shares": {"wander": 0.2, "datum": 0.5},
            "sampling": {"draws": 4000, "effective_draws": 212.3}
            | {"lstm_agrees": True, "groups_agree": False},
            "doing_nothing": [],
        }
        summary["comparison"]["lstm"] = estimate(0.935, 0.02)
        summary["confirming_run"] |= {"slowed": 4.0}
        summary["confirming_run"]["settings"] = {"water.soil_mm": 55.0, "water.new_lag_days": 2.0}
        days, band = np.arange(61.0), np.array([[-0.01], [0], [0.01]])
        arrays["through_time/day"] = days
        arrays["through_time/persistence"] = 0.93 + days / 9000 + band
        arrays["through_time/fos"] = 1 + 0.04 * np.cos(days / 10) + 2 * band
    summary |= more
    return runs


def design_runs(factors, label="Road", bare=None, fos=None, **more):
    """`factors` and `bare`, which are without the anchors, are by load case."""
    runs, targets = make_runs(label=label), {"dry": 1.5, "wet": 1.3, "seismic": 1.1}
    cases = [
        {"name": kind + ", supported" * bool(bare), "loads": "some water", "fos": factor}
        | {"target": targets[kind], "passes": factor >= targets[kind]}
        | {"fos_without_anchors": bare and bare[kind]}
        for kind, factor in factors.items()
    ]
    summary = {"load_cases": cases, "anchors": 4 * bool(bare)} | more
    kept, settings = {s: runs[s] for s in ("check", "runout", "hazard")}, runs["check"].settings
    if fos:
        wet = {name: 0 for name, field in FosResult.model_fields.items() if field.is_required()}
        wet |= {"energy": runs["runout"].summary["energy"], "rockfall_blocks": [], "criterion": ""}
        wet |= {"fos": factors["wet"], "bracket": [0, 9], "mechanism": "sliding"}
        kept["fos"] = Run(wet | fos, scene_arrays(2), settings)
    return kept | {"design": Run(summary, {}, settings)}


def save(path, runs, then=lambda folder: folder.path):
    with Folder(path) as folder:
        for stage, run in runs.items():
            folder.write(f"{stage}.h5", encode(run))
        return then(folder)


def report_of(path, runs, forecast=None):
    def write(folder):
        results = Results(folder.path, "check" if "check" in runs else None)
        results.forecast = forecast
        return write_report(folder, results)

    return save(path, runs, write)


def words(report):
    text = re.sub(r"(?s)<(script|style|title).*?</\1>", "", report.read_text(encoding="utf-8"))
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", text)).split())


@pytest.fixture(scope="session")
def site():
    tools = {"runs": make_runs, "save": save, "report": report_of, "words": words}
    tools |= {"weekly": weekly_runs, "design": design_runs}
    return SimpleNamespace(**tools, origin_m=ORIGIN, hostile=HOSTILE)


@pytest.fixture
def no_pictures(monkeypatch):
    """They take nearly all of a report's time."""
    parts_of = page.parts_of
    monkeypatch.setattr(
        page, "parts_of", lambda r: (p for p in parts_of(r) if type(p) is not Picture)
    )
    monkeypatch.setattr(Renderer, "pictures", lambda *_: [b"", b""])


@pytest.fixture
def no_gl(tmp_path, monkeypatch):
    """In a new process, PyVista dies as it does without OpenGL: with no exception to catch."""
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken" / "pyvista.py").write_text("import os; os._exit(139)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "broken"))
