"""Turns a gated asset into a Dagster asset of one pipeline.

The gate loads the inputs and stores the output itself, since it must check before it writes. So the asset has
`deps` in place of `ins`, and yields no value to its IO manager.
"""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import dagster as dg

from steamrec_dagster.defs import host_checks, metadata
from steamrec_dagster.defs.gate import GatedAsset, HeldBack, Result
from steamrec_dagster.defs.pipeline import Pipeline
from steamrec_dagster.defs.run_events import RunEvents
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.lifecycle import Run
from steamrec_dagster.store import runs
from steamrec_dagster.store.cache_key import code_version
from steamrec_dagster.validation.finding import Finding, skipped
from steamrec_dagster.validation.registry import can_block

SHORTEST_FRESHNESS = timedelta(minutes=1)  # Dagster refuses a shorter window.

progress = logging.getLogger("steamrec.progress")


def build_asset(
    asset: GatedAsset, graph: Mapping[str, GatedAsset], pipeline: Pipeline, upstream: Iterable[Any]
) -> dg.AssetsDefinition:
    """`upstream` are the host's assets that write the source."""
    key = pipeline.key(asset.name)
    reads_source = not asset.inputs
    check_specs = [
        dg.AssetCheckSpec(
            check.__name__,
            asset=key,
            description=metadata.plain(check.__doc__),
            blocking=asset.blocking and can_block(check),
        )
        for check in asset.checks
    ]

    @dg.asset(
        key=key,
        description=metadata.plain(asset.description),
        group_name=pipeline.name(asset.group),
        deps=upstream if reads_source else [pipeline.key(name) for name in asset.inputs],
        freshness_policy=_freshness_of_source(pipeline) if reads_source else None,
        metadata=metadata.of_schema(asset.schema),
        check_specs=check_specs,
        code_version=code_version(),
        required_resource_keys={pipeline.resource_key},
        io_manager_key=pipeline.io_manager_key,
        output_required=False,
    )
    def materialize(context: dg.AssetExecutionContext) -> Iterator[Any]:
        run: Run = getattr(context.resources, pipeline.resource_key).run
        for name in _to_remake(asset.name, run, context.run.parent_run_id):
            yield from _remake(graph[name], run, pipeline, context)

        result = _make(asset, run, pipeline, context)
        if isinstance(result, HeldBack):
            context.log.warning(f"{asset.name} is held back: {result.reason}")
            for name in asset.check_names:
                yield dg.AssetCheckResult(**metadata.of_check(skipped(name, result.reason)))
            return
        # The output goes first: Dagster files a check's result against the latest materialization.
        if not result.blocking:
            yield dg.Output(None, metadata=result.metadata)
        for finding in _declared_findings(asset, result):
            yield dg.AssetCheckResult(**metadata.of_check(finding))
        _raise_if_blocked(asset, result)

    return materialize


def _freshness_of_source(pipeline: Pipeline) -> dg.FreshnessPolicy:
    """Unchanged sources are skipped, so the age of the asset that reads the source is the age of the data."""
    window = max(timedelta(hours=pipeline.settings().stale_hours), SHORTEST_FRESHNESS)
    return dg.FreshnessPolicy.time_window(fail_window=window)


def _make(
    asset: GatedAsset, run: Run, pipeline: Pipeline, context: dg.AssetExecutionContext
) -> Result | HeldBack:
    progress.info(asset.name)
    checks = host_checks.HostChecks(pipeline, run.store, RunEvents(context.instance, run.record.id))
    pending = host_checks.pending(context, pipeline.key(asset.name), asset.check_names)
    try:
        with run.attempt(asset.name), _terminate_as_interrupt():
            checks.record(run)
            result = asset.make(run, pending)
    except SteamrecError as error:
        raise dg.Failure(metadata.plain(str(error)), allow_retries=False) from None
    for finding in run.record.findings.get(asset.name, []):
        if not finding.passed:
            context.log.warning(f"{finding.name}: {metadata.plain(finding.description_with_users)}")
    return result


@contextmanager
def _terminate_as_interrupt() -> Iterator[None]:
    """Dagster treats the two alike, and the run's record knows only Python's."""
    try:
        yield
    except dg.DagsterExecutionInterruptedError as error:
        raise KeyboardInterrupt from error


def _to_remake(asset: str, run: Run, parent_run_id: str | None) -> list[str]:
    """What the parent run made before `asset` was blocked, if this run re-executes it from that failure.

    The same inputs would be blocked again, however the source or the settings have been repaired.
    """
    parent = runs.find(run.store, parent_run_id) if parent_run_id else None
    if parent is None or parent.outcome != "blocked" or run.record.made:
        return []
    was_blocked = asset in parent.errors or any(each.blocks for each in parent.findings.get(asset, []))
    return parent.made if was_blocked and asset not in parent.made else []


def _remake(
    asset: GatedAsset, run: Run, pipeline: Pipeline, context: dg.AssetExecutionContext
) -> Iterator[dg.AssetMaterialization | dg.AssetCheckEvaluation]:
    """Make an asset within another's step, and tell Dagster's history of it."""
    result = _make(asset, run, pipeline, context)
    if isinstance(result, HeldBack):
        return
    key = pipeline.key(asset.name)
    if not result.blocking:
        yield dg.AssetMaterialization(key, metadata=result.metadata)
    for finding in _declared_findings(asset, result):
        yield dg.AssetCheckEvaluation(key, **metadata.of_check(finding))
    _raise_if_blocked(asset, result)


def _declared_findings(asset: GatedAsset, result: Result) -> list[Finding]:
    """Dagster refuses the others, which come from a plug-in that was loaded after the asset was built."""
    return [finding for finding in result.findings if finding.name in asset.check_names]


def _raise_if_blocked(asset: GatedAsset, result: Result) -> None:
    if result.blocking:
        reasons = " ".join(f"{finding.name}: {finding.description_with_users}" for finding in result.blocking)
        raise dg.Failure(f"{asset.name} is blocked. {metadata.plain(reasons)}", allow_retries=False)
