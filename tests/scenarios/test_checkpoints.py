"""Long runs that are cut off go on to the same bits."""

import datetime

import batches
import numpy as np
import pytest
from support import answer, creeping_slab, quarry, site_of, write_toml

from scenarios.analyses.case import Means
from scenarios.analyses.creep import CreepCase
from scenarios.analyses.runout import RunoutCase
from scenarios.build.slope import build_slope
from scenarios.execution import checkpoint
from scenarios.execution.cache import RunCache
from scenarios.store import Run, read_run

ALWAYS = "from scenarios.execution import checkpoint as k; k.EVERY_S, k.MOST_SHARE = 0, 1e9"


@pytest.fixture(autouse=True)
def at_every_chance(monkeypatch):
    monkeypatch.setattr(checkpoint, "EVERY_S", 0)
    monkeypatch.setattr(checkpoint, "MOST_SHARE", 1e9)


def case_of(kind, folder):
    if kind == "runout":
        tables = quarry(folder, 150)
        tables["runout"]["max_duration_s"] = 6
    else:
        tables = creeping_slab(folder, days=90)
        tables["slide"] |= {"persistence": 0.945, "persistence_growth_per_m": 0.05}
        days = (tables["calendar"]["start"] + datetime.timedelta(n) for n in range(3, 90, 9))
        tables["blast"] = [
            {"date": d, "ppv_mm_s": 5 + 60 * (n % 4 == 3)} for n, d in enumerate(days)
        ]
    return (RunoutCase if kind == "runout" else CreepCase).of(site_of(tables))


def run(case, cache=None, tick=lambda done: None):
    means = Means(1, tick, cache and cache.checkpoints(case.name))
    return Run.of(case.run(build_slope(case.geometry), means), {})


def bits(run):
    summary = {key: value for key, value in run.summary.items() if key != "stepping_s"}
    return summary, {name: array.tobytes() for name, array in run.arrays.items()}


def cut_off(case, cache, at):
    """Returns the first tick that it heard."""
    ticks = []

    def tick(done):
        ticks.append(done)
        if done >= at:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(case, cache, tick)
    return ticks[0]


@pytest.mark.parametrize(("kind", "cuts"), [("creep", range(7, 90, 11)), ("runout", (1, 2, 4, 5))])
def test_a_run_goes_on_to_the_same_bits(kind, cuts, tmp_path):
    case, cache = case_of(kind, tmp_path), RunCache(tmp_path / "runs")
    unbroken = run(case)
    assert unbroken.summary.get("surface_slip_mm", 1) > 0.5
    starts = [cut_off(case, cache, at) for at in cuts]
    assert starts[1:] == list(cuts[:-1])
    assert bits(run(case, cache)) == bits(unbroken)


@pytest.mark.parametrize("harm", ["cut short", "a changed byte", "other terrain"])
def test_a_checkpoint_that_cannot_be_trusted_is_not_used(harm, tmp_path):
    case, cache = case_of("runout", tmp_path), RunCache(tmp_path / "runs")
    cut_off(case, cache, 2)
    path = cache.checkpoints(case.name).path
    content = bytearray(path.read_bytes())
    if harm == "other terrain":
        points = np.loadtxt(tmp_path / "quarry.xyz")
        np.savetxt(tmp_path / "quarry.xyz", points * [1, 1, 1.01])
        tables = {
            key: value for key, value in case.settings().items() if key not in ("inputs", "sweep")
        }
        case = RunoutCase.of(site_of(tables))
    else:
        content[len(content) // 2] ^= 1
        path.write_bytes(content[:-100] if harm == "cut short" else content)
    assert cut_off(case, cache, 1) == 0


def test_a_command_that_is_killed_goes_on_and_leaves_no_checkpoint(tmp_path):
    path, out = write_toml(tmp_path / "a.toml", creeping_slab(tmp_path, days=60)), tmp_path / "out"
    held = "import sys, dem.stages.creep as c; c.offer = lambda slope, checkpoints, real=c.offer: "
    held += "real(slope, checkpoints) if len(slope.rows) < 30 else print(flush=True) or input()"
    program = f"{ALWAYS}; {held}\nfrom rockbridge.cli import app; app()"
    pipes = {"stdin": batches.subprocess.PIPE, "stdout": batches.subprocess.PIPE}
    with batches.started("-c", program, "simulate", path, "--out", out, **pipes) as process:
        process.stdout.readline()
    (left,) = (out / "runs").iterdir()
    with np.load(left) as snapshot:
        assert len(snapshot[".rows"]) == 29
    for folder in (out, tmp_path / "unbroken"):
        answer("simulate", path, "--out", folder)
    assert bits(read_run(out / "simulate.h5"))[1] == bits(read_run(folder / "simulate.h5"))[1]
    assert [file.suffix for file in (out / "runs").iterdir()] == [".h5"]
