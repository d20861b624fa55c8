"""All data checks, with no training and no change to the store."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from steamrec_dagster.data.events import RawEvents, events_from_frame, read_events
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.parallel import cluster
from steamrec_dagster.settings import Settings, load_settings, reveal
from steamrec_dagster.steps import CleanEvents, StepContext, data_steps
from steamrec_dagster.store import versions
from steamrec_dagster.store.root import open_store
from steamrec_dagster.store.source import origin_of
from steamrec_dagster.validation.finding import Finding


@dataclass(frozen=True)
class Validation:
    clean: pd.DataFrame
    quarantined: pd.DataFrame
    findings: dict[str, list[Finding]]
    """By the asset that they would be attached to."""
    rows_read: int
    users: int
    games: int
    hours: float
    synthetic: bool
    notes: list[str]

    @property
    def passed(self) -> bool:
        """Whether training would go ahead. Warnings do not stop it."""
        return not any(finding.blocks for found in self.findings.values() for finding in found)

    def to_dict(self) -> dict[str, Any]:
        checks = [
            {
                "asset": asset,
                "name": finding.name,
                "passed": bool(finding.passed),
                "status": finding.status,
                "severity": finding.severity,
                "description": finding.description_with_users,
            }
            for asset, found in self.findings.items()
            for finding in found
        ]
        return {
            "rows_read": self.rows_read,
            "rows_clean": len(self.clean),
            "rows_quarantined": len(self.quarantined),
            "users": self.users,
            "games": self.games,
            "hours": self.hours,
            "synthetic": self.synthetic,
            "notes": self.notes,
            "checks": checks,
        }


def validate(
    source: str | Path | pd.DataFrame, *, store: str | Path | None = None, **settings: Any
) -> Validation:
    """Check a log by itself, and against the last one that `store` published.

    `settings`, such as `encoding="cp1252"`, override the environment's.
    """
    if unknown := settings.keys() - Settings.model_fields.keys():
        raise SteamrecError(f"There is no setting called {', '.join(sorted(unknown))}.")
    raw, context = _read(source, load_settings(store=store and str(store), **settings))
    clean, findings = _run_steps(raw, context)

    notes = list(raw.notes)
    if not versions.baseline(context.store, context.origin):
        notes.append(f"Checked by itself: the store {context.store} has no earlier log to compare with.")
    return Validation(
        clean=clean.events,
        quarantined=raw.rejected,
        findings=findings,
        rows_read=raw.records,
        users=clean.interactions["user_id"].nunique(),
        games=clean.interactions["game_id"].nunique(),
        hours=round(float(clean.interactions["hours"].sum()), 6),
        synthetic=raw.synthetic,
        notes=notes,
    )


def _read(source: str | Path | pd.DataFrame, settings: Settings) -> tuple[RawEvents, StepContext]:
    store = open_store(settings)
    if isinstance(source, pd.DataFrame):
        raw = events_from_frame(source, settings)
        return raw, StepContext(settings, store, origin_of(raw, raw.files[0]), None, None)
    _, catalog = store.sources(settings)
    if source == "sample":
        catalog = None  # It has its own.
    with cluster(reveal(settings.cluster)):
        raw = read_events(str(source), catalog, settings)
    return raw, StepContext(settings, store, origin_of(raw, str(source)), str(source), catalog)


def _run_steps(raw: RawEvents, context: StepContext) -> tuple[CleanEvents, dict[str, list[Finding]]]:
    """Unlike the graph, this goes on after a block, so that one call shows every problem."""
    outputs: dict[str, Any] = {"raw_events": raw}
    findings = {}
    for step in data_steps():
        checked = step.run(context, **{name: outputs[name] for name in step.inputs})
        outputs[step.name] = checked.value
        findings[step.name] = checked.findings
        if outputs["clean_events"].events.empty:
            break
    return outputs["clean_events"], findings
