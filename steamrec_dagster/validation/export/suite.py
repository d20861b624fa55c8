"""Runs every registered check of an export."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

# Importing a module registers its checks, and findings are shown in this order.
from steamrec_dagster.validation.export.checks import standalone, losses, hours, accounts, gains, drift  # noqa: F401  # isort: skip
from steamrec_dagster.validation.export.limits import ExportLimits
from steamrec_dagster.validation.export.measures.comparison import Comparison, SourceNotes
from steamrec_dagster.validation.export.measures.snapshot import Snapshot
from steamrec_dagster.validation.finding import Finding, skipped
from steamrec_dagster.validation.registry import CHECKS, CheckFunction, run_check


@dataclass(frozen=True)
class History:
    """The earlier logs that an export is compared with, under the game ids of that export."""

    baseline: pd.DataFrame | None = None
    user_order: pd.Series | None = None
    """The baseline's user ids, in the order of its source."""
    anchor: pd.DataFrame | None = None
    """An older log than the baseline."""


@dataclass(frozen=True)
class Export:
    interactions: pd.DataFrame
    events: pd.DataFrame | None = None
    sessions: bool = False
    notes: SourceNotes = field(default_factory=SourceNotes)


def export_checks() -> list[CheckFunction]:
    """Ours, and those that plug-ins have registered so far."""
    return list(CHECKS.values())


def check_export(export: Export, history: History, limits: ExportLimits) -> list[Finding]:
    """One finding for each registered check."""
    if not (export.interactions["relation"] == "owned").any():
        return [skipped(name, "Nobody owns a game in this log.") for name in CHECKS]
    inputs = check_inputs(export, history, limits)
    return [run_check(check, inputs) for check in export_checks()]


def check_inputs(export: Export, history: History, limits: ExportLimits) -> dict[str, Any]:
    """Each of the registry's `INPUTS`, computed once for all checks."""
    snapshot = Snapshot(export.interactions, sessions=export.sessions)
    if export.notes.torn:
        # What is gone from a torn file was lost with it, however little that is.
        limits = limits.model_copy(update={"max_lost_share": 0.0})

    def compared_with(earlier: pd.DataFrame | None, user_order: pd.Series | None = None) -> Comparison | None:
        if earlier is None or not (earlier["relation"] == "owned").any():
            return None
        return Comparison(Snapshot(earlier, user_order), snapshot, export.notes)

    return {
        "interactions": export.interactions,
        "baseline": history.baseline,
        "events": export.events,
        "limits": limits,
        "snapshot": snapshot,
        "comparison": compared_with(history.baseline, history.user_order),
        "anchor": compared_with(history.anchor),
    }
