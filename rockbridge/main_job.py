"""The order of the stages that start from readings."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from backanalysis.forecast.options import parse_date
from backanalysis.forecast.station import StationForecast, forecast_station
from backanalysis.forecast.warning.present import present
from backanalysis.forecast.warning.status import most_telling, watch_stations
from backanalysis.inversion.back_analysis import back_analyse, require_creep
from backanalysis.inversion.changes import ANSWERS_FILE, AnswerLog
from backanalysis.inversion.observations import match_record
from backanalysis.inversion.outlook import Prospect
from backanalysis.inversion.ranking import rank_surfaces
from backanalysis.inversion.record_age import readings_used
from backanalysis.inversion.results import InvertResult, RankResult
from rockbridge.command import OutlookOptions, ScenarioSource
from rockbridge.session import Session, session
from scenarios.analyses.check import check_runout, check_site, model_arrays
from scenarios.errors import InputError, SettingError
from scenarios.fingerprint import file_digest
from scenarios.progress import say
from scenarios.readers.monitoring import read_monitoring
from scenarios.results import caveats
from scenarios.results.sweep import SweepResult
from scenarios.sweeps.ensemble import Ensemble
from scenarios.sweeps.kept import kept_sweep, stamped
from scenarios.sweeps.plan import plan_persistence
from scenarios.sweeps.study import run_study
from viz import exports, report
from viz.check import write_check_picture
from viz.results import Results

FORECAST_INTERVALS = 6


class MainJob:
    def __init__(
        self, work: Session, monitoring: str | Path | None, options: OutlookOptions
    ) -> None:
        table, self.work, as_of = work.scenario.monitoring, work, options.get("as_of")
        if (path := monitoring or table.file) is None:
            mend = "Name the table here, or with --monitoring"
            raise SettingError("monitoring.file", f"there are no readings. {mend}")
        require_creep(work.scenario.slide, work.scenario.bridges)
        record = work.memo(read_monitoring, Path(path), table)
        work.as_of = parse_date(as_of, "--as-of", record.clock) if as_of else None
        then = work.memo(read_monitoring, Path(path), table, work.as_of) if as_of else record
        work.readings = self.record = then
        now = present(record, work.as_of)
        work.site.require_dates()
        alerts, said = watch_stations(self.record, now)
        self.alarmed = [name for name, alert in alerts.items() if alert.failure]
        if options.get("future_rows"):  # so that the later rows of the blasts' log count too
            work.site = work.site.changed({}, replace(work.site.timeline, as_of=None))
            water = work.site.timeline_ahead(record, None)
        else:  # rain is often newer than the last survey
            water = work.site.timeline_ahead(self.record, now)
        self.prospect = Prospect(work.scenario.outlook.days, water, alerts)
        work.executor.said += said
        for alarm in (caveat for caveat in said if caveat.weight == "alarm"):
            say(str(alarm))  # now, since the rest takes minutes and may fail
        if monitoring:  # the report lists the hash of every input
            digest = {f"{Path(path).name} (--monitoring)": file_digest(Path(path))}
            work.model = work.model.but(inputs=work.model.inputs | digest)
        seen = match_record(work.site, work.model, self.record, table.noise_mm)  # may refuse
        start = work.site.timeline.dates[0].item()
        about = Path(path).name, bool(monitoring)
        self.used, stale = readings_used(self.record, seen, start, now, *about)
        if not any("STALE" in caveat.text for caveat in said):  # as it is if it can be forecast
            work.executor.said += stale
        work.refine()

    def invert(self) -> InvertResult:
        with self._inverted() as (result, _):
            return self.work.finish("invert", result)

    def analyse(self) -> InvertResult:
        work, files = self.work, ["analyse.json", "check.png", *exports.FILES, report.FILE]
        with self._inverted("runout", "hazard", files=files) as (result, runouts):
            work.executor.said += result.caveats
            assert runouts
            work.finish("runout", runouts.first, told=True)
            hazard = work.finish("hazard", runouts.hazard)
            forecast, results = self._forecast(result), Results(work.folder.path, "hazard")
            if (ranked := results.rank) and ranked.readings_digest == result.readings_digest:
                farther = f"another sliding surface, {ranked.governing}, runs out farther than this"
                farther += f". {ranked.doubt}" * bool(ranked.doubt)
                other = ranked.governing != work.site.surface_name
                work.executor.said += [*ranked.caveats, *caveats("warning", farther) * other]
            result = work.finish("invert", result)  # last, so that the report has every caveat
            say("Drawing the report")
            write_check_picture(work.folder)
            exports.write_exports(work.folder, results)
            results.forecast = forecast
            page = report.write_report(work.folder, results).resolve()
            more = {
                "assets": [asset.exposure for asset in hazard.assets],
                "forecast": forecast and forecast.result(),
            }
            return work.finish("analyse", result.but(**more, report=str(page)))

    def rank(self) -> RankResult:
        work, noise_mm = self.work, self.work.scenario.monitoring.noise_mm
        if len(sites := work.site.alternatives()) < 2:
            raise SettingError("alternative", "there is only one surface. Add an [[alternative]]")
        with work.writing("rank"):
            return work.finish("rank", rank_surfaces(sites, self.record, noise_mm, work.executor))

    @contextmanager
    def _inverted(
        self, *stages: str, files: Sequence[str] = ()
    ) -> Iterator[tuple[InvertResult, Ensemble | None]]:
        work, site, executor = self.work, self.work.site, self.work.executor
        seen = match_record(site, work.model, self.record, work.scenario.monitoring.noise_mm)
        slope = executor.runner.slope(site.geometry)
        for event in site.controls.what_if:
            check_site(site.after(event), slope)
        check_runout(site, executor.runner.slope(site.runout_geometry))
        with work.writing("check", "sweep", "invert", *stages, files=[*files, ANSWERS_FILE]):
            if work.outdate_report(seen.digest) and report.FILE not in files:
                executor.said += caveats("warning", report.EARLIER)
            for name in ("design.h5", "design.json"):  # of a time before there were readings
                work.folder.discard(name)
            work.finish("check", work.model.but(arrays=model_arrays(site, slope)))
            sweep, log = work.finish("sweep", self._sweep()), AnswerLog.of(work.folder)
            last_read = site.timeline.moment(max(seen.series[n].days[-1] for n in seen.fitted))
            given = sweep, self.prospect, executor, "runout" in stages, log.head_before(last_read)
            result, runouts = back_analyse(site, work.model, seen, *given)
            yield log.added_to(result.but(readings=self.used), last_read), runouts

    def _sweep(self) -> SweepResult:
        """The answers do not rest on it, so that of an earlier week is kept."""
        work = self.work
        if kept := kept_sweep(work.folder.path / "sweep.h5", work.site):
            return kept
        result = run_study({work.name: plan_persistence(work.site)}, work.executor)
        return stamped(result, work.site)

    def _forecast(self, result: InvertResult) -> StationForecast | None:
        work, station = self.work, most_telling(self.record, self.alarmed, result.fitted_stations)
        try:
            found = forecast_station(self.record, station, FORECAST_INTERVALS, as_of=work.as_of)
        except InputError as error:
            work.executor.said += caveats("note", f"there is no forecast: {error}")
            return None
        work.executor.said += caveats("note", *found.notes)
        if result.alarms and not found.warning.failure:
            overruled = f"{found.warning.findings} See the alarm.".strip()
            return replace(found, warning=replace(found.warning, message=overruled))
        return found


@contextmanager
def monitored(
    scenario: ScenarioSource, monitoring: str | Path | None, options: OutlookOptions
) -> Iterator[MainJob]:
    with session(scenario, options) as work:
        yield MainJob(work, monitoring, options)
