"""The published file: every user's list, in Parquet whose metadata names the version."""

from typing import IO, TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

if TYPE_CHECKING:
    import pandas as pd

ROW_GROUP = 500_000


def to_parquet(lists: "pd.DataFrame", version: str, *, synthetic: bool) -> bytes:
    """Categorical columns become plain text, which every reader understands, a row group at a time."""
    texts = lists.select_dtypes(["category", "str"]).columns
    no_rows = lists.head(0).astype(dict.fromkeys(texts, "str"))
    plain = pa.Schema.from_pandas(no_rows, preserve_index=False)
    columns = [(each.name, pa.string() if each.name in texts else each.type) for each in plain]
    labels = {"steamrec_version": version, "steamrec_data": "synthetic" if synthetic else "real"}
    schema = pa.schema(columns, plain.metadata | labels)  # With its metadata, pandas keeps app ids whole.

    table = pa.Table.from_pandas(lists, preserve_index=False)
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(sink, schema, write_page_checksum=True) as writer:
        for start in range(0, len(table), ROW_GROUP):
            writer.write_table(table.slice(start, ROW_GROUP).cast(schema))
    return bytes(sink.getvalue())


def read(file: IO[bytes], users: list[str] | None = None) -> pa.Table:
    # A filter skips whole row groups, but only by a column that is read as plain text.
    texts = [each.name for each in pq.read_schema(file) if each.type == pa.string()]
    options = {"read_dictionary": texts} if users is None else {"filters": of_users(users)}
    return pq.read_table(file, page_checksum_verification=True, **options)


def version_name(file: IO[bytes]) -> str | None:
    name = (pq.read_metadata(file).metadata or {}).get(b"steamrec_version")
    return name.decode(errors="replace") if name else None


def of_users(users: list[str]) -> pc.Expression:
    return pc.field("user_id").isin(pa.array(users, pa.string()))


def with_app_ids(lists: pa.Table, games: "pd.DataFrame") -> pa.Table:
    """Lists that were published before they had an `app_id` column get it from their titles."""
    aliases = games.explode("other_titles").dropna(subset="other_titles").set_index("other_titles")
    app_ids = aliases["app_id"].to_dict() | games.set_index("title")["app_id"].to_dict()
    frame = lists.to_pandas()
    frame["app_id"] = frame["game"].astype("str").map(app_ids).astype("Int64")
    return pa.Table.from_pandas(frame, preserve_index=False)
