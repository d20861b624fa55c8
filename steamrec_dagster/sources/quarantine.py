"""The two halves of a log. Every row that was read is in exactly one of them."""

from collections import Counter

import pandas as pd

from steamrec_dagster.sources.reader import RawEvents
from steamrec_dagster.sources.values import codes, distinct, rows_where, without_unused


def clean_rows(raw: RawEvents) -> pd.DataFrame:
    """`CLEAN_EVENTS`, in the order of the source. Every category occurs."""
    rows = rows_where(raw.rows, raw.rows["valid"].to_numpy())
    app_ids = distinct(rows["app_id"])
    app_ids = app_ids.where(app_ids.str.fullmatch("[0-9]{1,18}")).astype("Int64")
    untitled = rows["game"].isin("App " + distinct(rows["app_id"]))
    return pd.DataFrame(
        {
            "user_id": without_unused(rows["user_id"]),
            "game": rows["game"].mask(untitled).cat.remove_unused_categories(),
            "app_id": app_ids.array[codes(rows["app_id"])],
            "action": without_unused(rows["action"]),
            "value": rows["value"],
            "liked": rows["review"] != "false",
        }
    )


def quarantined_rows(raw: RawEvents) -> pd.DataFrame:
    """`QUARANTINED_EVENTS`, in the order of the source."""
    return raw.rejected


def reason_counts(quarantined: pd.DataFrame) -> dict[str, int]:
    """How many rows have each reason, the commonest first. A row may have several."""
    counts: Counter[str] = Counter()
    for reasons, rows in quarantined["reasons"].value_counts().items():
        counts.update(dict.fromkeys(str(reasons).split("; "), rows))
    return {reason: int(rows) for reason, rows in counts.most_common() if rows}
