import h5py
import numpy as np
import pytest

from scenarios.errors import InputError
from scenarios.folder import Folder
from scenarios.store import Run, encode, read_run

RUN = Run(
    {"fos": 1.25, "name": "Südwand"}, {"a": np.arange(5000.0), "map/b": np.eye(3)}, {"seed": 3}
)


@pytest.fixture
def stored(tmp_path):
    (tmp_path / "run.h5").write_bytes(encode(RUN))
    return tmp_path / "run.h5"


def test_a_run_comes_back_whole(stored):
    run = read_run(stored)
    assert (run.summary, run.settings) == (RUN.summary, RUN.settings)
    assert {name: array.tolist() for name, array in run.arrays.items()} == {
        name: array.tolist() for name, array in RUN.arrays.items()
    }


@pytest.mark.parametrize(
    ("key", "value", "words"), [("format_version", 99, "Upgrade"), ("format", "x", "not a result")]
)
def test_a_newer_or_foreign_file_is_named_as_such(stored, key, value, words):
    with h5py.File(stored, "r+") as file:
        file.attrs[key] = value
    with pytest.raises(InputError, match=words):
        read_run(stored)


@pytest.mark.parametrize(
    "damage", [lambda b: b[: len(b) // 2], lambda b: b[:20_000] + b"\xff" * 8 + b[20_008:]]
)
def test_a_damaged_file_is_refused(stored, damage):
    stored.write_bytes(damage(stored.read_bytes()))
    with pytest.raises(InputError, match="damaged"):
        read_run(stored)


def test_a_write_that_fails_leaves_the_old_file(tmp_path):
    with Folder(tmp_path) as folder:
        folder.write("a.txt", "old")
        with pytest.raises(OSError, match="full"), folder.writing("a.txt") as partial:
            partial.write_text("ne")
            raise OSError("disk full")
    assert [path.read_text() for path in tmp_path.glob("*.txt")] == ["old"]


def test_an_edited_result_is_neither_replaced_nor_deleted(tmp_path):
    with Folder(tmp_path) as folder:
        folder.write("a.txt", "ours").write_text("edited")
        folder.discard("*.txt")
        with pytest.raises(InputError, match="edited"):
            folder.write("a.txt", "again")
    assert (tmp_path / "a.txt").read_text() == "edited"
