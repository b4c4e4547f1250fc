"""What every reader checks of a file before and while a library opens it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scenarios.errors import InputError


def require_file(path: Path, max_mb: float | None = None) -> None:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Check the path")
    size_mb = path.stat().st_size / 1e6
    if size_mb == 0:
        raise InputError(f"{path}: the file is empty. Export it again")
    if max_mb is not None and size_mb > max_mb:
        raise InputError(
            f"{path}: {size_mb:,.0f} MB is over the limit of {max_mb:,.0f} MB for this kind of "
            "file. Crop or thin it"
        )


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Name the file in a library's failure. Parsers raise all sorts of errors on damaged files."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except UnicodeError as error:
        raise InputError(
            f"{path}: the text is in another encoding ({error}). Save it as UTF-8 or, for a table, "
            'set encoding, as in encoding = "cp1252"'
        ) from None
    except Exception as error:
        cause = error.__cause__ or error
        raise InputError(f"{path}: cannot be read as {kind} ({cause}). Export it again") from None
