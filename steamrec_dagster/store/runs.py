"""The record of each run: the evidence, which is kept whether or not anything was published."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from upath import UPath

from steamrec_dagster.store import files
from steamrec_dagster.store.origin import Origin
from steamrec_dagster.store.root import Store, now
from steamrec_dagster.validation.finding import Finding

KEEP_RUNS = 30
ID_LENGTH = 8
RECORD = "run.json"
REPORT = "report.html"

Outcome = Literal["running", "published", "blocked", "crashed", "cancelled", "partial"]
"""`blocked` is by a check or by bad input; `partial` is a selection that stops short of publishing."""


@dataclass
class RunRecord:
    id: str
    number: int = 0
    """Runs are ordered by this counter, which the first `save` sets."""
    started_at: datetime = field(default_factory=now)
    finished_at: datetime | None = None
    outcome: Outcome = "running"
    origin: Origin | None = None
    cache_key: str | None = None
    made: list[str] = field(default_factory=list)
    findings: dict[str, list[Finding]] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    """Why each asset stopped, where no check stopped it."""
    version: str | None = None
    unchanged: bool = False
    """Whether `version` was already live, and the run had nothing to add to it."""
    publish: bool = True
    """False for `steamrec run --no-publish`."""
    skipped: str | None = None
    """Why an automatic run stopped after reading the source. Such a record is not kept."""
    between_steps: bool = False
    """Whether the run has let go of the lock, under an executor with a process for each step."""

    @property
    def failed(self) -> list[tuple[str, Finding]]:
        """Each failed check with its asset, those that block first."""
        failed = [
            (asset, each) for asset, found in self.findings.items() for each in found if not each.passed
        ]
        return sorted(failed, key=lambda pair: not pair[1].blocks)

    @property
    def refused(self) -> bool:
        return any(finding.blocks for _, finding in self.failed)

    @property
    def verdict(self) -> str:
        where = ", ".join(self.errors)
        match self.outcome:
            case "running":
                return "Still running, unless it was killed."
            case "published" if self.unchanged:
                return f"Nothing has changed: version {self.version} stays live."
            case "published":
                return f"Published version {self.version}."
            case "blocked":
                checks = [f"{finding.name} on {asset}" for asset, finding in self.failed if finding.blocks]
                return f"Not published: blocked by {', '.join(checks) or f'bad input to {where}'}."
            case "crashed" | "cancelled":
                ending = f"{where} crashed" if self.outcome == "crashed" else "the run was cancelled"
                if self.version and not self.unchanged:
                    return f"Published version {self.version}, but {ending}."
                return f"Not published: {ending}."
            case "partial" if self.skipped:
                return f"Skipped. {self.skipped}"
            case "partial" if not self.publish:
                return "Every gate passed. Not published, as asked."
            case "partial":
                return "Not published: recommendations was not among the selected assets."


def folder_of(store: Store, run: RunRecord) -> UPath:
    return store.root / "runs" / f"{run.number:06}-{run.id[:ID_LENGTH]}"


def report_of(store: Store, run: RunRecord) -> UPath:
    return folder_of(store, run) / REPORT


def save(store: Store, run: RunRecord) -> None:
    if not run.number:
        run.number = 1 + max(map(_number_of, _folders(store)), default=0)
    files.write_record(folder_of(store, run) / RECORD, run)


def recent(store: Store) -> Iterator[RunRecord]:
    """The newest first. A damaged record is left out."""
    return filter(None, map(_read, reversed(_folders(store))))


def damaged(store: Store) -> list[UPath]:
    records = (folder / RECORD for folder in _folders(store) if _read(folder) is None)
    return [path for path in records if path.exists()]


def latest(store: Store) -> RunRecord | None:
    return next(recent(store), None)


def latest_of(store: Store, source: str | None) -> RunRecord | None:
    """The last run that read this source."""
    read_it = (run for run in recent(store) if run.origin and run.origin.source == source)
    return next((run for run in read_it if "raw_events" in run.made), None)


def find(store: Store, id: str) -> RunRecord | None:
    folder = next((each for each in _folders(store) if each.name.endswith(id[:ID_LENGTH])), None)
    return _read(folder) if folder else None


def latest_report(store: Store) -> UPath | None:
    reports = (folder / REPORT for folder in reversed(_folders(store)))
    return next((report for report in reports if report.exists()), None)


def prune(store: Store) -> None:
    for folder in _folders(store)[:-KEEP_RUNS]:
        files.remove(folder)


def _read(folder: UPath) -> RunRecord | None:
    with suppress(files.Damaged):
        return files.read_record(folder / RECORD, RunRecord)
    return None


def _folders(store: Store) -> list[UPath]:
    """The oldest first."""
    found = files.children(store.root / "runs")
    return sorted((folder for folder in found if re.match(r"\d+-", folder.name)), key=_number_of)


def _number_of(folder: UPath) -> int:
    return int(folder.name.partition("-")[0])
