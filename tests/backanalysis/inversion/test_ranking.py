import pytest

from backanalysis.inversion.results import RankedSurface, RankResult

FITS, STILL, MISFIT = "identified", "upper_bound_only", "model_does_not_fit"


@pytest.mark.parametrize(
    ("near", "far", "ruled_out", "words"),
    [
        ((FITS, 1), (MISFIT, 0), ["far"], "The readings rule it out as the surface that is moving"),
        ((FITS, 0.999), (FITS, 0.001), ["far"], "rule it out as the surface that is moving"),
        ((STILL, 0), (MISFIT, 0), ["far"], "rule it out as the surface that is moving"),
        ((MISFIT, 0), (MISFIT, 0), [], "The model fits the readings on none of the surfaces"),
        ((MISFIT, 0), (FITS, 1), ["near"], "counting from one place for all"),
        ((FITS, 0.9), (FITS, 0.1), [], "counting from one place for all"),
        ((STILL, 0), (STILL, 0), [], "counting from one place for all"),
    ],
)
def test_the_farthest_surface_is_said_to_be_ruled_out_if_it_is(near, far, ruled_out, words):
    same = {"reason": "", "runout_m": 1, "runout_width_m": 1}
    surfaces = [
        RankedSurface(name=name, verdict=verdict, weight=weight, **same)
        for name, (verdict, weight) in {"near": near, "far": far}.items()
    ]
    stored = RankResult(surfaces=surfaces, governing="far", readings_digest="").as_json()
    last = RankResult(**stored).text().splitlines()[-1]
    assert stored["ruled_out"] == ruled_out
    assert last.startswith("The rock of far gets farthest") and last.endswith(words)
