"""How a back-analysis's answers are named and rounded, in the terminal and in the report."""

from typing import NamedTuple


class Answer(NamedTuple):
    brief: str
    full: str
    form: str


ANSWERS = {
    "persistence": Answer(
        "Persistence (JPR)", "Persistence (JPR), given this bridge strength and surface", ".3f"
    ),
    "cohesion_kpa": Answer("Cohesion, kPa", "Cohesion, kPa", ".0f"),
    "friction_deg": Answer("Friction, degrees", "Friction, degrees", ".1f"),
    "fos": Answer("Safety factor", "Safety factor, at the highest head", ".3f"),
    "runout_m": Answer(
        "Runout if it fails, m", "Runout given failure, m in plan from the toe", ".0f"
    ),
    "runout_width_m": Answer("Its width, m", "Width of the deposit given failure, m", ".0f"),
}
