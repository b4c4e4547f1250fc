"""A job and its input files as bytes, for a machine that shares no folder with this one."""

import io
import pickle
import threading
from pathlib import Path
from typing import Any

from scenarios.fingerprint import fingerprint, side_files
from scenarios.folder import replacing
from scenarios.runs.jobs import Job
from scenarios.store import Run

_ONE_AT_A_TIME = threading.Lock()  # a worker's threads would only take turns, and fill its memory


def pack_job(job: Job) -> bytes:
    """Paths become places in the far machine's folder, which may be on another kind of system."""
    stream, files = io.BytesIO(), job.files

    class Packer(pickle.Pickler):
        def persistent_id(self, item: Any) -> str | None:
            if not isinstance(item, Path):
                return None
            return f"{fingerprint(item) if item in files else 'unsent'}/{item.name}"

    Packer(stream).dump(job)
    return stream.getvalue()


def pack_file(path: Path) -> bytes:
    """With its side files."""
    label = fingerprint(path)
    return pickle.dumps(
        {f"{label}/{one.name}": one.read_bytes() for one in (path, *side_files(path))}
    )


def attempt_packed(job: bytes, files: list[bytes], folder: Path, threads: int) -> Run:
    """Files stay in `folder` for later jobs."""

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, place: str) -> Path:
            return folder / place

    with _ONE_AT_A_TIME:
        for packed in files:
            for place, content in pickle.loads(packed).items():
                if not (folder / place).is_file():
                    with replacing(folder / place) as partial:
                        partial.write_bytes(content)
        unpacked: Job = Unpacker(io.BytesIO(job)).load()
        return unpacked.attempt(threads)
