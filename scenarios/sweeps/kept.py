"""A sweep of the same slope on a shorter calendar, which a weekly update need not run again."""

from datetime import date
from pathlib import Path

import numpy as np

from scenarios.analyses.case import CODE_DIGEST
from scenarios.errors import InputError
from scenarios.fingerprint import fingerprint
from scenarios.results.sweep import SweepResult
from scenarios.site import Site
from scenarios.store import read_run

SAME_HEAD = 0.05  # of the highest: new rain changes what stands in for the missing days


def stamped(sweep: SweepResult, site: Site) -> SweepResult:
    """With the end of its calendar, and a digest of all else that it rests on."""
    if not site.timeline.days:
        return sweep
    end = site.timeline.dates[-1].item()
    return sweep.but(slope_digest=f"{end} {_digest(site, end)}")


def kept_sweep(path: Path, site: Site) -> SweepResult | None:
    """None also if its calendar is this very one, whose runs the cache has."""
    try:
        sweep = read_run(path).result(SweepResult)
    except InputError:
        return None
    end, _, digest = sweep.slope_digest.partition(" ")
    if not end or end >= str(site.timeline.dates[-1]):
        return None
    if digest != _digest(site, date.fromisoformat(end)):
        return None
    heads_m = [one for key, one in sweep.arrays.items() if key.endswith("/head_m")]
    then_m = max(heads_m, key=len, default=np.zeros(0))
    now_m = site.timeline.head_m()[: len(then_m)]
    if not np.allclose(then_m, now_m, rtol=0, atol=SAME_HEAD * then_m.max(initial=0)):
        return None
    # Those of the earlier analysis are no longer true, and each case keeps its own warnings.
    return sweep.but(calendar_end=end, reused=sweep.runs, alarms=(), warnings=(), notes=())


def _digest(site: Site, end: date) -> str:
    timeline, controls = site.timeline, site.controls
    fired = [blast for _, blast in site.blasts.listed if blast.date and blast.date < end]
    made = [change for change in site.changes if change.day <= timeline.day_of(end)]
    water = timeline.start, timeline.hydrology, timeline.table, timeline.level_m[0]
    shaking = fired, site.blasts.law, site.blasts.damping, site.blasts.amplification
    options = controls.sweep.persistence, controls.creep, controls.safety
    slope = site.geometry, site.strengths, site.stations
    return fingerprint(slope, water, shaking, made, options, CODE_DIGEST)
