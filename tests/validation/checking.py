"""Runs the checks of an export on logs in the drill's form."""

from benchmarks.pairs import alarms, as_history, as_interactions
from steamrec_dagster.validation.export.limits import ExportLimits
from steamrec_dagster.validation.export.suite import Export, History, check_export


def history_of(old):
    return History() if old is None else as_history(old)


def failed(new, old=None, **limits):
    """The severity of each check that fails, once symptoms are skipped."""
    return {finding.name: finding.severity for finding in alarms(new, history_of(old), **limits)}


def only_block(new, old=None, **limits):
    """The one finding that blocks."""
    [finding] = [each for each in alarms(new, history_of(old), **limits) if each.blocks]
    return finding


def findings(new, old=None, **export):
    found = check_export(Export(as_interactions(new), **export), history_of(old), ExportLimits())
    return {finding.name: finding for finding in found}
