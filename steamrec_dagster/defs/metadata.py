"""What the Dagster UI shows of assets and checks. Titles go in tables and text, never in Markdown."""

import inspect
import json
import re
from types import ModuleType
from typing import Any

import dagster as dg
import pandas as pd
from pandera.pandas import DataFrameSchema

from steamrec_dagster.lifecycle import Run
from steamrec_dagster.store import outputs, runs, versions
from steamrec_dagster.store.root import Store
from steamrec_dagster.validation.finding import Finding

PREVIEW_ROWS = 10
SYNTHETIC = "The synthetic sample: its users and titles are invented."


def of_schema(schema: DataFrameSchema | None) -> dict[str, Any]:
    if schema is None:
        return {}
    columns = [
        dg.TableColumn(name, str(column.dtype), plain(column.description))
        for name, column in schema.columns.items()
    ]
    return {"dagster/column_schema": dg.TableSchema(columns)}


def of_output(run: Run, asset: str, frame: pd.DataFrame) -> dict[str, Any]:
    """What every asset shows."""
    label = {"synthetic": SYNTHETIC} if run.origin.synthetic else {}
    return label | {
        "preview": table(frame.head(PREVIEW_ROWS)),
        "path": dg.MetadataValue.path(str(outputs.table_path(run.store, asset))),
        "report": dg.MetadataValue.path(str(runs.report_of(run.store, run.record))),
    }


def of_live_version(store: Store) -> dict[str, Any]:
    live = versions.live(store)
    metrics = live.metrics if live else {}
    return {
        "version": dg.MetadataValue.text(live.name if live else "none"),
        "lists": dg.MetadataValue.path(str(versions.live_lists(store))),
        **{name: score for name, score in metrics.items() if name.endswith("@10")},
    }


def of_check(finding: Finding) -> dict[str, Any]:
    """The arguments of a check's result. Dagster has no skipped result, so the description says it."""
    description = f"Skipped. {finding.summary}" if finding.skipped else finding.description_with_users
    return {
        "check_name": finding.name,
        "passed": bool(finding.passed),
        "severity": dg.AssetCheckSeverity(finding.severity),
        "description": escape_markdown(plain(description)),
        "metadata": _of_finding(finding),
    }


def _of_finding(finding: Finding) -> dict[str, Any]:
    """Numbers are floats, which Dagster charts over runs."""
    numbers = {"value": finding.value, "limit": finding.limit, **finding.figures}
    shown: dict[str, Any] = {name: float(number) for name, number in numbers.items() if number is not None}
    shown["status"] = finding.status
    if finding.name == "label_skew" and not finding.skipped:
        shown = {"histogram": image(plots().label_histogram(finding))} | shown
    if not finding.passed:
        examples = [*finding.examples, *finding.user_examples]
        explanation = {
            "cause": plain(finding.cause),
            "examples": examples and table(pd.DataFrame({"example": examples})),
            "advice": plain(finding.advice),
        }
        shown |= {name: part for name, part in explanation.items() if part}
    return shown


def table(frame: pd.DataFrame) -> dg.TableMetadataValue:
    """By way of JSON, since a record may hold only plain values."""
    flat = frame.astype({name: "str" for name, dtype in frame.dtypes.items() if dtype == "object"})
    records = json.loads(flat.to_json(orient="records", date_format="iso", double_precision=4))
    columns = [dg.TableColumn(str(name), str(dtype)) for name, dtype in frame.dtypes.items()]
    return dg.MetadataValue.table([dg.TableRecord(record) for record in records], dg.TableSchema(columns))


def image(uri: str) -> dg.MarkdownMetadataValue:
    return dg.MetadataValue.md(f"![plot]({uri})")


def plain(text: str | None) -> str:
    """Without backticks, which most places in the UI show as they are."""
    return inspect.cleandoc(text or "").replace("`", "")


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|~#&!]", r"\\\g<0>", text)


def plots() -> ModuleType:
    """Matplotlib is slow to import, and loading the definitions draws nothing."""
    from steamrec_dagster.report import plots

    return plots
