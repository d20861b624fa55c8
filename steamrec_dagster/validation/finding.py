"""What a check has to say."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, SupportsFloat

if TYPE_CHECKING:
    import numpy as np

Severity = Literal["WARN", "ERROR"]
Status = Literal["passed", "failed", "skipped"]


@dataclass(frozen=True, kw_only=True)
class Finding:
    """The result of one check. All text is plain: whoever shows it escapes it.

    Only `user_examples` may name a user or quote a raw row. The report and the alerts leave it out.
    """

    name: str = ""
    """The check's name. A registered check need not give it."""
    passed: bool
    """False only if the check failed, so a skipped check has True. `status` tells the three apart."""
    severity: Severity = "ERROR"
    """What a failure does: ERROR blocks, and WARN lets the run go on."""
    summary: str
    """The measured value and the limit, or why nothing was measured."""
    value: float | None = None
    limit: float | None = None
    cause: str = ""
    advice: str = ""
    examples: list[str] = field(default_factory=list)
    user_examples: list[str] = field(default_factory=list)
    figures: dict[str, float] = field(default_factory=dict)
    """Further measurements, charted over runs like `value`."""
    skipped: bool = False
    explained_by: str = ""
    """For a failure that was skipped as a symptom, the check that names its cause."""
    accepted: bool = False
    """Whether the check would block, had a person not run `steamrec accept`."""
    signature: list[int] = field(default_factory=list)
    """A sketch of which records changed. It names none, and tells whether a later change is the same."""

    @property
    def status(self) -> Status:
        if self.skipped:
            return "skipped"
        return "passed" if self.passed else "failed"

    @property
    def blocks(self) -> bool:
        return not self.passed and self.severity == "ERROR"

    @property
    def description(self) -> str:
        """The finding as a paragraph that names no user."""
        return self._paragraph(self.examples)

    @property
    def description_with_users(self) -> str:
        """The same for the terminal and the Dagster UI."""
        return self._paragraph([*self.examples, *self.user_examples])

    def _paragraph(self, examples: list[str]) -> str:
        if self.passed:
            return self.summary
        listed = f"Examples: {'; '.join(examples)}." if examples else ""
        return " ".join(part for part in (self.summary, self.cause, listed, self.advice) if part)


def skipped(name: str, reason: str) -> Finding:
    """The finding of a check that had nothing to measure."""
    return Finding(name=name, passed=True, severity="WARN", summary=reason, skipped=True)


def verdict(
    summary: str,
    value: SupportsFloat,
    limit: SupportsFloat,
    *,
    blocks: "bool | np.bool_" = False,
    warns: "bool | np.bool_" = False,
    figures: dict[str, float] | None = None,
) -> Finding:
    """A finding that fails if it `blocks` or `warns`. NumPy's scalars become plain ones, which JSON takes."""
    return Finding(
        passed=not (blocks or warns),
        severity="WARN" if warns and not blocks else "ERROR",
        summary=summary,
        value=float(value),
        limit=float(limit),
        figures={name: float(figure) for name, figure in (figures or {}).items()},
    )
