"""Data frames as Parquet, with their dtypes."""

from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.parquet as pq

if TYPE_CHECKING:
    import pandas as pd

ROW_GROUP = 2**26  # As large as it may be, since each group repeats the categories.


def to_parquet(frame: "pd.DataFrame") -> bytes:
    return frame.to_parquet(index=False, row_group_size=ROW_GROUP, write_statistics=False)


def from_parquet(content: bytes) -> "pd.DataFrame":
    table = pq.read_table(pa.BufferReader(content))
    frame: pd.DataFrame = table.to_pandas()
    # Arrow reads an empty categorical column as a plain one.
    columns = table.schema.pandas_metadata["columns"]
    return frame.astype(
        {each["name"]: "category" for each in columns if each["pandas_type"] == "categorical"}
    )
