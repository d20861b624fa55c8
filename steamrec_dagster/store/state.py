"""All that a store remembers between runs, and each event that changes it.

No rule here compares times, so a clock that jumps changes nothing. Times are kept only to be shown, and
to tell how long the source has been unchanged.
"""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, Self

Result = Literal["published", "blocked"]


@dataclass(frozen=True)
class Decision:
    """An entry in the log of what people decided."""

    kind: Literal["accept", "rollback", "erase"]
    at: datetime
    subject: str
    """The fingerprint of an accepted log, or the cache key of a version that was rolled back."""
    note: str


@dataclass(frozen=True)
class RolledBack:
    """The inputs of a version that was rolled back. Automation does not publish them again."""

    fingerprint: str
    made_with: dict[str, Any]

    def matches(self, fingerprint: str, made_with: dict[str, Any]) -> bool:
        shared = self.made_with.keys() & made_with.keys()
        return fingerprint == self.fingerprint and all(
            self.made_with[key] == made_with[key] for key in shared
        )


@dataclass(frozen=True)
class State:
    source: str | None = None
    """The real source that runs read unless they are given another, without credentials."""
    catalog: str | None = None
    fingerprint: str | None = None
    """The log that was read last."""
    changed_at: datetime | None = None
    """When `fingerprint` was first seen."""
    results: dict[str, Result] = field(default_factory=dict)
    """How runs on that log ended, by cache key. Another run with the same key would end the same way."""
    live: str | None = None
    """The name of the live version."""
    accepted: list[str] = field(default_factory=list)
    """The fingerprints of the logs that were accepted since the live version changed."""
    rolled_back: list[RolledBack] = field(default_factory=list)
    """The versions that were rolled back since the last publish."""
    decisions: list[Decision] = field(default_factory=list)
    """The oldest first."""

    def after_read(self, fingerprint: str, at: datetime) -> Self:
        if fingerprint == self.fingerprint:
            return self
        return replace(self, fingerprint=fingerprint, changed_at=at, results={})

    def after_result(self, cache_key: str, result: Result) -> Self:
        return replace(self, results={cache_key: result})

    def after_crash(self) -> Self:
        return replace(self, results={})

    def after_publish(self, version: str) -> Self:
        return replace(self, live=version, accepted=[], rolled_back=[])

    def after_accept(self, decision: Decision) -> Self:
        accepted = [*self.accepted, decision.subject]
        return replace(self, accepted=accepted, results={}).after_decision(decision)

    def after_rollback(self, left: RolledBack, restored: str) -> Self:
        """The baseline changes, so a log that was blocked may now pass."""
        return replace(self, live=restored, accepted=[], rolled_back=[*self.rolled_back, left], results={})

    def after_decision(self, decision: Decision) -> Self:
        return replace(self, decisions=[*self.decisions, decision])
