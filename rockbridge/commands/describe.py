"""Results in words, for a person at a terminal."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from rockbridge.commands.common import Result
from scenarios.progress import duration
from viz.answers import ANSWERS

MOST_CASES = 60  # of a sweep's, in a terminal; its table has them all


def with_caveats(lines: Callable[[Result], Iterable[str]]) -> Callable[[Result], str]:
    def describe(result: Result) -> str:
        return "\n".join(
            [
                *filter(None, [result["name"], result["remark"]]),
                *lines(result),
                *(f"Note: {note}" for note in result["notes"]),
                *(f"WARNING: {warning}" for warning in result["warnings"]),
                f"Results are in {result['out']}",
            ]
        )

    return describe


def init(result: Result) -> str:
    return "\n".join(
        [
            f"Wrote {', '.join(result['files'])} in {result['out']}",
            *filter(None, [result["remark"]]),
            f'Next: rockbridge check "{result["scenario"]}"',
        ]
    )


@with_caveats
def check(result: Result) -> Iterator[str]:
    sizes = result["block_size_m"]
    yield (
        f"{result['blocks']:,} blocks of {sizes['least']:.3g} to {sizes['most']:.3g} m, "
        f"{result['volume_m3']:,.0f} m3 in all"
    )
    if result["joint_sets"]:
        sets = ", ".join(
            f"{s['name']} {s['dip_deg']:.0f}/{s['dip_direction_deg']:03.0f}".strip()
            for s in result["joint_sets"]
        )
        yield f"Joint sets {sets}, at {result['spacing_scale']:.3g} times their true spacing"
    if surface := result["surface"]:
        yield (
            f"Sliding surface: {surface['area_m2']:,.0f} m2, {surface['cohesion_kpa']:.0f} kPa, "
            f"{surface['friction_deg']:.1f} degrees; the mass slides towards "
            f"{result['sliding_azimuth_deg']:03.0f}, plunging {result['sliding_plunge_deg']:.0f}"
        )
    if result["crs"]:
        yield f"CRS: {result['crs'][:70]}"
    if calendar := result["calendar"]:
        yield f"Calendar: {calendar['start']} to {calendar['end']}, {len(result['blasts'])} blasts"
    yield f"Highest head: {result['highest_head_m']:.2f} m"
    if result["stations"]:
        yield f"Stations: {', '.join(result['stations'])}"
    if table := result["monitoring"]:
        drivers = f", with {', '.join(table['drivers'])}" if table["drivers"] else ""
        yield f"Readings: {table['rows']} dates from {table['first']} to {table['last']}{drivers}"
        for name, read in table["stations"].items():
            moved = "" if read["net_mm"] is None else f", {read['net_mm']:+.1f} mm in all"
            yield f"  {name}: {read['readings']} readings{moved}"
    times = (f"{name} {duration(s)}" for name, s in result["estimated_s"].items() if s is not None)
    yield f"Rough run times: {', '.join(times)}"


@with_caveats
def fos(result: Result) -> Iterator[str]:
    low, high = result["bracket"]
    if high is None:
        yield f"Safety factor above {low:g}: nothing fails however weak the joints"
    elif low == 0:
        yield "Safety factor 0: it fails however strong the joints"
    else:
        yield f"Safety factor {result['fos']:.3f} (stands at {low:.3f}, fails at {high:.3f})"
    yield f"That is with {result['head_m']:.2f} m of head; dry it is {result['fos_dry']:.3f}"
    if result["level_m"] is not None:
        yield f"The worst water level is {result['level_m']:.2f} m"
    if "fos_before_changes" in result:
        yield f"Before the dated changes to the slope it was {result['fos_before_changes']:.3f}"
    if "fos_seismic" in result:
        yield f"With the seismic coefficient: {result['fos_seismic']:.3f}"
    if result["fos_limit_equilibrium"] is not None:
        yield f"By limit equilibrium, for sliding alone: {result['fos_limit_equilibrium']:.3f}"
    if result["mechanism"]:
        yield (
            f"Mechanism: {result['mechanism']}; {result['moving_blocks']} blocks move and "
            f"{result['toppling_blocks']} of them topple"
        )
    yield f"Failure means that {result['criterion']}"
    yield from _health(result)


@with_caveats
def simulate(result: Result) -> Iterator[str]:
    when = "after" if result["outcome"] == "collapsed" else "up to"
    yield (
        f"{result['outcome'].capitalize()} {when} {result['last_date']}; the surface had slipped "
        f"{result['surface_slip_mm']:.1f} mm"
    )
    yield from _stations(result)
    yield from _health(result)


@with_caveats
def shake(result: Result) -> Iterator[str]:
    yield from _stations(result)
    yield from _health(result)


@with_caveats
def sweep(result: Result) -> Iterator[str]:
    cases = result["cases"]
    several = len({case["scenario"] for case in cases}) > 1
    keys = list(dict.fromkeys(key for case in cases for key in case["values"]))
    if len(cases) <= MOST_CASES:
        rows = [[*["Scenario"] * several, *keys, "Safety factor", "Outcome"]] + [
            [
                *[case["scenario"]] * several,
                *(_brief(case["values"].get(key, "")) for key in keys),
                "" if case["fos"] is None else f"{case['fos']:.3f}",
                _outcome(case),
            ]
            for case in cases
        ]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        yield from ("  ".join([*map(str.rjust, row, widths[:-1]), row[-1]]) for row in rows)
    else:
        causes = Counter(case["cause"] for case in cases if "cause" in case)
        yield from (f"{count} failed: {cause}" for cause, count in causes.most_common(5))
    for chance in result["probability_of_failure"]:
        at = [f"{key} = {_brief(value)}" for key, value in chance["at"].items()]
        where = ", ".join([*[chance["scenario"]] * several, *at])
        shares = *chance["bounds"], chance["low"], chance["high"]
        least, most, low, high = (f"{100 * share:.3g}%" for share in shares)
        unknown = f" to {most}, as {chance['unknown']} runs failed" * bool(chance["unknown"])
        yield (
            f"{where}: " * bool(where) + f"P({chance['criterion']}) = {least}{unknown} "
            f"(90% interval {low} to {high}, from {chance['samples']} samples)"
        )
    yield f"{result['runs']} runs, {result['reused']} reused, {result['failed']} failed"
    yield f"Table: {result['table']}"


def _brief(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)[:40]


def _outcome(case: Result) -> str:
    if "cause" in case:
        return f"failed: {case['cause']}"
    parts = [case["outcome"]]
    if case["outcome"] == "creeping" and "surface_slip_mm" in case:
        parts.append(f"{case['surface_slip_mm']:.0f} mm")
    if "fos_seismic" in case:
        parts.append(f"seismic factor {case['fos_seismic']:.3f}")
    if "distance_m" in case:
        least = "at least " * case["reach_is_lower_bound"]
        parts.append(f"runout if it fails {least}{case['distance_m']:.1f} m")
    return ", ".join(filter(None, parts)) + " (see the warning)" * ("warnings" in case)


@with_caveats
def runout(result: Result) -> Iterator[str]:
    least = "at least " if result["reach_is_lower_bound"] else ""
    yield (
        f"If it fails, the leading 5% reaches {least}{result['distance_m']:.1f} m from the toe and "
        "the "
        f"farthest block {result['farthest_m']:.1f} m"
    )
    yield (
        f"The deposit is {result['width_m']:.1f} m wide, with its front at a height of "
        f"{result['front_elevation_m']:.1f} m"
    )
    yield f"The centre of mass travels {result['centre_of_mass_travel_m']:.2f} m"
    yield f"{'At rest' if result['at_rest'] else 'Still moving'} after {result['duration_s']:g} s"
    yield (
        f"Of {result['blocks']:,} blocks, {result['blocks_left_map']} left the map and "
        f"{result['blocks_lost']} went through the ground"
    )
    yield from _health(result)


@with_caveats
def invert(result: Result) -> Iterator[str]:
    yield f"Verdict: {result['verdict']}. {result['reason']}"
    for key, (label, _, form) in ANSWERS.items():
        if value := result[key]:
            yield (
                f"  {label:24}{value['median']:>8{form}}   90%: {value['low']:{form}} to "
                f"{value['high']:{form}}"
            )
    if wider := result.get("persistence_range"):
        yield (
            "The JPR is given this bridge strength and surface. Over plausible values of both it "
            "is "
            f"{wider['low']:.3f} to {wider['high']:.3f}."
        )
    if advice := result.get("advice"):
        yield advice
    for trial in result.get("what_if", ()):
        yield f"{trial['name']}: collapses in {trial['collapses']} of {trial['runs']} runs" + (
            f"; otherwise {slip['low']:.0f} to {slip['high']:.0f} mm in {trial['days']} days"
            if (slip := trial["movement_mm"])
            else ""
        )
    if "report" in result:
        yield f"Report: {result['report']}"


@with_caveats
def rank(result: Result) -> Iterator[str]:
    for surface in result["surfaces"]:
        yield (
            f"{surface['name']}: weight {surface['weight']:.2f}, {surface['verdict']}. "
            f"{surface['reason']}"
        )
        if jpr := surface["persistence"]:
            yield (
                f"  JPR {jpr['median']:.3f} ({jpr['low']:.3f} to {jpr['high']:.3f}), safety factor "
                f"{surface['fos']['median']:.3f}"
            )
        yield (
            f"  If it fails: {surface['runout_m']:.0f} m from its toe, "
            f"{surface['runout_width_m']:.0f} m wide"
        )
    yield f"The rock of {result['governing']} gets farthest out"


def verify(result: Result) -> str:
    """A Markdown table, which reads as well in a terminal as on a page."""
    rows = [("Case", "What", "Exact", "Computed", "Error", "")]
    for case in result["cases"]:
        exact, computed = (
            v if isinstance(v, str) else f"{v:.5g}" for v in (case["expected"], case["computed"])
        )
        error = "" if case["error"] is None else f"{case['error']:+.2%}"
        rows.append(
            (
                case["name"],
                case["what"],
                exact,
                computed,
                error,
                "ok" if case["passed"] else "FAILED",
            )
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        " | ".join(map(str.ljust, row, widths))
        for row in (rows[0], ["-" * w for w in widths], *rows[1:])
    ]
    passed = len(result["cases"]) - result["failed"]
    return "\n".join(
        [*(f"| {line} |" for line in lines), "", f"{passed} of {len(result['cases'])} cases agree."]
    )


def _stations(result: Result) -> Iterator[str]:
    for name, moved_mm in result["displacement_mm"].items():
        yield f"  {name}: " + ("its block has gone" if moved_mm is None else f"{moved_mm:.1f} mm")


def _health(result: Result) -> Iterator[str]:
    if rockfalls := result.get("rockfall_blocks"):
        yield f"{len(rockfalls)} blocks come loose on their own, as rockfalls"
    yield (
        f"Energy imbalance {result['energy']['imbalance']:+.1%}; largest overlap "
        f"{1e3 * result['max_overlap_m']:.2g} mm"
    )
