"""Runs every registered check of an export."""

import pandas as pd

# Importing a module registers its checks, and findings are shown in this order.
from steamrec_dagster.validation.export import standalone, losses, hours, gains, new_rows, drift  # noqa: F401  # isort: skip
from steamrec_dagster.validation.export.comparison import Comparison
from steamrec_dagster.validation.export.limits import ExportLimits
from steamrec_dagster.validation.export.snapshot import Snapshot
from steamrec_dagster.validation.finding import Finding
from steamrec_dagster.validation.registry import CHECKS, Check, run_check

EXPORT_CHECKS = list(CHECKS.values())


def export_checks() -> list[Check]:
    """Ours, and those that plug-ins have registered so far."""
    return list(CHECKS.values())


def check_export(
    interactions: pd.DataFrame, baseline: pd.DataFrame | None, limits: ExportLimits
) -> list[Finding]:
    """One finding for each registered check. Both frames are as `to_interactions` makes them."""
    snapshot = Snapshot(interactions)
    inputs = {
        "interactions": interactions,
        "baseline": baseline,
        "events": None,
        "anchor": None,
        "snapshot": snapshot,
        "comparison": None if baseline is None else Comparison(Snapshot(baseline), snapshot),
        "limits": limits,
    }
    return [run_check(check, inputs) for check in CHECKS.values()]
