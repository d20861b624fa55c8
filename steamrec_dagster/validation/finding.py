"""What a check has to say."""

from dataclasses import dataclass, field
from typing import Literal

Severity = Literal["WARN", "ERROR"]


@dataclass(frozen=True, kw_only=True)
class Finding:
    """The result of one check. All text is plain: whoever shows it escapes it.

    A check is a function that returns a finding of its own name. Its docstring describes it in the UI.
    """

    name: str
    passed: bool
    severity: Severity
    summary: str
    """One sentence that gives the measured value and the limit."""
    value: float | None = None
    """None where there was nothing to measure, such as a comparison with no baseline."""
    limit: float | None = None
    cause: str = ""
    advice: str = ""
    examples: list[str] = field(default_factory=list)
    figures: dict[str, float] = field(default_factory=dict)
    """Further measurements, charted over runs like `value`."""

    @property
    def blocks(self) -> bool:
        return not self.passed and self.severity == "ERROR"

    @property
    def description(self) -> str:
        if self.passed:
            return self.summary
        examples = f"Examples: {'; '.join(self.examples)}." if self.examples else ""
        return " ".join(part for part in (self.summary, self.cause, examples, self.advice) if part)
