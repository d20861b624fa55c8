"""What `steamrec accept` waives: the findings that blocked, for as long as the same change persists."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.validation.export.suite import export_checks
from steamrec_dagster.validation.finding import Finding

TOLERANCE = 0.25
"""By how much the same change may differ on another night, in its size and in the records it touches."""


@dataclass(frozen=True)
class Acceptances:
    """What a person has let through."""

    findings: Sequence[Finding] = ()
    whole_log: bool = False
    """Whether this very log was accepted in a store of format 1, which recorded no findings."""

    def apply(self, finding: Finding) -> Finding:
        """Turns a block into a warning if its change was accepted, and otherwise says that it can be."""
        if not finding.blocks:
            return finding
        if self.whole_log or any(_same_change(finding, earlier) for earlier in self.findings):
            advice = "This change was let through by `steamrec accept`."
            return replace(finding, severity="WARN", accepted=True, advice=advice)
        if finding.signature:
            return replace(finding, advice=f"{finding.advice} If this is deliberate, run `steamrec accept`.")
        return finding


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
