"""The record of each run: the evidence, which is kept whether or not anything was published."""

import re
from collections.abc import Iterator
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

Outcome = Literal["running", "published", "blocked", "crashed", "partial"]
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
        blocking = [f"{finding.name} on {asset}" for asset, finding in self.failed if finding.blocks]
        where = ", ".join(self.errors)
        return {
            "running": "Still running, unless it was killed.",
            "published": f"Published version {self.version}.",
            "blocked": f"Not published: blocked by {', '.join(blocking) or f'bad input to {where}'}.",
            "crashed": f"Published version {self.version}, but {where} crashed."
            if self.version
            else f"Not published: {where} crashed.",
            "partial": "Not published: recommendations was not among the selected assets.",
        }[self.outcome]


def folder_of(store: Store, run: RunRecord) -> UPath:
    return store.root / "runs" / f"{run.number:06}-{run.id[:ID_LENGTH]}"


def report_of(store: Store, run: RunRecord) -> UPath:
    return folder_of(store, run) / REPORT


def save(store: Store, run: RunRecord) -> None:
    if not run.number:
        run.number = 1 + max(map(_number_of, _folders(store)), default=0)
    files.write_record(folder_of(store, run) / RECORD, run)


def recent(store: Store) -> Iterator[RunRecord]:
    """The newest first."""
    records = (files.read_record(folder / RECORD, RunRecord) for folder in reversed(_folders(store)))
    return filter(None, records)


def latest(store: Store) -> RunRecord | None:
    return next(recent(store), None)


def find(store: Store, id: str) -> RunRecord | None:
    folder = next((each for each in _folders(store) if each.name.endswith(id[:ID_LENGTH])), None)
    return files.read_record(folder / RECORD, RunRecord) if folder else None


def latest_report(store: Store) -> UPath | None:
    reports = (folder / REPORT for folder in reversed(_folders(store)))
    return next((report for report in reports if report.exists()), None)


def prune(store: Store) -> None:
    for folder in _folders(store)[:-KEEP_RUNS]:
        files.remove(folder)


def _folders(store: Store) -> list[UPath]:
    """The oldest first."""
    found = files.children(store.root / "runs")
    return sorted((folder for folder in found if re.match(r"\d+-", folder.name)), key=_number_of)


def _number_of(folder: UPath) -> int:
    return int(folder.name.partition("-")[0])
