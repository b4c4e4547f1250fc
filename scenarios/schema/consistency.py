"""The rules that tie one table of a scenario to another."""

from collections import Counter

from scenarios.errors import SettingError
from scenarios.schema.geometry import Stairs
from scenarios.schema.scenario import Scenario


def check_consistency(scenario: Scenario) -> None:
    """Raise SettingError at the first rule that is broken."""
    _check_geometry(scenario)
    _check_strengths(scenario)
    _check_loads(scenario)
    for table in ("station", "joint_set", "alternative", "asset", "seeder", "fence", "protection"):
        names = Counter(item.name for item in getattr(scenario, table) if item.name)
        if twice := [name for name, count in names.items() if count > 1]:
            raise SettingError(f"{table}.name", f"'{twice[0]}' is used twice. Rename one")


def require_moving_rock(scenario: Scenario) -> None:
    if scenario.slide.surface is None and all(block.fixed for block in scenario.block):
        mend = "Give [slide] an outline and a surface, or add a [[block]] that is not fixed"
        if scenario.seeder:
            mend = "Single rocks are run by `rockbridge rockfall`, which checks them at once"
        elif scenario.terrain:
            mend += ". `rockbridge screen` finds what can slide, and writes a scenario for each"
        raise SettingError("slide", f"there is nothing to move. {mend}")


def _check_geometry(scenario: Scenario) -> None:
    slide, terrain = scenario.slide, scenario.terrain
    if terrain and [terrain.file, terrain.cut, terrain.profile].count(None) != 2:
        raise SettingError("terrain", "give exactly one of file, cut and profile")
    for table in ("zone", "earthwork", "seeder", "protection"):
        if getattr(scenario, table) and terrain is None:
            raise SettingError(table, "it needs a [terrain]. Add one")
    spaced = {f"joint_set[{n}]": item.spacing_m for n, item in enumerate(scenario.joint_set, 1)}
    if scenario.joint_survey:
        spaced["joint_survey"] = scenario.joint_survey.spacing_m
    for key, (least_m, most_m) in spaced.items():
        if least_m < 1e-3 or most_m > 100 * least_m:
            mend = "Keep it over 1 mm, and a range within a factor of 100"
            raise SettingError(f"{key}.spacing_m", f"its least value is too small. {mend}")
    for table in ("asset", "seeder"):
        for n, placed in enumerate(getattr(scenario, table), 1):
            if (placed.line is None) == (placed.outline is None):
                raise SettingError(f"{table}[{n}]", "give exactly one of line and outline")
    if slide.alternative not in [None, *(other.name for other in scenario.alternative)]:
        raise SettingError("slide.alternative", "no [[alternative]] has that name. Add one")
    if slide.outline is None and slide.surface is None:
        if terrain is None:  # a wall alone can be screened
            require_moving_rock(scenario)
        return
    for key, value in {
        "slide.outline": slide.outline,
        "slide.surface": slide.surface,
        "terrain": terrain,
    }.items():
        if value is None:
            raise SettingError(key, "it is missing, and a slide needs it. Add it")
    if not all(block.fixed for block in scenario.block):
        raise SettingError(
            "block", "beside a slide's outline, blocks must be fixed. Keep one of the two"
        )
    if isinstance(slide.surface, Stairs) and not (
        slide.surface.depth_m or slide.surface.tread_length_m
    ):
        raise SettingError("slide.surface", "stairs need depth_m or tread_length_m. Give one")
    if isinstance(slide.surface, Stairs) and not scenario.joint_set and not scenario.joint_survey:
        raise SettingError(
            "slide.surface.tread", "stairs need joint sets. Add [[joint_set]] tables"
        )


def _check_strengths(scenario: Scenario) -> None:
    persistences = {"slide": scenario.slide.persistence}
    for table in ("joint_set", "fault"):
        for n, item in enumerate(getattr(scenario, table), 1):
            persistences[f"{table}[{n}]"] = item.persistence
    if scenario.joint_survey:
        persistences["joint_survey"] = scenario.joint_survey.persistence
    for key, persistence in persistences.items():
        if persistence < 1 and scenario.bridges is None:
            mend = "Add [bridges] with cohesion_kpa and friction_deg"
            raise SettingError(
                f"{key}.persistence", f"below 1 it needs the intact rock's strength. {mend}"
            )
    if scenario.slide.persistence_growth_per_m < 0 and scenario.bridges is None:
        problem = "below 0 it needs the intact rock's strength. Add [bridges]"
        raise SettingError("slide.persistence_growth_per_m", problem)
    rock = scenario.rock
    if (rock.saturated_density_kg_m3 or rock.density_kg_m3) < rock.density_kg_m3:
        raise SettingError("rock.saturated_density_kg_m3", "it is below the dry density. Raise it")


def _check_loads(scenario: Scenario) -> None:
    start, end = scenario.calendar.start, scenario.calendar.end
    if start and end and start >= end:
        raise SettingError("calendar.end", "it is not after the start. Correct one of them")
    if water := scenario.water:
        if [water.rain, water.piezometer, water.head_m].count(None) < 2:
            raise SettingError("water", "give only one of rain, piezometer and head_m")
        if water.level and water.level_m is not None:
            raise SettingError("water", "give only one of level and level_m")
    for n, anchor in enumerate(scenario.anchor, 1):
        if anchor.bond_length_m and anchor.bond_length_m > (anchor.length_m or 0):
            problem = "it needs a length_m, of the whole hole, that is no shorter. Give one"
            raise SettingError(f"anchor[{n}].bond_length_m", problem)
    events = {f"what_if[{n}].": event.blast for n, event in enumerate(scenario.what_if, 1)}
    for owner, blasts in ({"": scenario.blast} | events).items():
        for n, blast in enumerate(blasts, 1):
            by_law = blast.is_placed and blast.charge_per_delay_kg
            if blast.ppv_mm_s is None and not blast.accelerogram and not by_law:
                raise SettingError(
                    f"{owner}blast[{n}]",
                    "its strength is not known. Give ppv_mm_s, an accelerogram, or "
                    "charge_per_delay_kg with position or distance_m",
                )
