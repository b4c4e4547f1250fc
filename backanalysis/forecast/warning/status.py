"""The warning at every station of a record, the worst first."""

from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime

import pandas as pd

from backanalysis.forecast.prepare import FEWEST_READINGS, usable_readings
from backanalysis.forecast.settings import ForecastSettings
from backanalysis.forecast.warning.alert import Alert, assess
from backanalysis.forecast.warning.directions import axes_of, short_alarm
from scenarios.progress import progress
from scenarios.readers.monitoring import Record
from scenarios.results import Caveat, Weight, caveats, ordered

MOST_TOLD = 10  # alarms, and warnings, that are given in full; the other stations are only named
UNTOLD: dict[Weight, str] = {
    "alarm": "an alarm stands here too.",
    "warning": "accelerating or stale too.",
}
QUICK_STATIONS = 100  # so few are judged before a progress bar would be read


@dataclass(frozen=True)
class Watch:
    alerts: dict[str, Alert]  # the worst first
    short: dict[str, str | None]  # with too few readings to fit; the alarm, if they leap or race

    @property
    def caveats(self) -> list[Caveat]:
        leaps = [f"{name}: {leap}" for name, leap in self.short.items() if leap]
        return ordered(alert_caveats(self.alerts) + caveats("alarm", *leaps))


def watch(record: Record, now: datetime, settings: ForecastSettings) -> Watch:
    alerts, short, names = {}, {}, record.stations
    shown = progress("Judging stations", len(names)) if len(names) > QUICK_STATIONS else None
    with shown or nullcontext(lambda _: None) as report:
        for done, name in enumerate(names, 1):
            readings_mm = usable_readings(record, name)
            axes_mm = axes_of(record, readings_mm)
            if len(readings_mm) < FEWEST_READINGS:
                short[name] = short_alarm(readings_mm, axes_mm)
            elif readings_mm.nunique() > 1:
                alerts[name] = assess(readings_mm, pd.Timestamp(now), settings, axes_mm)
            report(done)
    return Watch(dict(sorted(alerts.items(), key=lambda pair: pair[1].rank)), short)


def alert_caveats(alerts: dict[str, Alert]) -> list[Caveat]:
    """In the order of the stations. Those with the same findings share a caveat."""
    said = []
    for weight, untold in UNTOLD.items():
        grouped: dict[str, list[str]] = {}
        for name, alert in alerts.items():
            if alert.findings and alert.is_alarm == (weight == "alarm"):
                told = alert.findings in grouped or len(grouped) < MOST_TOLD
                text = alert.findings if told else untold
                grouped.setdefault(text, []).append(name)
        said += [Caveat(weight, f"{', '.join(names)}: {text}") for text, names in grouped.items()]
    return said


def watch_stations(record: Record, now: datetime) -> tuple[dict[str, Alert], list[Caveat]]:
    """Each station's warning, the worst first, and all that a user must be told."""
    found = watch(record, now, ForecastSettings())
    short = f"{', '.join(found.short)}: under {FEWEST_READINGS} readings can give no warning"
    said = found.caveats + caveats("warning", f"{short} of failure") * bool(found.short)
    return found.alerts, said


def most_telling(record: Record, alarmed: list[str], fitted: list[str]) -> str:
    """The station that would fail first or, if none would, the fitted one that has moved most."""
    names = alarmed[:1] or [name for name in record.stations if name in fitted] or record.stations
    return max(names, key=lambda name: (moved := record.movement_mm(name)).max() - moved.min())
