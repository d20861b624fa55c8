"""What the Dagster UI shows of assets and checks."""

import re
from typing import Any

import dagster as dg
import pandas as pd
from pandera.pandas import DataFrameSchema

from steamrec_dagster.checks.finding import Finding
from steamrec_dagster.evaluation.leaderboard import Evaluation
from steamrec_dagster.ingest.log import RawLog
from steamrec_dagster.pipeline.run import Run
from steamrec_dagster.store.versions import Receipt


def table_of(value: Any) -> pd.DataFrame:
    """The table that an asset's schema is about."""
    match value:
        case RawLog(rows=table) | Evaluation(leaderboard=table) | Receipt(preview=table):
            return table
    assert isinstance(value, pd.DataFrame)
    return value


def of_schema(schema: DataFrameSchema | None) -> dict[str, Any]:
    if schema is None:
        return {}
    columns = [
        dg.TableColumn(name, str(each.dtype), each.description) for name, each in schema.columns.items()
    ]
    return {"dagster/column_schema": dg.TableSchema(columns)}


def of_asset(name: str, value: Any, run: Run) -> dict[str, Any]:
    return {}


def of_finding(finding: Finding) -> dict[str, Any]:
    return {}


def as_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|~#&!]", r"\\\g<0>", text)
