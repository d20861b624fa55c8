"""All that a store remembers between runs, and each event that changes it.

No rule here compares times, so a clock that jumps changes nothing. Times are kept only to be shown, and
to tell how long the source has been unchanged.
"""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, Self

from steamrec_dagster.store.origin import Origin
from steamrec_dagster.validation.finding import Finding

Result = Literal["published", "blocked"]


@dataclass(frozen=True)
class Decision:
    """An entry in the log of what people decided."""

    kind: Literal["accept", "rollback", "erase"]
    at: datetime
    subject: str
    """The checks that were accepted, or the cache key of a version that was rolled back."""
    note: str


@dataclass(frozen=True)
class RolledBack:
    """The inputs of a version that was rolled back. Automation does not publish them again."""

    fingerprint: str
    made_with: dict[str, Any]
    version: str = ""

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
    """The content of that source when it was last read."""
    changed_at: datetime | None = None
    """When `fingerprint` was first seen."""
    listing: str | None = None
    """A hash of the files' names and times just before an automatic run read `fingerprint`."""
    results: dict[str, Result] = field(default_factory=dict)
    """How runs on `fingerprint` ended, by cache key. Another run with the same key would end the same way."""
    unreadable: str | None = None
    """Set while the source cannot be read: to the cache key of what it holds, or to "" to try that again."""
    live: str | None = None
    """The name of the live version."""
    accepted_findings: list[Finding] = field(default_factory=list)
    accepted: list[str] = field(default_factory=list)
    """The fingerprints of logs that were accepted as a whole in format 1, and are not yet published."""
    rolled_back: list[RolledBack] = field(default_factory=list)
    """The versions that were rolled back since the last publish."""
    decisions: list[Decision] = field(default_factory=list)
    """The oldest first."""

    def following(self, origin: Origin) -> Self:
        if origin.synthetic:
            return self
        return replace(self, source=origin.source, catalog=origin.catalog)

    def after_read(self, fingerprint: str, at: datetime) -> Self:
        if fingerprint == self.fingerprint:
            return replace(self, unreadable=None)
        return replace(self.without_results(), fingerprint=fingerprint, changed_at=at, listing=None)

    def after_result(self, cache_key: str, result: Result, *, automatic: bool) -> Self:
        """A person's run leaves automation's own result in place, so that it is not run again."""
        earlier = {} if automatic else self.results
        if result == "published":
            earlier = dict.fromkeys(earlier, result)
        return replace(self, results=earlier | {cache_key: result})

    def after_unreadable(self, cache_key: str) -> Self:
        return replace(self, results={}, unreadable=cache_key)

    def after_publish(self, version: str, origin: Origin, at: datetime, findings: list[Finding]) -> Self:
        """The published log's source becomes the store's own. Acceptances last while they are needed."""
        needed = {finding.name for finding in findings if finding.accepted}
        state = self if origin.synthetic else self.following(origin).after_read(origin.fingerprint, at)
        return replace(
            state,
            live=version,
            accepted_findings=[each for each in self.accepted_findings if each.name in needed],
            accepted=[],
            rolled_back=[],
        )

    def after_accept(self, findings: list[Finding]) -> Self:
        names = {finding.name for finding in findings}
        others = [each for each in self.accepted_findings if each.name not in names]
        return replace(self.without_results(), accepted_findings=[*others, *findings])

    def after_rollback(self, restored: str | None, left: list[RolledBack]) -> Self:
        """The baseline changes, so a log that was blocked may now pass."""
        return replace(
            self.without_results(),
            live=restored,
            accepted_findings=[],
            accepted=[],
            rolled_back=[*self.rolled_back, *left],
        )

    def after_fallback(self, restored: str) -> Self:
        """The live version was damaged. Nobody objected to its log, so that may be published again."""
        return replace(self.without_results(), live=restored)

    def after_erase(self) -> Self:
        """The baseline changes, so a log that was blocked may now pass."""
        return self.without_results() if "blocked" in self.results.values() else self

    def after_decision(self, decision: Decision) -> Self:
        return replace(self, decisions=[*self.decisions, decision])

    def without_results(self) -> Self:
        """The next tick will run, whatever the source holds."""
        return replace(self, results={}, unreadable=None)
