"""From the readings of a moving rock slope to its strength, safety factor and runout.

Each command is a function here, which returns what the command prints with `--json`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from scenarios.errors import InputError, RunError

if TYPE_CHECKING:
    from rockbridge.backward import analyse, invert, rank
    from rockbridge.forecasting import forecast
    from rockbridge.forward import check, fos, runout, shake, simulate
    from rockbridge.saved import read, view
    from rockbridge.starter import init
    from rockbridge.sweeping import sweep
    from rockbridge.verification import verify

__all__ = [
    "InputError",
    "RunError",
    "analyse",
    "check",
    "forecast",
    "fos",
    "init",
    "invert",
    "rank",
    "read",
    "runout",
    "shake",
    "simulate",
    "sweep",
    "verify",
    "view",
]
_HOMES = {
    "analyse": "backward",
    "invert": "backward",
    "rank": "backward",
    "verify": "verification",
    "init": "starter",
    "sweep": "sweeping",
    "forecast": "forecasting",
    "read": "saved",
    "view": "saved",
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `rockbridge --help` needs none of the numerical libraries.
    if name not in __all__:
        raise AttributeError(f"module 'rockbridge' has no attribute '{name}'")
    return getattr(import_module(f"rockbridge.{_HOMES.get(name, 'forward')}"), name)
