"""The processor that a scenario asks for."""

from importlib import import_module
from types import ModuleType

from dem.cores import Cores
from dem.model import Model
from dem.processor import Processor
from scenarios.schema.scenario import Scenario


def processor_for(scenario: Scenario, model: Model, threads: int) -> Processor:
    processor: Processor = (
        gpu_for(scenario).Card(model) if scenario.device == "cuda" else Cores(model, threads)
    )
    return processor


def gpu_for(scenario: Scenario) -> ModuleType:
    """The module dem.cuda.card, if it can work here."""
    try:
        card = import_module("dem.cuda.card")
        card.free_bytes()
    except ImportError as error:
        mend = "Install rockbridge with its `cuda` extra"
        raise scenario.error("device", f"cuda needs more packages ({error}). {mend}") from None
    except RuntimeError as error:
        mend = "It needs an NVIDIA GPU and a driver for CUDA 13. Or use cpu"
        raise scenario.error("device", f"no GPU answers ({error}). {mend}") from None
    return card
