"""What a small command loads, and what it leaves when it fails."""

import json
import subprocess
import sys

import pytest

import rockbridge
from dem.solver import UnstableError
from rockbridge.session import Session
from scenarios.analyses.safety import FosCase
from scenarios.load import parse_scenario
from scenarios.verification.bench import on_incline
from scenarios.verification.degrees import tan

LONE_BLOCK = """
import json, sys, rockbridge
found = rockbridge.fos(json.loads(sys.argv[1]), out=sys.argv[2])
print(json.dumps([found["fos"], list(sys.modules)]))
"""


def test_a_lone_block_runs_from_the_disk_cache_without_heavy_libraries(tmp_path):
    rockbridge.fos(tables := on_incline(30, 35), out=tmp_path / "first")
    command = [sys.executable, "-c", LONE_BLOCK, json.dumps(tables), tmp_path / "second"]
    factor, modules = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert factor == pytest.approx(tan(35) / tan(30), rel=0.005)
    compiler = "numba.np.arraymath"
    heavy = {compiler, "scipy.linalg", "scipy.sparse", "pandas", "matplotlib", "torch"}
    assert not heavy & set(modules)


def test_a_failed_fos_sets_the_earlier_answer_aside(tmp_path, monkeypatch):
    def broken(*_):
        raise UnstableError("it did not converge")

    earlier, tables = rockbridge.fos(on_incline(30, 35), out=tmp_path), on_incline(30, 25)
    monkeypatch.setattr(FosCase, "simulate", broken)
    with pytest.raises(rockbridge.RunError):
        rockbridge.fos(tables, out=tmp_path)
    assert not (tmp_path / "fos.json").exists()
    assert json.loads((tmp_path / "earlier/fos.json").read_text())["fos"] == earlier["fos"]


def test_many_given_blocks_are_held_as_arrays_and_give_the_same_answers(tmp_path, monkeypatch):
    tables = on_incline(30, 35) | {"runout": {"max_duration_s": 1}}
    tables["block"][0]["velocity_m_s"] = [3**0.5, 0, -1]
    monkeypatch.setattr("rockbridge.session.MOST_STORED_BLOCKS", 1)
    monkeypatch.setattr("scenarios.site.MOST_STORED_BLOCKS", 1)
    braking_m_s2 = 9.81 * (tan(35) * 3**0.5 - 1) / 2
    travel_m = rockbridge.runout(tables, out=tmp_path)["centre_of_mass_travel_m"]
    assert travel_m == pytest.approx(2 - braking_m_s2 / 2, rel=0.02)
    work = Session(tables, {})
    assert parse_scenario(work.tables).block == parse_scenario(tables).block
    assert len(tables["block"]) == 2
