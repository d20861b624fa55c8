"""Declares an asset that checks, then writes, and makes it.

A blocking check alone is no gate in Dagster: by then the bad output has replaced the good one. Here a blocked
value is never stored, and an input is refused if anything upstream of it has changed or was blocked since.
"""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, get_type_hints

import pandas as pd
import pyarrow as pa
from pandera.pandas import DataFrameSchema

from steamrec_dagster.defs import metadata
from steamrec_dagster.lifecycle import Run
from steamrec_dagster.steps import Checked
from steamrec_dagster.store import outputs
from steamrec_dagster.store.cache_key import made_with
from steamrec_dagster.validation.finding import Finding

Describe = Callable[[Any, Run], dict[str, Any]]


@dataclass(frozen=True)
class HeldBack:
    """The asset is not made, and the run goes on."""

    reason: str


@dataclass(frozen=True)
class Result:
    """What the checks found, and what the UI shows of the output if it was stored."""

    findings: list[Finding]
    metadata: dict[str, Any] = field(default_factory=dict)

    @property
    def blocking(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.blocks]


@dataclass(frozen=True)
class GatedAsset:
    """An asset, apart from the pipeline that gives it a key and a store. See `gated` for the fields."""

    function: Callable[..., Any]
    group: str
    name: str
    description: str
    inputs: dict[str, type]
    table: Callable[[Any], pd.DataFrame] | None
    schema: DataFrameSchema | None
    checks: Sequence[Callable[..., Finding]]
    blocking: bool
    describe: Describe | None

    @property
    def check_names(self) -> set[str]:
        return {check.__name__ for check in self.checks}

    def make(self, run: Run, pending: Sequence[Finding]) -> Result | HeldBack:
        """Compute the value, and store it unless a check blocks it.

        `pending` stands for the checks that others run afterwards. It is stored with the output.
        """
        made = self.function(run, **self._load_inputs(run))
        if isinstance(made, HeldBack):
            return made
        checked = made if isinstance(made, Checked) else Checked(made)
        run.record.findings[self.name] = checked.findings
        if checked.blocked:
            outputs.block(run.store, self.name, [each.name for each in checked.findings if each.blocks])
            return Result(checked.findings)

        table = self.table(checked.value) if self.table else checked.value
        if self.schema:
            self.schema.validate(table, inplace=True)
        findings = [*checked.findings, *pending]
        inputs = list(self.inputs)
        settings = made_with(run.settings)
        outputs.put(run.store, self.name, checked.value, inputs, run.origin, findings, settings, table)
        run.record.made.append(self.name)
        pa.default_memory_pool().release_unused()  # NumPy and PyTorch cannot reuse what Arrow keeps.
        return Result(checked.findings, self._metadata(run, checked.value, table))

    def _load_inputs(self, run: Run) -> dict[str, Any]:
        for name in self.inputs:
            run.record.origin = outputs.current(run.store, name).origin
        return {name: outputs.get(run.store, name, kind) for name, kind in self.inputs.items()}

    def _metadata(self, run: Run, value: Any, table: pd.DataFrame) -> dict[str, Any]:
        shown = metadata.of_output(run, self.name, table)
        if self.schema:  # Any other table only sums up a value, such as a model, that has no rows.
            shown["dagster/row_count"] = len(table)
        if self.describe:
            shown |= self.describe(value, run)
        return shown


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
) -> Callable[[Callable[..., Any]], GatedAsset]:
    """Decorates a function that takes the `Run` and its inputs, and returns a value, `Checked` or `HeldBack`.

    The function's parameters name its upstream assets and their types, unless `inputs` does. If the value is
    not a DataFrame, `table` gives the one that others load and `schema` describes. `describe` adds metadata.
    """

    def declare(function: Callable[..., Any]) -> GatedAsset:
        return GatedAsset(
            function=function,
            group=group,
            name=name or function.__name__,
            description=description or inspect.getdoc(function) or "",
            inputs=input_types_of(function) if inputs is None else inputs,
            table=table,
            schema=schema,
            checks=checks,
            blocking=blocking,
            describe=describe,
        )

    return declare


def input_types_of(function: Callable[..., Any]) -> dict[str, type]:
    """The annotated type of each parameter but the first."""
    hints = get_type_hints(function)
    return {name: hints[name] for name in list(inspect.signature(function).parameters)[1:]}
