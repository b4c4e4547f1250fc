"""The reference cases."""

from pathlib import Path
from typing import TYPE_CHECKING

from rockbridge.command import command

if TYPE_CHECKING:
    from scenarios.results import Result

__all__ = ["verify"]


@command
def verify(out: str | Path | None = None) -> "Result":
    """Run the reference cases, and print computed against exact."""
    from scenarios.folder import Folder
    from scenarios.progress import progress
    from scenarios.verification.bench import VerifyResult
    from scenarios.verification.creep import creep_cases
    from scenarios.verification.drawn import drawn_cases
    from scenarios.verification.dynamics import dynamic_cases
    from scenarios.verification.ground import ground_cases
    from scenarios.verification.statics import static_cases

    cases, rows = (
        sorted(
            [*static_cases(), *dynamic_cases(), *creep_cases(), *drawn_cases(), *ground_cases()],
            key=lambda case: case.name,
        ),
        [],
    )
    with Folder(Path(out or "results/verify")) as folder:
        folder.claim(["verify.json"])
        with progress("Cases", len(cases)) as show:
            for case in cases:
                rows.append(case.result())
                show(len(rows))
        result = VerifyResult(cases=rows, failed=sum(not row.passed for row in rows))
        folder.write_json("verify.json", result.as_json())
    return result
