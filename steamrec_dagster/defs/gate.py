"""Turns a plain function into an asset that checks, then writes.

A blocking check alone is no gate in Dagster: by then the bad output has replaced the good one. Here a blocked
value is never stored, and an input is refused if anything upstream of it has changed or was blocked since.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, get_type_hints

import dagster as dg
import pandas as pd
import pyarrow as pa
from pandera.pandas import DataFrameSchema

from steamrec_dagster.defs import metadata
from steamrec_dagster.defs.resources import IO_KEY, SteamrecResource, logger
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.lifecycle import Run
from steamrec_dagster.steps import Checked
from steamrec_dagster.store import outputs
from steamrec_dagster.store.cache_key import code_version, made_with
from steamrec_dagster.validation.finding import Finding

Describe = Callable[[Any, Run], dict[str, Any]]


@dataclass(frozen=True)
class HeldBack:
    """The asset is not made, and the run goes on."""

    reason: str


def gated(
    group: str,
    *,
    name: str | None = None,
    description: str | None = None,
    inputs: dict[str, type] | None = None,
    table: Callable[[Any], pd.DataFrame] | None = None,
    schema: DataFrameSchema | None = None,
    checks: Sequence[Callable[..., Finding]] = (),
    blocking: bool = True,
    describe: Describe | None = None,
) -> Callable[[Callable[..., Any]], dg.AssetsDefinition]:
    """Decorates a function that takes the `Run` and its inputs, and returns a value, `Checked` or `HeldBack`.

    The function's parameters name its upstream assets and their types, unless `inputs` does. If the value is
    not a DataFrame, `table` gives the one that others load and `schema` describes. `describe` adds metadata.
    """

    def define(make: Callable[..., Any]) -> dg.AssetsDefinition:
        asset_name = name or make.__name__
        input_types = input_types_of(make) if inputs is None else inputs
        check_specs = [
            dg.AssetCheckSpec(check.__name__, asset=asset_name, description=check.__doc__, blocking=blocking)
            for check in checks
        ]

        @dg.asset(
            name=asset_name,
            description=description or inspect.getdoc(make),
            group_name=group,
            deps=list(input_types),
            metadata=metadata.of_schema(schema),
            check_specs=check_specs,
            code_version=code_version(),
            io_manager_key=IO_KEY,
            output_required=False,
        )
        def asset(context: dg.AssetExecutionContext, steamrec: SteamrecResource) -> Iterator[Any]:
            run = steamrec.run
            logger.debug(f"Making {asset_name}.", extra={"asset": asset_name})
            try:
                with run.attempt(asset_name):
                    made = make(run, **_load(run, input_types))
                    if isinstance(made, HeldBack):
                        context.log.warning(f"{asset_name} is held back: {made.reason}")
                        return
                    checked = made if isinstance(made, Checked) else Checked(made)
                    run.record.findings[asset_name] = checked.findings
                    if checked.blocked:
                        outputs.block(run.store, asset_name)
                    else:
                        frame = table(checked.value) if table else checked.value
                        if schema:
                            schema.validate(frame, inplace=True)
                        _store(run, asset_name, checked, list(input_types), frame)
                        shown = metadata.of_table(frame, run)
                        shown |= describe(checked.value, run) if describe else {}
            except SteamrecError as error:
                raise dg.Failure(str(error), allow_retries=False) from None

            # The output goes first: Dagster files a check's result against the latest materialization.
            if not checked.blocked:
                yield dg.Output(None, metadata=shown)
            yield from (_check_result(finding, context) for finding in checked.findings)
            if checked.blocked:
                reasons = [f"{each.name}: {each.description}" for each in checked.findings if each.blocks]
                raise dg.Failure(f"{asset_name} is blocked. {' '.join(reasons)}", allow_retries=False)

        return asset

    return define


def input_types_of(function: Callable[..., Any]) -> dict[str, type]:
    """The annotated type of each parameter but the first."""
    hints = get_type_hints(function)
    return {name: hints[name] for name in list(inspect.signature(function).parameters)[1:]}


def _load(run: Run, input_types: dict[str, type]) -> dict[str, Any]:
    for name in input_types:
        run.record.origin = outputs.current(run.store, name).origin
    return {name: outputs.get(run.store, name, kind) for name, kind in input_types.items()}


def _store(run: Run, name: str, checked: Checked[Any], inputs: list[str], table: pd.DataFrame) -> None:
    settings = made_with(run.settings)
    outputs.put(run.store, name, checked.value, inputs, run.origin, checked.findings, settings, table)
    run.record.made.append(name)
    pa.default_memory_pool().release_unused()  # NumPy and PyTorch cannot reuse what Arrow keeps.


def _check_result(finding: Finding, context: dg.AssetExecutionContext) -> dg.AssetCheckResult:
    if not finding.passed:
        context.log.warning(f"{finding.name}: {finding.description}")
    return dg.AssetCheckResult(
        check_name=finding.name,
        passed=bool(finding.passed),
        severity=dg.AssetCheckSeverity(finding.severity),
        description=metadata.escape_markdown(finding.description),
        metadata=metadata.of_finding(finding),
    )
