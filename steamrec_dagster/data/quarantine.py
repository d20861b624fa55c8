"""Sorts a source's records into good rows and bad ones, a batch at a time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from pandera.pandas import DataFrameSchema

from steamrec_dagster.data.frames import concat, rows_where
from steamrec_dagster.sources.events import is_blank, original_text, to_events
from steamrec_dagster.sources.fetch import reading
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.schemas import QUARANTINED_EVENTS, RAW_EVENTS
from steamrec_dagster.sources.table import NO_REJECTS, Batch, Chunk, combine
from steamrec_dagster.validation.row_rules import broken_rules


@dataclass(frozen=True)
class Rows:
    good: pd.DataFrame
    """`RAW_EVENTS`."""
    bad: pd.DataFrame
    """`QUARANTINED_EVENTS`."""
    skipped: int
    """Lines that turned out to be no record."""


def sort_out(chunks: list[Chunk], rules: DataFrameSchema, options: ReadOptions) -> Rows:
    """Parse the chunks, type their cells and run the row rules. Only bad rows keep their text."""
    batches = combine([chunk.parse() for chunk in chunks])
    typed = [batch for batch in batches if len(batch.cells)]
    bad = pa.concat_tables(batch.rejects for batch in batches)
    if typed:
        events = concat([_events(batch, options) for batch in typed])
        reasons = broken_rules(events.drop(columns=["file", "line"]), rules)
        is_bad = np.zeros(len(events), bool)
        is_bad[reasons.index] = True
        bad = pa.concat_tables([bad, _rejects(typed, is_bad, reasons)])
        good = rows_where(events.assign(liked=events["review"] != "false")[list(RAW_EVENTS.columns)], ~is_bad)
    else:
        good = _no_rows(RAW_EVENTS)

    rejected = bad.sort_by([("file", "ascending"), ("line", "ascending")]).to_pandas()
    blank = is_blank(rejected["text"])
    rejected = rejected[~blank].assign(text=pd.col("text").str.rstrip("\n"))
    skipped = sum(batch.skipped for batch in batches) + int(blank.sum())
    return Rows(good, rejected.astype({"file": "category", "line": int, "reasons": "category"}), skipped)


def concat_rows(parts: list[Rows]) -> Rows:
    return Rows(
        good=concat([part.good for part in parts] or [_no_rows(RAW_EVENTS)]),
        bad=concat([part.bad for part in parts] or [_no_rows(QUARANTINED_EVENTS)]),
        skipped=sum(part.skipped for part in parts),
    )


def _events(batch: Batch, options: ReadOptions) -> pd.DataFrame:
    with reading(batch.cells["file"][0].as_py()):
        return to_events(batch, options)


def _rejects(batches: list[Batch], is_bad: np.ndarray, reasons: pd.Series) -> pa.Table:
    ends = np.cumsum([len(batch.cells) for batch in batches])
    tables = [
        batch.cells.select(["file", "line"])
        .filter(chosen)
        .append_column("text", original_text(batch, chosen))
        for batch, chosen in zip(batches, np.split(is_bad, ends[:-1]), strict=True)
    ]
    return pa.concat_tables(tables).append_column("reasons", pa.array(reasons)).cast(NO_REJECTS.schema)


def _no_rows(schema: DataFrameSchema) -> pd.DataFrame:
    return pd.DataFrame(
        {name: pd.Series(dtype="str").astype(dtype.type) for name, dtype in schema.dtypes.items()}
    )
