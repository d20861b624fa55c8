"""All data checks, with no training and no change to the store."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from steamrec_dagster.data.events import RawEvents, events_from_frame, read_events
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.parallel import cluster
from steamrec_dagster.plugins import load_plugins
from steamrec_dagster.settings import Settings, load_settings, reveal
from steamrec_dagster.sources.layouts import HoursKind
from steamrec_dagster.steps import CleanEvents, StepContext, data_steps
from steamrec_dagster.store import versions
from steamrec_dagster.store.erased import drop_erased
from steamrec_dagster.store.root import Store, open_store
from steamrec_dagster.store.source import origin_of, remembered_hours
from steamrec_dagster.validation.finding import Finding
from steamrec_dagster.validation.symptoms import skip_symptoms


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
    layouts: list[str]
    """Which column was taken for what, and which were ignored."""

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
            "layouts": self.layouts,
            "checks": checks,
        }


def validate(
    source: str | Path | pd.DataFrame,
    *,
    store: str | Path | None = None,
    baseline: str | Path | pd.DataFrame | None = None,
    **settings: Any,
) -> Validation:
    """Check a log by itself, and against an earlier one: `baseline`, or else the last that `store` published.

    With a `baseline`, no store is used. `settings`, such as `encoding="cp1252"`, override the environment's.
    """
    if unknown := settings.keys() - Settings.model_fields.keys():
        raise SteamrecError(f"There is no setting called {', '.join(sorted(unknown))}.")
    if store is not None and baseline is not None:
        raise SteamrecError("Give a store or a baseline to compare with, but not both.")
    options = load_settings(store=store and str(store), **settings)
    load_plugins(options.plugins)

    opened = None
    earlier = None
    if baseline is None:
        opened = _existing_store(options)
        catalog = _catalog_for(source, opened, options)
        raw = drop_erased(opened, _read(source, catalog, options, remembered_hours(opened)))
    else:
        catalog = _catalog_for(source, None, options)
        earlier = _read(baseline, catalog, options, None)
        if earlier.rows.empty:
            raise SteamrecError("The baseline has no valid rows to compare with.")
        raw = _read(source, catalog, options, earlier.hours_to_remember)
    location = None if isinstance(source, pd.DataFrame) else str(source)
    origin = origin_of(raw, location or raw.files[0])
    clean, findings = _run_steps(raw, StepContext(options, opened, origin, location, catalog, earlier))

    notes = list(raw.notes)
    if opened is not None and not versions.baseline(opened, origin):
        notes.append(f"Checked by itself: the store {opened} has no earlier log to compare with.")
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
        layouts=raw.layouts,
    )


def _existing_store(settings: Settings) -> Store:
    """A mistyped store would have nothing to compare with, and let any log through."""
    store = open_store(settings)
    if "store" in settings.model_fields_set and not store.root.exists():
        raise SteamrecError(
            f"The store {store} does not exist. Correct STEAMREC_STORE, unset it to check the log by itself, "
            "or compare with an earlier export by giving --baseline FILE."
        )
    return store


def _catalog_for(source: str | Path | pd.DataFrame, store: Store | None, settings: Settings) -> str | None:
    if isinstance(source, pd.DataFrame) or source == "sample":  # The sample has its own.
        return None
    catalog = reveal(settings.catalog) if store is None else store.sources(settings)[1]
    return None if catalog == "none" else catalog


def _read(
    source: str | Path | pd.DataFrame, catalog: str | None, settings: Settings, remembered: HoursKind | None
) -> RawEvents:
    if isinstance(source, pd.DataFrame):
        return events_from_frame(source, settings, remembered)
    with cluster(reveal(settings.cluster)):
        return read_events(str(source), catalog, settings, remembered)


def _run_steps(raw: RawEvents, context: StepContext) -> tuple[CleanEvents, dict[str, list[Finding]]]:
    """Unlike the graph, this goes on after a block, so that one call shows every problem."""
    outputs: dict[str, Any] = {"raw_events": raw}
    findings: dict[str, list[Finding]] = {}
    for step in data_steps():
        checked = step.run(context, **{name: outputs[name] for name in step.inputs})
        outputs[step.name] = checked.value
        earlier = [finding for found in findings.values() for finding in found]
        findings[step.name] = skip_symptoms([*earlier, *checked.findings])[len(earlier) :]
        if outputs["clean_events"].events.empty:
            break
    return outputs["clean_events"], findings
