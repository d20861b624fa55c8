"""Sorts a source's records into good rows and bad ones, a batch at a time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from pandera.pandas import DataFrameSchema

from steamrec_dagster.data.frames import concat, rows_where
from steamrec_dagster.data.identity import identify_games
from steamrec_dagster.sources.convert import is_blank, original_text, to_events
from steamrec_dagster.sources.fetch import reading
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.schemas import RAW_EVENTS
from steamrec_dagster.sources.table import NONE_REJECTED, Batch, Chunk, combine
from steamrec_dagster.sources.values import NO_VALUE, no_app_ids
from steamrec_dagster.validation.row_rules import NOTHING_TO_REFUND, broken_rules

_REJECTED_TYPES = {"file": "category", "line": "int64", "reasons": "category", "user_id": "category"}


@dataclass(frozen=True)
class Rows:
    valid: pd.DataFrame
    """`RAW_EVENTS`. Refunds also have their `line` and `text`, until the whole log has been read."""
    rejected: pd.DataFrame
    """The `file`, `line`, `text`, `reasons` and `user_id` of each row that is not valid."""
    skipped: int
    """Lines that turned out to be no record."""


def split_rows(chunks: list[Chunk], rules: DataFrameSchema, options: ReadOptions) -> Rows:
    """Parse the chunks, type their cells and run the row rules."""
    batches = combine([chunk.parse() for chunk in chunks])
    malformed = pa.concat_tables([NONE_REJECTED, *(batch.rejected for batch in batches)]).to_pandas()
    valid, broken = _apply_rules([batch for batch in batches if len(batch.cells)], rules, options)
    rejected = pd.concat([malformed.assign(user_id=""), broken], ignore_index=True)
    blank = is_blank(rejected["text"])
    skipped = sum(batch.skipped for batch in batches) + int(blank.sum())
    return Rows(valid, rejected[~blank], skipped)


def concat_rows(parts: list[Rows]) -> Rows:
    return Rows(
        valid=concat([part.valid for part in parts]),
        rejected=pd.concat([part.rejected for part in parts], ignore_index=True),
        skipped=sum(part.skipped for part in parts),
    )


def quarantine_stray_refunds(rows: Rows) -> Rows:
    """The one rule that needs the whole log: a game can be refunded only if the log shows it owned."""
    has_refunds = "text" in rows.valid
    if not has_refunds:
        return rows
    valid = rows.valid
    refunders = valid.loc[valid["action"] == "refund", "user_id"].unique()
    theirs = with_app_ids(valid)[valid["user_id"].isin(refunders)]
    games, _ = identify_games(theirs)
    shows_ownership = theirs["action"].isin(["purchase", "play"])
    was_owned = shows_ownership.groupby([theirs["user_id"], pd.Series(games, theirs.index)]).transform("any")
    stray = theirs[theirs["text"].notna() & ~was_owned]

    rejected = stray[["file", "line", "text", "user_id"]].assign(reasons=NOTHING_TO_REFUND)
    return Rows(
        valid=rows_where(valid.drop(columns=["line", "text"]), ~valid.index.isin(stray.index)),
        rejected=pd.concat([rows.rejected, rejected], ignore_index=True),
        skipped=rows.skipped,
    )


def quarantine_table(rejected: pd.DataFrame) -> pd.DataFrame:
    """`QUARANTINED_EVENTS` in the order of the source, with the `user_id` of each row, or ""."""
    rejected = rejected.astype({"file": "str", "text": "str", "user_id": "str"})
    rejected = rejected.sort_values(["file", "line"], ignore_index=True)
    rejected["text"] = rejected["text"].str.rstrip("\n")
    rejected["user_id"] = rejected["user_id"].mask(rejected["user_id"].isin(NO_VALUE), "")
    return rejected.astype(_REJECTED_TYPES)


def with_app_ids(rows: pd.DataFrame) -> pd.DataFrame:
    """Batches without app ids leave the column out, which saves a third of their memory."""
    if "app_id" in rows:
        return rows
    return pd.DataFrame({**rows, "app_id": no_app_ids(len(rows))}, copy=False)


def _apply_rules(
    batches: list[Batch], rules: DataFrameSchema, options: ReadOptions
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    if not batches:
        required = {name: column.dtype.type for name, column in RAW_EVENTS.columns.items() if column.required}
        return pd.DataFrame(columns=list(required), dtype="str").astype(required), None
    events = concat([_events(batch, options) for batch in batches])
    reasons = broken_rules(events, rules)
    is_rejected = np.zeros(len(events), bool)
    is_rejected[reasons.index] = True
    rejected = events.loc[is_rejected, ["file", "line", "user_id"]].astype({"file": "str", "user_id": "str"})
    rejected = rejected.assign(text=_text(batches, events, is_rejected), reasons=reasons)

    valid = events.assign(liked=events["review"] != "false").drop(columns=["review", "has_hours", "line"])
    if valid["app_id"].isna().all():
        del valid["app_id"]
    # A row that is flagged as refunded is its own purchase, and cannot be a stray.
    has_refund_flags = any("refund" in batch.layout.roles for batch in batches)
    if not has_refund_flags and "refund" in events["action"].cat.categories:
        is_refund = (events["action"] == "refund").to_numpy()
        valid["line"] = events["line"].astype("UInt32")
        valid["text"] = _text(batches, events, is_refund).astype("category")
    return rows_where(valid, ~is_rejected), rejected


def _events(batch: Batch, options: ReadOptions) -> pd.DataFrame:
    with reading(batch.cells["file"][0].as_py()):
        return to_events(batch, options)


def _text(batches: list[Batch], events: pd.DataFrame, chosen: np.ndarray) -> pd.Series:
    ends = np.cumsum([len(batch.cells) for batch in batches])
    pieces = map(original_text, batches, np.split(chosen, ends[:-1]))
    text = pa.chunked_array([chunk for piece in pieces for chunk in piece.chunks], pa.large_string())
    return pd.Series(text, events.index[chosen], dtype="str")
