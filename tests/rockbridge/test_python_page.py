import re
import tomllib
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from typer.main import get_command

import rockbridge
from rockbridge.cli import app
from scenarios.schema.sweep import Sweep
from scenarios.verification.bench import on_incline
from scenarios.verification.degrees import tan

DOCS = Path(__file__).parents[2] / "docs"


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


def test_the_examples_run_and_are_right(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(examples("python.md", "python")), names := {})
    assert names["safety"]["fos"] == pytest.approx(2 * tan(30), rel=0.01)
    exact = stats.norm.cdf(np.degrees(np.arctan(0.5)), 28, 2)
    assert names["chance"]["probability"] == pytest.approx(exact, abs=0.06)
    travel_m = np.linalg.norm(names["path_m"][-1] - names["path_m"][0])
    assert travel_m == pytest.approx(9.81 / 2 * (1 - 2 * tan(20)) / 5**0.5, rel=0.02)
    assert (tmp_path / "block.png").read_bytes().startswith(b"\x89PNG")
    assert len(names["ahead"]["forecast"]) == 3
    assert "Did you mean 'friction_deg'" in names["message"]


def test_the_manual_s_sweep_has_the_cases_that_it_says():
    (example,) = examples("batch.md", "toml")
    assert Sweep.model_validate(tomllib.loads(example)["sweep"]).count() == 600


def test_every_command_is_a_function():
    assert all(callable(getattr(rockbridge, name)) for name in get_command(app).commands)


def test_a_misspelt_or_senseless_option_is_refused():
    with pytest.raises(TypeError, match="sets"):
        rockbridge.fos(on_incline(30, 35), sets=["seed=1"])
    with pytest.raises(rockbridge.InputError, match="workers"):
        rockbridge.sweep(on_incline(30, 35), workers=-1)
