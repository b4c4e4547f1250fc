"""The GPU against the CPU. Without a GPU, one CPU thread stands in and tests the logic alone."""

import shutil
import sys

import gpu_stand_in
import numpy as np
import pytest
from support import answer, built, command, jointed_mass, quarry, write_toml

from dem.measures import all_touches
from scenarios.verification.bench import on_incline, run
from scenarios.verification.degrees import tan
from scenarios.verification.dynamics import calendar_creep_case

ON_GPU = {"device": "cuda"}


@pytest.fixture(scope="module", autouse=True)
def gpu():
    if shutil.which("nvidia-smi"):
        pytest.importorskip("dem.cuda.card")
    else:
        gpu_stand_in.install()


def test_it_finds_the_same_contacts():
    tables = jointed_mass((6, 5, 4))
    ours, theirs = (all_touches(built(tables | device)[1]) for device in (ON_GPU, {}))
    assert np.array_equal(ours.bodies, theirs.bodies)
    assert ours.area_m2.sum(axis=1) == pytest.approx(theirs.area_m2.sum(axis=1))
    assert ours.normals == pytest.approx(theirs.normals, abs=1e-9)


def test_a_slide_starts_as_on_the_cpu_and_repeats_to_the_bit():
    tables = jointed_mass((10, 10, 9)) | {"runout": {"max_duration_s": 1}}
    first, again, cpu = (run("runout", tables | d).arrays["poses"] for d in (ON_GPU, ON_GPU, {}))
    assert np.array_equal(first, again)
    assert np.abs(cpu[-1] - cpu[0]).max() > 0.5
    assert first[-1, :, :3].mean(axis=0) == pytest.approx(cpu[-1, :, :3].mean(axis=0), abs=0.005)


def test_a_runout_over_terrain_ends_and_is_mapped_as_on_the_cpu(tmp_path):
    """Rounding differs and a rockslide is chaotic, so only the mass as a whole can agree."""
    ours, theirs = (run("runout", quarry(tmp_path, 400) | device) for device in (ON_GPU, {}))
    assert ours.summary["blocks_lost"] == 0
    assert abs(ours.summary["energy"]["imbalance"]) < 0.05
    for key in ("centre_of_mass_travel_m", "blocks"):
        assert ours.summary[key] == pytest.approx(theirs.summary[key], rel=0.03)
    road, same = ours.summary["assets"][0], theirs.summary["assets"][0]
    assert road["arrival_s"] == pytest.approx(same["arrival_s"], rel=0.05)
    for layer in ("map/reached", "map/speed_m_s", "map/energy_j"):
        assert ours.arrays[layer].sum() == pytest.approx(theirs.arrays[layer].sum(), rel=0.15)


def test_creep_and_a_blast_move_the_stations_as_on_the_cpu():
    tables = calendar_creep_case()
    tables["blast"] = [{"date": tables["calendar"]["start"], "ppv_mm_s": 150}]
    ours, theirs = (run("creep", tables | device) for device in (ON_GPU, {}))
    assert theirs.summary["blast_slip_mm"] > 0.1
    assert ours.arrays["along_mm"] == pytest.approx(theirs.arrays["along_mm"], rel=1e-3)


def test_a_sweep_shares_the_gpu_and_gives_the_exact_safety_factors(tmp_path):
    frictions = list(range(20, 44, 3))
    sweep = {"sweep": {"vary": [{"key": "joints.friction_deg", "values": frictions}]}}
    path = write_toml(tmp_path / "a.toml", on_incline(30, 30) | sweep)
    result = answer("sweep", path, "--device", "cuda", "--out", tmp_path)
    exact = [tan(friction) / tan(30) for friction in frictions]
    assert [case["fos"] for case in result["cases"]] == pytest.approx(exact, rel=0.01)
    assert answer("sweep", path, "--out", tmp_path, "--workers", 1)["reused"] == 0


def test_without_its_packages_the_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "dem.cuda.card", None)
    path = write_toml(tmp_path / "a.toml", on_incline(30, 35))
    done = command("fos", path, "--device", "cuda", "--out", tmp_path / "out")
    assert (done.exit_code, (tmp_path / "out").exists()) == (2, False)
    assert "`cuda` extra" in done.stderr
