"""What looks wrong in a built slope, and would make its results mislead."""

import math

import numpy as np

from dem.joints import descent, grounded
from scenarios.build.slope import Slope

LOCKED_BELOW_DEG = 3.0  # a mass whose steepest way out plunges less than this cannot slide as one


def geometry_warnings(slope: Slope) -> list[str]:
    model, joints, warnings = slope.model, slope.joints, []
    if loose := int((~grounded(joints, model.blocks)).sum()):
        warnings.append(
            f"{loose} of {model.blocks} blocks do not rest, face to face, on the ground"
        )
    if not joints.on_surface.any():
        warnings.append("no block rests on a sliding surface")
    elif np.linalg.norm(descent(joints, model.blocks)) < math.sin(math.radians(LOCKED_BELOW_DEG)):
        warnings.append(
            "the mass is kinematically locked: it cannot slide out in one piece. Its toe is "
            "buried, its outline narrows downhill, or its surface is level or curved. It can fail "
            "only by breaking or toppling, so its safety factor may be far above that of the real "
            "slope, and its runout far shorter"
        )
    return warnings
