"""A table or a query in any database that SQLAlchemy reaches, read in batches from one snapshot."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import sqlalchemy as sa
from xxhash import xxh3_128_intdigest

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources.layouts import HEAD_ROWS, layout_of_columns
from steamrec_dagster.sources.locations import parse_url
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.remote import CONNECT_SECONDS, reaching
from steamrec_dagster.sources.table import Batch, Table, with_file_and_line
from steamrec_dagster.sources.values import cell_text

BATCH_ROWS = 50_000

Fetched = Sequence[sa.Row[Any]]


class Snapshot:
    """One transaction, so that the count and every batch see the same rows while an export goes on."""

    def __init__(self, connection: sa.Connection, url: str, options: ReadOptions) -> None:
        self.url = url
        self.seconds = options.max_download_seconds
        self.deadline = time.monotonic() + self.seconds
        query = _select(connection, options.query)
        self.records = connection.scalar(_sql(f"SELECT count(*) FROM ({query}\n) counted"))
        self.result = connection.execute(_sql(query), execution_options={"stream_results": True})
        self.columns = list(self.result.keys())
        self._hash_sum = xxh3_128_intdigest(repr(self.columns).encode())

    @property
    def digest(self) -> str:
        """A hash of the rows fetched so far. It is a sum, since a query may give them in any order."""
        return f"{self._hash_sum % 2**128:032x}"

    def fetch(self) -> Fetched:
        """The next batch, which is empty at the end."""
        with reaching(self.url):
            if time.monotonic() > self.deadline:
                raise TimeoutError(
                    f"it took more than {self.seconds:,g} seconds; see STEAMREC_MAX_DOWNLOAD_SECONDS"
                )
            rows = self.result.fetchmany(BATCH_ROWS)
        self._hash_sum += sum(xxh3_128_intdigest("\0".join(map(cell_text, row)).encode()) for row in rows)
        return rows


class DatabaseTable(Table):
    """A row's line is its position in the result, from 1."""

    def __init__(self, name: str, snapshot: Snapshot, options: ReadOptions) -> None:
        self.name = name
        self.snapshot = snapshot
        self.records = snapshot.records
        self.first_rows = snapshot.fetch()
        head = self.first_rows[:HEAD_ROWS]
        columns = [[cell_text(row[index]).strip() for row in head] for index in range(len(snapshot.columns))]
        self.layout = layout_of_columns(snapshot.columns, columns, options, partitions={})

    def chunks(self) -> Iterator[Batch]:
        rows = self.first_rows
        first_line = 1
        while rows:
            cells = {
                role: _to_arrow([row[index] for row in rows]) for role, index in self.layout.roles.items()
            }
            yield Batch(self.layout, with_file_and_line(cells, self.name, first_line + np.arange(len(rows))))
            first_line += len(rows)
            rows = self.snapshot.fetch()


@contextmanager
def open_snapshot(url: str, options: ReadOptions) -> Iterator[Snapshot]:
    with reaching(url):
        connection = _connect(url, options)
    with connection:
        with reaching(url):
            snapshot = Snapshot(connection, url, options)
        yield snapshot


def digest_of_query(url: str, options: ReadOptions) -> str:
    with open_snapshot(url, options) as snapshot:
        while snapshot.fetch():
            pass
        return snapshot.digest


def _connect(url: str, options: ReadOptions) -> sa.Connection:
    """A connection that is in a transaction, and that cannot write where the database can promise so."""
    if url.startswith("sqlite:"):
        path = Path(parse_url(url).address.removeprefix("/")).absolute()
        address = sa.URL.create("sqlite", database=path.as_uri(), query={"mode": "ro", "uri": "true"})
        connection = sa.create_engine(address, poolclass=sa.NullPool).connect()
        connection.exec_driver_sql("BEGIN")
        return connection

    address = sa.make_url(parse_url(url).escaped)
    if address.drivername in ("postgres", "postgresql"):
        address = address.set(
            drivername="postgresql+psycopg" if find_spec("psycopg") else "postgresql+psycopg2"
        )
    try:
        if address.get_backend_name() != "postgresql":
            return sa.create_engine(address, poolclass=sa.NullPool).connect()
        engine = sa.create_engine(
            address, poolclass=sa.NullPool, connect_args={"connect_timeout": CONNECT_SECONDS}
        )
    except (ImportError, sa.exc.NoSuchModuleError) as error:
        raise SteamrecError(
            f"needs a database driver ({error}). For PostgreSQL, install steamrec with its `postgres` extra."
        ) from None
    connection = engine.connect().execution_options(
        isolation_level="REPEATABLE READ", postgresql_readonly=True
    )
    connection.exec_driver_sql(f"SET LOCAL statement_timeout = {int(options.max_download_seconds * 1000)}")
    return connection


def _select(connection: sa.Connection, query: str) -> str:
    """STEAMREC_QUERY as a statement. It may be a table's name, or nothing if there is only one table."""
    query = query.strip().rstrip(";")
    if re.search(r"(?i)\bselect\b", query):
        return query
    quote = connection.dialect.identifier_preparer.quote
    if query:
        parts = [part.strip('"') for part in query.split(".")]
        return f"SELECT * FROM {'.'.join(map(quote, parts))}"
    tables = sa.inspect(connection).get_table_names()
    if len(tables) != 1:
        raise SteamrecError(
            f"has {len(tables)} tables ({', '.join(tables[:10])}). Set STEAMREC_QUERY to one, or to a SELECT."
        )
    return f"SELECT * FROM {quote(tables[0])}"


def _sql(statement: str) -> sa.TextClause:
    return sa.text(statement.replace(":", r"\:"))  # A colon would start a parameter.


def _to_arrow(cells: list[Any]) -> pa.Array:
    """A column keeps its type. SQLite allows several in one column, which is then read as text."""
    kinds = set(map(type, cells)) - {type(None)}
    if len(kinds) == 1 and kinds.pop().__module__ in ("builtins", "datetime"):
        try:
            return pa.array(cells)
        except (pa.ArrowException, OverflowError):
            pass
    return pa.array(map(cell_text, cells), pa.string())
