"""Runs every registered check of an export."""

import pandas as pd

# Importing a module registers its checks, and findings are shown in this order.
from steamrec_dagster.validation.export import standalone, losses, hours, gains, new_rows, drift  # noqa: F401  # isort: skip
from steamrec_dagster.validation.export.comparison import Comparison
from steamrec_dagster.validation.export.limits import ExportLimits
from steamrec_dagster.validation.export.snapshot import Snapshot
from steamrec_dagster.validation.finding import Finding
from steamrec_dagster.validation.registry import CHECKS

EXPORT_CHECKS = [check.function for check in CHECKS.values()]


def check_export(
    interactions: pd.DataFrame, baseline: pd.DataFrame | None, limits: ExportLimits
) -> list[Finding]:
    """One finding for each registered check. Both frames are as `to_interactions` makes them."""
    snapshot = Snapshot(interactions)
    inputs = {
        "interactions": interactions,
        "snapshot": snapshot,
        "comparison": None if baseline is None else Comparison(Snapshot(baseline), snapshot),
        "limits": limits,
    }
    return [check.run(inputs) for check in CHECKS.values()]
