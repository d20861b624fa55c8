"""Makes a gate of an `@asset_check` that the host project has put on one of our assets.

Dagster holds back only the run in which such a check fails. So an output is stored with a blocking finding
for each of the host's blocking checks, and only that check's own result takes the finding's place.
"""

from dataclasses import dataclass

import dagster as dg

from steamrec_dagster.defs.history import show_live_version
from steamrec_dagster.defs.pipeline import Pipeline
from steamrec_dagster.defs.run_events import RunEvents, blocking_checks
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.lifecycle import Run
from steamrec_dagster.store import outputs, publishing
from steamrec_dagster.store.root import Store
from steamrec_dagster.store.runs import RunRecord
from steamrec_dagster.validation.finding import Finding


def pending(context: dg.AssetExecutionContext, key: dg.AssetKey, our_checks: set[str]) -> list[Finding]:
    """A finding that stands in for each blocking check that the host has on this asset in this job."""
    names = {check.name for check in blocking_checks(context.job_def) if check.asset_key == key}
    return [_pending_finding(name, context.run.run_id) for name in sorted(names - our_checks)]


@dataclass(frozen=True)
class HostChecks:
    """The host's checks on one pipeline's assets, in one run."""

    pipeline: Pipeline
    store: Store
    events: RunEvents

    def record(self, run: Run) -> None:
        """Add the results so far to the run's record and to the stored outputs."""
        for asset, finding in self.unrecorded(run.record):
            others = [each for each in run.record.findings.get(asset, []) if each.name != finding.name]
            run.record.findings[asset] = [*others, finding]
            if not self._was_replaced(asset, finding.name, run.record):
                outputs.add_finding(self.store, asset, finding)
            if asset == outputs.PUBLISHED_ASSET and finding.blocks:
                self._withdraw(run.record)

    def unrecorded(self, record: RunRecord | None) -> list[tuple[str, Finding]]:
        """Each result that `record` lacks, with its asset."""
        steps = self._steps()
        if not steps:
            return []
        evaluations = self.events.evaluations()
        failed_steps = self.events.failed_steps()
        results = []
        for check, step in steps.items():
            asset = check.asset_key.path[-1]
            if check in evaluations:
                results.append((asset, _finding_of(evaluations[check])))
            elif step in failed_steps:
                results.append((asset, self._finding_of_error(asset, check.name)))
        recorded = record.findings if record else {}
        return [(asset, finding) for asset, finding in results if finding not in recorded.get(asset, [])]

    def require_passed(self, asset: str) -> None:
        """Refuse an output that a check holds back. If the check is in this run, Dagster sees to that."""
        for name, finding in self._stored_findings(asset).items():
            if finding.blocks and dg.AssetCheckKey(self.pipeline.key(asset), name) not in self._steps():
                raise SteamrecError(f"A check blocked {asset}: {name}. {finding.description}")

    def _steps(self) -> dict[dg.AssetCheckKey, str]:
        """The step that runs each of the host's checks. Ours run in their asset's own step."""
        asset_steps = self.events.planned_assets()
        steps = {}
        for check, step in self.events.planned_checks().items():
            key = self.pipeline.key(check.asset_key.path[-1])
            is_separate = step != asset_steps.get(key)
            if check.asset_key == key and is_separate and outputs.stored(self.store, key.path[-1]):
                steps[check] = step
        return steps

    def _stored_findings(self, asset: str) -> dict[str, Finding]:
        output = outputs.stored(self.store, asset)
        return {finding.name: finding for finding in output.findings} if output else {}

    def _was_replaced(self, asset: str, check: str, record: RunRecord) -> bool:
        """With a process for each step, another run can store an output between an asset and its check."""
        stored = self._stored_findings(asset).get(check)
        return asset in record.made and stored not in (None, _pending_finding(check, record.id))

    def _withdraw(self, record: RunRecord) -> None:
        if record.version and not record.unchanged:
            publishing.withdraw(self.store, record.version)
            show_live_version(self.events.instance, self.store)
        record.version = None

    def _finding_of_error(self, asset: str, check: str) -> Finding:
        stored = self._stored_findings(asset).get(check)
        return Finding(
            name=check,
            passed=False,
            severity="ERROR" if stored and stored.blocks else "WARN",
            summary="This check of your Dagster project raised an error.",
            advice="The run's log in Dagster has the error.",
        )


def _finding_of(evaluation: dg.AssetCheckEvaluation) -> Finding:
    blocking = evaluation.blocking and evaluation.severity == dg.AssetCheckSeverity.ERROR
    verdict = "passed" if evaluation.passed else "failed"
    numbers = [
        f"{name} is {entry.value}"
        for name, entry in evaluation.metadata.items()
        if isinstance(entry, dg.IntMetadataValue | dg.FloatMetadataValue)
    ]
    measured = f": {', '.join(numbers)}" if numbers else ""
    return Finding(
        name=evaluation.check_name,
        passed=evaluation.passed,
        severity="ERROR" if blocking else "WARN",
        summary=evaluation.description or f"This check of your Dagster project {verdict}{measured}.",
    )


def _pending_finding(check: str, run_id: str) -> Finding:
    summary = f"This check of your Dagster project has not finished on the output of run {run_id}."
    return Finding(name=check, passed=False, summary=summary)
