"""What `steamrec diff` says of the run's version and the one before it."""

from steamrec_dagster.report.evidence import Evidence
from steamrec_dagster.serving.diff import VersionDiff, compare
from steamrec_dagster.store import versions


def build(evidence: Evidence) -> VersionDiff | None:
    new = evidence.version
    old = versions.find(evidence.store, new.previous) if new and new.previous else None
    return compare(evidence.store, old, new) if old and new else None
