"""Moved to `data.events` and `validation.rows`."""

import pandas as pd

from steamrec_dagster.data.events import RawEvents, clean_rows
from steamrec_dagster.validation.rows import reason_counts

__all__ = ["clean_rows", "quarantined_rows", "reason_counts"]


def quarantined_rows(raw: RawEvents) -> pd.DataFrame:
    return raw.rejected
