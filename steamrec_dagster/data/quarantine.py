"""Sorts a source's records into good rows and bad ones, a batch at a time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import union_categoricals
from pandera.pandas import DataFrameSchema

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
        events = _concat([_events(batch, options) for batch in typed])
        reasons = broken_rules(events.drop(columns=["file", "line"]), rules)
        is_bad = np.zeros(len(events), bool)
        is_bad[reasons.index] = True
        bad = pa.concat_tables([bad, _rejects(typed, is_bad, reasons)])
        good = _without(events.assign(liked=events["review"] != "false")[list(RAW_EVENTS.columns)], is_bad)
    else:
        good = _no_rows(RAW_EVENTS)

    rejected = bad.sort_by([("file", "ascending"), ("line", "ascending")]).to_pandas()
    blank = is_blank(rejected["text"])
    rejected = rejected[~blank].assign(text=pd.col("text").str.rstrip("\n"))
    skipped = sum(batch.skipped for batch in batches) + int(blank.sum())
    return Rows(good, rejected.astype({"file": "category", "line": int, "reasons": "category"}), skipped)


def concat_rows(parts: list[Rows]) -> Rows:
    return Rows(
        good=_concat([part.good for part in parts] or [_no_rows(RAW_EVENTS)]),
        bad=_concat([part.bad for part in parts] or [_no_rows(QUARANTINED_EVENTS)]),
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


def _without(events: pd.DataFrame, is_bad: np.ndarray) -> pd.DataFrame:
    """The other rows, with only the categories that they use."""
    kept = events[~is_bad]
    for name in kept.select_dtypes("category"):
        column = kept[name].cat
        uses = np.bincount(column.codes + 1, minlength=len(column.categories) + 1)[1:]  # -1 is null.
        if not uses.all():
            kept[name] = column.set_categories(column.categories[uses > 0])
    return kept


def _concat(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """`pd.concat`, except that columns stay categorical although their categories differ."""
    frames = [frame for frame in frames if len(frame)] or frames[:1]
    if len(frames) == 1:
        return frames[0].reset_index(drop=True)
    columns = {}
    for name, dtype in frames[0].dtypes.items():
        parts = [frame[name] for frame in frames]
        if isinstance(dtype, pd.CategoricalDtype):
            columns[name] = pd.Series(union_categoricals(parts))
        else:
            columns[name] = pd.concat(parts, ignore_index=True)
    return pd.DataFrame(columns, copy=False)


def _no_rows(schema: DataFrameSchema) -> pd.DataFrame:
    return pd.DataFrame(
        {name: pd.Series(dtype="str").astype(dtype.type) for name, dtype in schema.dtypes.items()}
    )
