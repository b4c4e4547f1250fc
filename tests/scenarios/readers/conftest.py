import pytest


@pytest.fixture
def write(tmp_path):
    """Save text to a file. A bar stands for a line end, to keep small tables on one line."""

    def save(text, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(text.replace("|", "\n").encode(encoding))
        return path

    return save
