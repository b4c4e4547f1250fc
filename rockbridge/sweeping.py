"""The sweeps of one scenario or several, into one folder."""

from rockbridge.session import Session
from scenarios.analyses.check import check_runout
from scenarios.errors import InputError, in_scenario
from scenarios.results import Caveat
from scenarios.results.sweep import SweepResult
from scenarios.schema.sweep import MAX_CASES
from scenarios.sweeps.kept import stamped
from scenarios.sweeps.plan import plan_sweep
from scenarios.sweeps.study import run_study
from viz.sweep import picture_png, table_csv


def sweep_together(sessions: list[Session]) -> SweepResult:
    """The first session stands for them all."""
    if (count := sum(one.scenario.sweep.count() for one in sessions)) > MAX_CASES:
        raise InputError(f"{count:,} cases in all are over the limit of {MAX_CASES:,}. Take fewer")
    work, labels, plans = sessions[0], [one.name for one in sessions], {}
    if len(set(labels)) < len(labels):
        labels = [f"{n}. {name}" for n, name in enumerate(labels, 1)]
    work.name, named = ", ".join(labels), dict(zip(labels, sessions, strict=True))
    work.remark = " ".join(dict.fromkeys(filter(None, (one.remark for one in sessions))))
    for label, one in named.items():
        with in_scenario(one.path):
            if not one.scenario.sweep.vary:
                one.site.require_bridges()
            one.executor, one.folder = work.executor, work.folder
            one.refine()
            if len(sessions) > 1:
                work.executor.said += [
                    Caveat(w, f"{label}: {text}") for w, text in one.model.caveats
                ]
                one.model = one.model.but(alarms=(), warnings=(), notes=())  # said, with the label
            work.executor.said += one.model.caveats
            plans[label] = plan_sweep(one.tables, one.path, one.site, one.memo)
            if "runout" in plans[label].stages:
                check_runout(one.site, work.executor.runner.slope(one.site.runout_geometry))
    if len(sessions) > 1:
        work.settings = {"scenarios": {label: one.settings for label, one in named.items()}}
    with work.writing("sweep", files=["sweep.csv", "sweep.png"]):
        result = run_study(plans, work.executor)
        if len(sessions) == 1 and not (work.scenario.sweep.vary or work.scenario.sweep.run):
            result = stamped(result, work.site)
        result = work.finish("sweep", result)
        table = work.folder.write("sweep.csv", table_csv(result.cases))
        picture = work.folder.write("sweep.png", picture_png(result))
        return result.but(table=str(table), picture=str(picture))
