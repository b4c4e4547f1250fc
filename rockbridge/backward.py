"""The stages that go from readings to what they imply."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from rockbridge.session import BatchOptions, Result, Session, Source, scenario_of, session
from rockbridge.sweeping import require_bridges
from scenarios.errors import InputError
from scenarios.fingerprint import file_digest, fingerprint
from scenarios.progress import say
from scenarios.schema.scenario import Scenario

if TYPE_CHECKING:
    from backanalysis.forecast.station import StationForecast
    from scenarios.readers.monitoring import Record
    from scenarios.store import Run

FORECAST_INTERVALS = 6
FILES = [f"{stage}.{kind}" for stage in ("check", "sweep", "invert") for kind in ("json", "h5")]


def invert(
    scenario: Source, monitoring: str | Path | None = None, **options: Unpack[BatchOptions]
) -> Result:
    """Which persistence, strength, safety factor and runout do my readings imply?"""
    loaded = scenario_of(scenario, options)
    record = _readings(loaded, monitoring)
    with session(loaded, options, FILES, dated=True, readings=record) as work:
        return _invert(work, record)[0]


def analyse(
    scenario: Source, monitoring: str | Path | None = None, **options: Unpack[BatchOptions]
) -> Result:
    """The main job: every stage in turn, ending in `report.html`."""
    loaded = scenario_of(scenario, options)
    record = _readings(loaded, monitoring)
    from scenarios.runs.hazard import hazard_of
    from viz import exports, report
    from viz.check import write_check_picture

    more = [f"{stage}.{kind}" for stage in ("runout", "hazard") for kind in ("json", "h5")]
    files = [*FILES, *more, "analyse.json", "check.png", *exports.FILES, *report.FILES]
    with session(loaded, options, files, dated=True, readings=record) as work:
        if monitoring:  # the report lists the hash of every input
            digest = file_digest(Path(monitoring))
            work.model.summary["inputs"][f"{Path(monitoring).name} (--monitoring)"] = digest
        result, runouts = _invert(work, record, always_run_out=True)
        work.finish("runout", runouts[0].summary, runouts[0])
        hazard = hazard_of(runouts)
        work.finish("hazard", hazard.summary, hazard)
        forecast = _forecast(record, result["fitted_stations"])
        say("Drawing the report")
        write_check_picture(work.folder)
        exports.write_exports(work.folder)
        page = report.write_report(work.folder, forecast)
        summary = {"assets": hazard.summary["assets"], "forecast": forecast and forecast.summary()}
        return work.finish("analyse", result | summary | {"report": str(page.resolve())})


def rank(
    scenario: Source, monitoring: str | Path | None = None, **options: Unpack[BatchOptions]
) -> Result:
    """Which of the alternative sliding surfaces explains my readings, and which runs farthest?"""
    from rockbridge.ranking import rank_surfaces

    loaded = scenario_of(scenario, options)
    record = _readings(loaded, monitoring)
    if not loaded.alternative:
        raise loaded.error("alternative", "there is only one surface. Add an [[alternative]]")
    with session(loaded, options, ["rank.json", "rank.h5"], dated=True, readings=record) as work:
        run = rank_surfaces(work, record)
        return work.finish(
            "rank", run.summary | {"readings_digest": fingerprint(record.table.to_csv())}, run
        )


def _forecast(record: "Record", fitted: list[str]) -> "StationForecast | None":
    """For the fitted station that has moved most, if its record allows one."""
    from backanalysis.forecast.station import forecast_station

    names = [name for name in record.stations if name in fitted] or record.stations
    fastest = max(names, key=lambda name: (moved := record.movement_mm(name)).max() - moved.min())
    try:
        return forecast_station(record, fastest, FORECAST_INTERVALS)
    except InputError as error:
        say(f"No forecast: {error}")
        return None


def _readings(scenario: Scenario, monitoring: str | Path | None) -> "Record":
    from scenarios.readers.monitoring import read_monitoring

    require_bridges(scenario)
    if not scenario.slide.viscosity_pa_s_m or not scenario.slide.fast_strength_gain:
        mend = "Give its likely value, such as 1e12, and leave fast_strength_gain above 0"
        raise scenario.error(
            "slide.viscosity_pa_s_m",
            f"without it nothing creeps, so readings cannot be matched. {mend}",
        )
    if len(scenario.sweep.persistence.values()) < 3:
        raise scenario.error(
            "sweep.persistence", "a back-analysis needs three values or more. Widen it"
        )
    if (path := monitoring or scenario.monitoring.file) is None:
        raise scenario.error(
            "monitoring.file", "there are no readings. Name the table here, or with --monitoring"
        )
    return read_monitoring(Path(path), scenario.monitoring)


def _invert(
    work: Session, record: "Record", always_run_out: bool = False
) -> tuple[Result, list["Run"]]:
    import numpy as np

    from backanalysis.inversion.answers import least_squares_case, next_run_estimate
    from backanalysis.inversion.inference import infer
    from rockbridge.consequences import confirm, runout_ensemble, try_what_ifs, what_if_case
    from rockbridge.learning import learn, observations, trained_network
    from scenarios.runs.inspection import inspect, inspect_runout
    from scenarios.runs.sweep import sweep_persistence
    from scenarios.store import Run

    scenario, model = work.scenario, work.model
    seen = observations(work, record)
    for event in scenario.what_if:
        inspect(*what_if_case(scenario, work.timeline, event))
    inspect_runout(scenario, work.timeline)

    work.finish("check", model.summary, model)
    sweep = sweep_persistence(scenario, work.timeline, work.workshop)
    work.finish("sweep", sweep.summary, sweep)
    known = learn(work, sweep)
    inference = infer(known, seen, lambda: trained_network(work, known))
    summary: Result = inference.summary | {
        "runout_m": None,
        "runout_width_m": None,
        "published": scenario.published,
        "readings_digest": fingerprint(record.table.to_csv()),
    }
    arrays = inference.arrays | {"head_m": work.timeline.head_m()}
    names = [station.name for station in scenario.station]
    arrays |= {
        f"readings/{names.index(name)}": np.array(series).T for name, series in seen.series.items()
    }

    identified = inference.best is not None
    runouts = runout_ensemble(work, known) if identified or always_run_out else []
    keys = "distance_m", "width_m", "farthest_m", "front_elevation_m", "reach_is_lower_bound"
    summary["runout_members"] = [{key: run.summary[key] for key in keys} for run in runouts]
    if inference.best is not None:
        summary["confirming_run"], confirming = confirm(work, seen, inference.best)
        arrays |= confirming
        if summary["confirming_run"]["outcome"] == "collapsed":
            warning = "the engine collapses at the inferred values: the slope may be on the brink"
            summary["warnings"] = [*summary.get("warnings", ()), warning]
        simulated = {
            case["persistence"]: {
                name: sweep.arrays[f"{n}/along_mm"][:, names.index(name)] for name in seen.fitted
            }
            for n, case in enumerate(sweep.summary["cases"])
            if case["outcome"] != "failed"
        }
        summary["comparison"]["least_squares_case"] = least_squares_case(simulated, seen.series)
        summary["what_if"] = try_what_ifs(work, inference)
        summary["runout_m"] = next_run_estimate([run.summary["distance_m"] for run in runouts])
        summary["runout_width_m"] = next_run_estimate([run.summary["width_m"] for run in runouts])
    if short := sum(run.summary["reach_is_lower_bound"] for run in runouts):
        warning = (
            f"in {short} of {len(runouts)} runouts rock left the map or was still moving, so their "
            "reach is a lower bound"
        )
        summary["warnings"] = [*summary.get("warnings", ()), warning]
    return work.finish("invert", summary, Run(summary, arrays, model.settings)), runouts
