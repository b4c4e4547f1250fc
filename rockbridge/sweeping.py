"""The sweep of any settings, over one scenario or several."""

from typing import TYPE_CHECKING, Unpack

from rockbridge.session import (
    BatchOptions,
    Result,
    Session,
    Source,
    checked,
    tables_of,
    workshop_of,
)
from scenarios.errors import InputError
from scenarios.load import parse_scenario
from scenarios.schema.scenario import Scenario
from scenarios.schema.sweep import MAX_CASES

if TYPE_CHECKING:
    from scenarios.store import Run

FILES = ["sweep.json", "sweep.h5", "sweep.csv", "sweep.png"]


def sweep(scenario: Source, *others: Source, **options: Unpack[BatchOptions]) -> Result:
    """What happens at every persistence, or over any other settings?"""
    given = [tables_of(source, options) for source in (scenario, *others)]
    scenarios = [parse_scenario(*one) for one in given]
    if (count := sum(one.sweep.count() for one in scenarios)) > MAX_CASES:
        raise InputError(f"{count:,} cases in all are over the limit of {MAX_CASES:,}. Take fewer")
    for one in scenarios:
        if not one.sweep.vary:
            require_bridges(one)

    from scenarios.runs.inspection import inspect_runout
    from scenarios.runs.sweep import histories
    from scenarios.store import Run
    from scenarios.sweeps.plan import plan_sweep
    from scenarios.sweeps.study import run_study

    names, plans, models = [one.name for one in scenarios], {}, {}
    for n, ((tables, _), one) in enumerate(zip(given, scenarios, strict=True), 1):
        label = one.name if len(set(names)) == len(names) else f"{n}. {one.name}"
        timeline, models[label] = checked(one)
        plans[label] = plan_sweep(tables, one, timeline)
        if "runout" in plans[label].stages:
            inspect_runout(one, timeline)
    remarks = " ".join(dict.fromkeys(filter(None, (one.remark for one in scenarios))))
    whole = scenarios[0].changed({"name": ", ".join(plans), "remark": remarks})
    with workshop_of(whole, options, FILES) as workshop:
        summary = run_study(plans, workshop)
        alone = not others and not whole.sweep.vary  # else each case's arrays stay in runs/
        arrays = histories(plans[label].cases, summary["cases"], workshop) if alone else {}
        work = Session(whole, timeline, _as_one(models), workshop)
        result = work.finish("sweep", summary, Run(summary, arrays))

        from viz.sweep import picture_png, table_csv

        return result | {
            "table": str(work.folder.write("sweep.csv", table_csv(result["cases"]))),
            "picture": str(work.folder.write("sweep.png", picture_png(result))),
        }


def require_bridges(scenario: Scenario) -> None:
    if scenario.bridges is None and scenario.sweep.persistence.start < 1:
        mend = "Add [bridges] with cohesion_kpa and friction_deg"
        raise scenario.error(
            "bridges", f"a sweep of persistence needs the intact rock's strength. {mend}"
        )


def _as_one(models: dict[str, "Run"]) -> "Run":
    """The caveats and the settings of all the scenarios."""
    from scenarios.store import Run

    if len(models) == 1:
        return next(iter(models.values()))
    caveats = {
        kind: [
            f"{label}: {text}" for label, model in models.items() for text in model.summary[kind]
        ]
        for kind in ("notes", "warnings")
    }
    return Run(caveats, {}, {"scenarios": {label: run.settings for label, run in models.items()}})
