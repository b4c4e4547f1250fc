"""The reference cases."""

from pathlib import Path

from rockbridge.session import Result
from scenarios.folder import Folder
from scenarios.progress import progress


def verify(out: str | Path | None = None) -> Result:
    """Run the reference cases, and set what is computed against what is exact."""
    from scenarios.verification.dynamics import dynamic_cases
    from scenarios.verification.statics import static_cases

    cases, rows = sorted([*static_cases(), *dynamic_cases()], key=lambda case: case.name), []
    with Folder(Path(out or "results/verify")) as folder:
        folder.claim(["verify.json"])
        with progress("Cases", len(cases)) as show:
            for case in cases:
                rows.append(case.result())
                show(len(rows))
        result = {"cases": rows, "failed": sum(not row["passed"] for row in rows)}
        folder.write_json("verify.json", result)
    return result
