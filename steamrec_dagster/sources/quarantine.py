"""The two halves of a log. Every row that was read is in exactly one of them."""

from collections import Counter

import pandas as pd

from steamrec_dagster.sources.reader import RawEvents
from steamrec_dagster.sources.values import rows_where, without_unused


def clean_rows(raw: RawEvents) -> pd.DataFrame:
    """`CLEAN_EVENTS`, in the order of the source. Every category occurs."""
    rows = raw.rows[["user_id", "game", "action", "value"]].assign(liked=raw.rows["review"] != "false")
    rows = rows_where(rows, raw.rows["valid"].to_numpy())
    return rows.assign(**{name: without_unused(rows[name]) for name in ("user_id", "game", "action")})


def quarantined_rows(raw: RawEvents) -> pd.DataFrame:
    """`QUARANTINED_EVENTS`, in the order of the source."""
    return raw.rejected


def reason_counts(quarantined: pd.DataFrame) -> dict[str, int]:
    """How many rows have each reason, the commonest first. A row may have several."""
    counts: Counter[str] = Counter()
    for reasons, rows in quarantined["reasons"].value_counts().items():
        counts.update(dict.fromkeys(str(reasons).split("; "), rows))
    return {reason: int(rows) for reason, rows in counts.most_common() if rows}
