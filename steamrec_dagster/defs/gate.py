"""Turns a plain function into an asset that checks, then writes.

A blocking check alone is no gate in Dagster: by then the bad output has replaced the good one. Here the
findings are reported first, and a blocked value never leaves the asset.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import dagster as dg
from pandera.pandas import DataFrameSchema

from steamrec_dagster.defs import display
from steamrec_dagster.defs.run import Run
from steamrec_dagster.steps import Checked
from steamrec_dagster.store import outputs
from steamrec_dagster.validation.finding import Finding

RUN, IO = "steamrec", "steamrec_io"


@dataclass(frozen=True)
class HeldBack:
    """The asset is not made, and the run goes on."""

    reason: str


def gated(
    group: str,
    *,
    schema: DataFrameSchema | None = None,
    checks: Sequence[Callable[..., Finding]] = (),
    blocking: bool = True,
    inputs: Sequence[str] | None = None,
    **options: Any,
) -> Callable[[Callable[..., Any]], dg.AssetsDefinition]:
    """The function takes the `Run` and then its inputs, and returns a value, `Checked` or `HeldBack`."""

    def define(make: Callable[..., Any]) -> dg.AssetsDefinition:
        name = options.setdefault("name", make.__name__)
        options.setdefault("description", inspect.getdoc(make))
        parents = list(inspect.signature(make).parameters)[1:] if inputs is None else inputs

        as_asset: Callable[[Callable[..., Any]], dg.AssetsDefinition] = dg.asset(
            ins={parent: dg.AssetIn() for parent in parents},
            group_name=group,
            metadata=display.of_schema(schema),
            check_specs=[
                dg.AssetCheckSpec(
                    check.__name__, asset=name, description=inspect.getdoc(check), blocking=blocking
                )
                for check in checks
            ],
            required_resource_keys={RUN},
            io_manager_key=IO,
            output_required=False,
            **options,
        )

        @as_asset
        def asset(context: dg.AssetExecutionContext, **values: Any) -> Iterator[Any]:
            run: Run = getattr(context.resources, RUN)
            with run.attempt(name):
                made = make(run, **values)
                if isinstance(made, HeldBack):
                    context.log.warning(f"{name} is held back: {made.reason}")
                    return
                made = made if isinstance(made, Checked) else Checked(made)
                run.record.findings[name] = made.findings
                blocking_findings = [finding for finding in made.findings if finding.blocks]
                if blocking_findings:
                    outputs.block(run.store, name)
                elif schema:
                    schema.validate(display.table_of(made.value), inplace=True)
                results = [_result(finding, context) for finding in made.findings]
                metadata = {} if blocking_findings else display.of_asset(name, made.value, run)
                # In a list that the IO manager empties: Dagster would keep each value until the run ends.
                output = dg.Output([made.value], metadata=metadata)
            yield from results
            if blocking_findings:
                reasons = " ".join(f"{each.name}: {each.description}" for each in blocking_findings)
                raise dg.Failure(f"{name} is blocked. {reasons}", allow_retries=False)
            yield output

        return asset

    return define


def _result(finding: Finding, context: dg.AssetExecutionContext) -> dg.AssetCheckResult:
    if not finding.passed:
        context.log.warning(f"{finding.name}: {finding.description}")
    return dg.AssetCheckResult(
        check_name=finding.name,
        passed=bool(finding.passed),
        severity=dg.AssetCheckSeverity(finding.severity),
        description=display.as_markdown(finding.description),
        metadata=display.of_finding(finding),
    )
