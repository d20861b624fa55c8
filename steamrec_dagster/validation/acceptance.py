"""What `steamrec accept` waives: the findings that blocked, for as long as the same change persists."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.validation.export.suite import export_checks
from steamrec_dagster.validation.finding import Finding

TOLERANCE = 1 / 3
"""By how much the same change may differ on another night, in its size and in the records it touches."""


def to_accept(findings: Iterable[Finding]) -> list[Finding]:
    """What to store when a person accepts a blocked run: the findings that blocked, and their symptoms."""
    blocking = [each for each in findings if each.blocks or (each.explained_by and each.severity == "ERROR")]
    if not blocking:
        raise SteamrecError("There is nothing to accept: no check blocked the last run.")
    acceptable = {check.__name__ for check in export_checks()}
    if firm := [each.name for each in blocking if each.name not in acceptable]:
        raise SteamrecError(
            f"{', '.join(firm)} cannot be accepted. Fix the cause, or change the check's setting."
        )
    return [replace(each, user_examples=[]) for each in blocking]


def waive(findings: Iterable[Finding], accepted: Sequence[Finding]) -> list[Finding]:
    """Turns each block that repeats an accepted one into a warning."""
    waived = []
    for finding in findings:
        if finding.blocks and any(_same_change(finding, earlier) for earlier in accepted):
            advice = "This change was let through by `steamrec accept`."
            finding = replace(finding, severity="WARN", accepted=True, advice=advice)
        waived.append(finding)
    return waived


def _same_change(finding: Finding, earlier: Finding) -> bool:
    if finding.name != earlier.name or len(finding.signature) != len(earlier.signature):
        return False
    sizes = [(finding.value or 0, earlier.value or 0)]
    sizes += [(figure, earlier.figures.get(name, 0)) for name, figure in finding.figures.items()]
    if not all(math.isclose(now, then, rel_tol=TOLERANCE) for now, then in sizes):
        return False
    # The squared distance of two count sketches estimates how many records are in only one of the sets.
    differing = np.square(np.subtract(finding.signature, earlier.signature)).sum()
    return bool(differing <= TOLERANCE * np.square(earlier.signature).sum())
