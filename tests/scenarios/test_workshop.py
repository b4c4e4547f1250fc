import os
import weakref
from types import SimpleNamespace

import pytest

from scenarios import progress
from scenarios.build.timeline import build_timeline
from scenarios.errors import RunError
from scenarios.fingerprint import fingerprint
from scenarios.folder import Folder
from scenarios.load import parse_scenario
from scenarios.runs import jobs
from scenarios.runs.jobs import Job
from scenarios.runs.workshop import Workshop
from scenarios.verification.dynamics import calendar_creep_case


@pytest.fixture
def log(tmp_path):
    (tmp_path / "blasts.csv").write_text("date,ppv_mm_s\n2020-01-10,10\n")
    return tmp_path / "blasts.csv"


@pytest.fixture
def three(log):
    scenario = parse_scenario(calendar_creep_case() | {"blasting": {"log": str(log)}})
    timeline = build_timeline(scenario)
    return [Job("creep", scenario.changed({"seed": n}), timeline) for n in range(3)]


@pytest.fixture
def workshop(tmp_path):
    with Folder(tmp_path / "out") as folder:
        yield Workshop(folder, workers=1)


def test_a_file_changed_in_mid_sweep_stops_it_and_spoils_no_run(log, three, workshop, monkeypatch):
    def meddled(scenario, *arguments, real=jobs.creep_run):
        if scenario.seed == 1:
            log.write_text("date,ppv_mm_s\n2020-01-10,90\n")
        return real(scenario, *arguments)

    monkeypatch.setattr(jobs, "creep_run", meddled)
    with pytest.raises(RunError, match=r"blasts\.csv.*changed"):
        workshop.many(three, "Jobs")
    assert [bool(workshop.shelf.stored(job.name)) for job in three] == [True, False, False]


@pytest.mark.parametrize("side", ["a.tfw", "a.PRJ", "a.wld", "a.tif.aux.xml", "a.tif.ovr"])
def test_a_side_file_is_part_of_its_input(tmp_path, side):
    (terrain := tmp_path / "a.tif").write_text("heights")
    names = {fingerprint(terrain)}
    for text in ("1", "22"):
        (tmp_path / side).write_text(text)
        names.add(fingerprint(terrain))
    (tmp_path / "b.tfw").write_text("another's")
    assert len(names | {fingerprint(terrain)}) == 3


def test_a_file_replaced_by_one_of_its_size_and_date_is_another(log):
    before, status, other = fingerprint(log), log.stat(), log.with_name("other.csv")
    other.write_text(log.read_text().replace(",10", ",90"))
    os.utime(other, ns=(status.st_atime_ns, status.st_mtime_ns))
    other.replace(log)
    assert fingerprint(log) != before


def test_a_run_whose_arrays_are_damaged_is_done_again(three, workshop):
    slip_mm = workshop.many(three[:1], "Jobs")[0].arrays["slip_mm"].tobytes()
    path = workshop.shelf.path(three[0].name)
    path.write_bytes(path.read_bytes().replace(slip_mm, slip_mm[::-1]))
    assert workshop.shelf.stored(three[0].name) is None
    workshop.many(three[:1], "Jobs", arrays=False)
    assert workshop.shelf.stored(three[0].name).arrays["slip_mm"].tobytes() == slip_mm


def test_no_finished_run_stays_in_memory(three, workshop, monkeypatch):
    held = []

    def watched(*arguments, real=jobs.creep_run):
        run = real(*arguments)
        held.append(weakref.ref(run.arrays["along_mm"]))
        return run

    monkeypatch.setattr(jobs, "creep_run", watched)
    runs = workshop.many(three, "Jobs")
    assert [reference() for reference in held] == [None] * 3
    assert [run.arrays["along_mm"].shape for run in runs] == [(31, 1)] * 3


def test_log_lines_tell_the_time_left(capsys, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: now_s)
    monkeypatch.setattr(progress, "time", clock)
    now_s = 0
    with progress.progress("Sweep", 10) as show:
        now_s = 120
        show(2)
    assert capsys.readouterr().err == "Sweep: 0/10\nSweep: 2/10, about 8 min left\n"
