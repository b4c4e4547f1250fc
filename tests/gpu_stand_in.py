"""One CPU thread in place of a GPU, so that the GPU back end's logic is tested on any machine.

NumPy stands for CuPy, and each kernel's loop over the grid becomes a loop over everything.
"""

import contextlib
import importlib
import sys
from types import ModuleType, SimpleNamespace

import numba
import numpy as np
import pytest


def module(name, **members):
    made = ModuleType(name)
    vars(made).update(members)
    return made


@numba.njit
def add(table, at, value):
    table[at] += value
    return table[at] - value


@numba.njit
def raise_to(table, at, value):
    table[at] = max(table[at], value)


@numba.extending.overload_method(numba.types.NoneType, "sync")
def _alone(grid):
    return lambda grid: None


class Kernel:
    def __init__(self, function):
        self.compiled = numba.njit(error_model="numpy")(function)

    def __getitem__(self, launch):
        return self.compiled


class Queue(contextlib.AbstractContextManager):
    def __init__(self, **flags):
        self.record = self.synchronize = lambda: None

    def __exit__(self, *exception):
        pass


def install():
    """Load dem.cuda with the stand-ins."""
    one, nothing = numba.njit(lambda axes: 1), numba.njit(lambda: None)
    cuda = module(
        "numba.cuda",
        jit=lambda function, **options: Kernel(function),
        grid=numba.njit(lambda axes: 0),
        gridsize=one,
        cg=module("cg", this_grid=nothing),
        atomic=module("atomic", add=add, max=raise_to),
        local=module("local", array=numba.njit(lambda shape, kind, alignment: np.empty(shape))),
        config=SimpleNamespace(),
        get_current_device=lambda: SimpleNamespace(MULTIPROCESSOR_COUNT=1),
    )
    driver = SimpleNamespace(
        Stream=Queue,
        Event=Queue,
        get_current_stream=lambda: SimpleNamespace(ptr=0),
        runtime=SimpleNamespace(memGetInfo=lambda: (8e9, 8e9)),
    )
    cupy = module("cupy", **{name: getattr(np, name) for name in np.__all__})
    # Copies, so that a write to what was fetched or sent is lost here as it would be there.
    vars(cupy).update(
        cuda=driver, asnumpy=np.array, asarray=np.array, ndarray=type("Table", (), {})
    )
    with pytest.MonkeyPatch.context() as patch:  # other libraries look for a loaded CuPy
        patch.setattr(numba, "cuda", cuda, raising=False)
        patch.setitem(sys.modules, "cupy", cupy)
        importlib.import_module("dem.cuda.card")
