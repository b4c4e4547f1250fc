"""The little of Numba's insides that `dem.kernels.cache` rests on, each run in a new process."""

import json
import os
import subprocess
import sys

PROGRAM = """
import json, sys
import numpy as np
from dem.kernels.flags import builder

@builder
def squares(count):
    found = np.empty(count)
    for n in range(count):
        found[n] = n * n
    return found

@builder
def middle(count):
    return np.median(squares(count))

found = {"squares": squares(4).tolist(), "loaded": sum(squares.stats.cache_hits.values())}
found["compiler"] = "numba.np.arraymath" in sys.modules
if found["loaded"]:
    found["middle"] = middle(5)
print(json.dumps(found))
"""


def test_stored_code_runs_without_the_compiler_which_still_starts_for_new_code(tmp_path):
    (script := tmp_path / "program.py").write_text(PROGRAM)
    apart = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (
        json.loads(subprocess.check_output([sys.executable, script], env=apart)) for _ in range(2)
    )
    assert first == {"squares": [0, 1, 4, 9], "loaded": 0, "compiler": True}
    wanted = {"squares": [0, 1, 4, 9], "loaded": 1, "compiler": False, "middle": 4}
    assert second == wanted, "Numba has changed how it loads code: mend dem/kernels/cache.py"
