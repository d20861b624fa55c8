"""What `steamrec diff` says of the run's version and the one before it."""

from steamrec_dagster.report.evidence import Evidence
from steamrec_dagster.serving.diff import VersionDiff, compare
from steamrec_dagster.store import versions


def build(evidence: Evidence) -> VersionDiff | None:
    new = evidence.version
    if new is None or evidence.run.unchanged:
        return None
    old = next((each for each in versions.kept(evidence.store) if each.name == new.previous), None)
    return compare(evidence.store, old, new) if old else None
