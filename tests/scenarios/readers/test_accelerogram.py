import pytest
from numpy.testing import assert_allclose

from scenarios.errors import InputError
from scenarios.readers.accelerogram import read_accelerogram


def test_units_and_axes(write):
    text = "Geophone 3\nTime (ms);Up (gal);East (g)\n0;0;0\n5;12,5;0,5\n10;0;0\n"
    interval_s, acceleration = read_accelerogram(write(text, "a.csv"))
    assert interval_s == pytest.approx(0.005)
    assert_allclose(acceleration, [[0, 0, 0], [4.905, 0, 0.125], [0, 0, 0]])


def test_an_uneven_record_keeps_its_peak(write):
    text = "time_s,along_m_s2\n0,0\n0.01,3\n0.02,0\n1,0\n"
    interval_s, acceleration = read_accelerogram(write(text, "a.csv"))
    assert acceleration.max() == pytest.approx(3)
    assert acceleration.sum() * interval_s == pytest.approx(0.03)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time_s,east_g,vertical_g\n0,0,0\n1,1,1", "'vertical_g': its axis or unit is not known"),
        ("time_s,east_mm_s\n0,0\n1,1", "'east_mm_s': its axis or unit is not known"),
        ("time_s,east_g,east_gal\n0,0,0\n1,1,1", "second column of east"),
        ("time_s,up_g\n0,1.0\n1,1.1", "includes gravity"),
        ("time_s,up_g\n1,0\n0,0", "line 3.*Sort the rows"),
        ("time_s,up_g\n0,0\n1,\n2,0", "line 3.*Fill it in"),
        ("time_s,up_g\n0,0\n601,0", "at most 600 s"),
    ],
)
def test_refusals(write, text, message):
    with pytest.raises(InputError, match=message):
        read_accelerogram(write(text, "a.csv"))
