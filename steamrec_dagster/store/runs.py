"""The record of each run: the evidence, which is kept whether or not anything was published."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from upath import UPath

from steamrec_dagster.store import files
from steamrec_dagster.store.outputs import Origin
from steamrec_dagster.store.root import Store, now
from steamrec_dagster.validation.finding import Finding

KEEP_RUNS = 30

Outcome = Literal["running", "published", "blocked", "crashed", "partial"]
"""`blocked` is by a check or by bad input; `partial` is a selection that stops short of publishing."""


@dataclass
class RunRecord:
    id: str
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
    return store.root / "runs" / f"{run.started_at:%Y%m%dT%H%M%S.%f}-{run.id[:8]}"


def report_of(store: Store, run: RunRecord) -> UPath:
    return folder_of(store, run) / "report.html"


def save(store: Store, run: RunRecord) -> None:
    files.write_record(folder_of(store, run) / "run.json", run)


def recent(store: Store) -> Iterator[RunRecord]:
    """The newest first."""
    records = (files.read_record(folder / "run.json", RunRecord) for folder in reversed(_folders(store)))
    return filter(None, records)


def latest(store: Store) -> RunRecord | None:
    return next(recent(store), None)


def find(store: Store, id: str) -> RunRecord | None:
    folder = next((each for each in _folders(store) if each.name.endswith(id[:8])), None)
    return files.read_record(folder / "run.json", RunRecord) if folder else None


def latest_report(store: Store) -> UPath | None:
    return next(
        (page for folder in reversed(_folders(store)) if (page := folder / "report.html").exists()), None
    )


def prune(store: Store) -> None:
    for folder in _folders(store)[:-KEEP_RUNS]:
        files.remove(folder)


def _folders(store: Store) -> list[UPath]:
    return [
        each for each in files.children(store.root / "runs") if re.match(r"\d{8}T\d{6}\.\d{6}-", each.name)
    ]
