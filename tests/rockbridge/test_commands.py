import json
import subprocess
import sys

import pandas as pd
import pytest
from support import answer, command, creeping_slab, write_toml

import rockbridge
from scenarios.verification.bench import on_incline
from scenarios.verification.dynamics import calendar_creep_case

KEYS = {
    "check": {"blocks", "volume_m3"},
    "fos": {"fos", "fos_dry"},
    "simulate": {"outcome", "displacement_mm"},
    "shake": {"displacement_mm"},
    "sweep": {"runs", "reused", "failed", "cases"},
    "runout": {
        "centre_of_mass_travel_m", "distance_m", "width_m", "front_elevation_m", "at_rest",
        "blocks_lost", "blocks_left_map", "max_overlap_m", "stepping_s",
    },
}  # fmt: skip


@pytest.fixture
def slab(tmp_path):
    more = {
        "bridges": {"cohesion_kpa": 50, "friction_deg": 40},
        "sweep": {"persistence": {"from": 0.98, "to": 1.0, "step": 0.01}},
        "shake": {"duration_s": 0.1},
        "runout": {"max_duration_s": 1},
    }
    return write_toml(tmp_path / "slab.toml", calendar_creep_case() | more)


@pytest.mark.parametrize("name", KEYS)
def test_each_command_gives_its_keys_and_speaks(slab, name, tmp_path):
    options = "--out", tmp_path / "out", "--workers", 1
    assert KEYS[name] <= set(answer(name, slab, *options))
    assert "Results are in" in command(name, slab, *options).stdout


def test_a_real_process_prints_only_json_into_the_default_folder(slab, tmp_path):
    program = [
        sys.executable,
        "-c",
        "from rockbridge.cli import app; app()",
        "fos",
        str(slab),
        "--json",
    ]
    done = subprocess.run(program, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["fos"] == pytest.approx(0.892, rel=0.01)
    assert (tmp_path / "results" / "slab" / "fos.h5").is_file()


def test_help_loads_no_numerical_library():
    probe = "import sys, rockbridge.cli; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", probe], check=False).returncode == 0


def test_the_history_has_a_row_a_day_and_the_rain_that_drove_it(tmp_path):
    rockbridge.simulate(creeping_slab(tmp_path, days=20), out=tmp_path / "out")
    history, rain = (
        pd.read_csv(path, index_col="date")
        for path in (tmp_path / "out/history.csv", tmp_path / "rain.csv")
    )
    assert list(history) == ["P1_mm", "P2_mm", "rain_mm"]
    assert list(history.index) == [f"2021-01-{day:02}" for day in range(1, 22)]
    assert history["rain_mm"].to_numpy() == pytest.approx(rain["rain_mm"][history.index].to_numpy())


def test_progress_says_once_that_it_is_done(slab, tmp_path):
    lines = command("simulate", slab, "--out", tmp_path).stderr.splitlines()
    assert lines[-1].startswith("Days: ") and lines[-2] != lines[-1]


def test_a_station_s_name_cannot_become_a_formula(slab, tmp_path):
    answer("simulate", slab, "--out", tmp_path, "--set", 'station.1.name="=1+1"')
    assert (tmp_path / "history.csv").read_text().startswith("date,'=1+1_mm\n")


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("fos", "joints.friction=30", ["joints.friction", "Did you mean 'friction_deg'"]),
        ("fos", "joints.friction_deg=95", ["joints.friction_deg", "less than 90"]),
        ("fos", "joints.friction_deg=nan", ["joints.friction_deg"]),
        ("fos", "rock.density_kg_m3=2.6", ["rock.density_kg_m3", "500"]),
        (
            "fos",
            "block.1.vertices=[[0,0,1],[1,0,1],[0,1,1],[1,1,1]]",
            ["block[1].vertices", "one plane"],
        ),
        (
            "fos",
            "block.1.vertices=[[0,0,-0.3],[1,0,1],[0,1,1],[1,1,1]]",
            ["block[1].vertices", "inside the ground"],
        ),
        ("fos", "block.1.fixed=true", ["slide", "nothing to move"]),
        ("simulate", "calendar.end=2019-01-01", ["calendar.end", "not after"]),
        ("simulate", "calendar={}", ["calendar", "no dates"]),
        ("simulate", "blast=[{ppv_mm_s=5}]", ["blast[1].date"]),
        ("sweep", "blast=[{ppv_mm_s=5}]", ["blast[1].date"]),
        ("fos", "water.rain=nope.csv", ["water.rain", "nope.csv", "relative"]),
        ("simulate", "water={gain_m_per_mm=0.1}", ["water.rain"]),
        ("sweep", "sweep.persistence.step=1e-9", ["sweep.persistence", "longer step"]),
        ("invert", "seed=1", ["monitoring.file", "--monitoring"]),
    ],
)
@pytest.mark.usefixtures("unpainted")
def test_a_bad_scenario_gets_one_message_and_harms_no_result(slab, tmp_path, name, change, words):
    out = tmp_path / "out"
    answer("fos", slab, "--out", out)
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    done = command(name, slab, "--out", out, "--set", change, "--json")
    assert (done.exit_code, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert all(word in done.stderr for word in [str(slab), *words]), done.stderr
    assert before == {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}


def test_an_unknown_scenario_lists_the_built_in_ones():
    done = command("check", "fenging")
    assert done.exit_code == 2
    assert "fengning" in done.stderr


def test_changed_input_is_never_answered_from_an_old_run(tmp_path):
    tables = creeping_slab(tmp_path, days=20)
    wet = rockbridge.fos(tables, out=tmp_path / "out")["fos"]
    rain = pd.read_csv(tmp_path / "rain.csv")
    rain.assign(rain_mm=0.0).to_csv(tmp_path / "rain.csv", index=False)
    dry = rockbridge.fos(tables, out=tmp_path / "out")
    assert wet < dry["fos"] == dry["fos_dry"]


def test_a_file_of_the_user_s_is_not_overwritten(tmp_path):
    (tmp_path / "fos.json").write_text("mine")
    with pytest.raises(rockbridge.InputError, match="not written by rockbridge"):
        rockbridge.fos(on_incline(30, 35), out=tmp_path)
    assert (tmp_path / "fos.json").read_text() == "mine"


def test_one_worker_and_two_give_the_same_sweep(slab, tmp_path):
    one, two = (answer("sweep", slab, "--out", tmp_path / str(n), "--workers", n) for n in (1, 2))
    assert one["cases"] == two["cases"]
    assert one["reused"] == two["reused"] == 0


@pytest.mark.parametrize("name", ["analyse", "invert", "rank", "sweep"])
@pytest.mark.usefixtures("unpainted")
def test_ground_that_only_a_runout_reads_is_refused_before_any_run(tmp_path, name):
    rockbridge.init(tmp_path)
    lines = (tmp_path / "terrain.asc").read_text().splitlines()
    lines[-1] = " ".join("0" for _ in lines[-1].split())  # a void along the far edge
    (tmp_path / "terrain.asc").write_text("\n".join(lines))
    lower = "{name='low', surface={point=[0, 2, 504], dip_deg=35, dip_direction_deg=180}}"
    changes = "--set", f"alternative=[{lower}]", "--set", "sweep.run=['fos', 'runout']"
    done = command(name, tmp_path, "--out", tmp_path / "out", *changes)
    assert done.exit_code == 2 and "exactly 0" in done.stderr
    assert not list(tmp_path.glob("out/runs/*"))
    assert command("check", tmp_path, "--out", tmp_path / "out").exit_code == 0


def test_readings_need_a_surface_that_can_creep(slab, tmp_path):
    with pytest.raises(rockbridge.InputError, match=r"slide\.viscosity_pa_s_m"):
        rockbridge.analyse(slab, "read.csv", set=["slide.viscosity_pa_s_m=0"], out=tmp_path)
