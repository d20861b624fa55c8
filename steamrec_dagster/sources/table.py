"""The interface to every container: a table, which is cut into chunks, each of which parses to a batch."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Protocol

import numpy as np
import pyarrow as pa

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources.layouts import Layout

CHUNK_BYTES = 24_000_000
CHUNK_ROWS = 500_000
"""About as many rows as `CHUNK_BYTES` of CSV hold."""

NONE_REJECTED = pa.schema(
    {"file": pa.string(), "line": pa.uint32(), "text": pa.large_string(), "reasons": pa.string()}
).empty_table()


@dataclass(frozen=True)
class Batch:
    layout: Layout
    cells: pa.Table
    """A column for each role, typed as the container has it, and each row's `file` and `line`.

    Containers of text add the row's `text`.
    """
    rejected: pa.Table = field(default_factory=lambda: NONE_REJECTED)
    """The records that could not be split into cells."""
    skipped: int = 0
    """The lines that start no record: empty ones, and the further lines of a quoted cell."""

    @property
    def size(self) -> int:
        return int(self.cells.get_total_buffer_size())

    def parse(self) -> "Batch":
        """A batch is also a chunk: one that its container's library has parsed already."""
        return self


class Chunk(Protocol):
    """A piece of a table that holds its own data, so that any thread or worker can parse it."""

    @property
    def size(self) -> int: ...

    def parse(self) -> Batch: ...


@dataclass(frozen=True)
class Partitioned:
    """A chunk of a file in folders such as `action=play/`, whose values are columns of all its rows."""

    chunk: Chunk
    partitions: dict[str, str]

    @property
    def size(self) -> int:
        return self.chunk.size

    def parse(self) -> Batch:
        batch = self.chunk.parse()
        cells = batch.cells
        for role, position in batch.layout.roles.items():
            if role not in cells.column_names:
                key = batch.layout.partition_keys[position - batch.layout.width]
                cells = cells.append_column(role, constant(self.partitions[key], len(cells)))
        return replace(batch, cells=cells)


class EmptyFile(SteamrecError):
    pass


class Table(ABC):
    """An open file or query. Opening it reads only enough to tell its layout."""

    name: str
    layout: Layout
    is_optional = False
    """Whether it may lie beside a log without being one. A CSV file with unknown columns may not."""

    # These are complete once `chunks` is exhausted.
    records: int = 0
    """The lines or rows in the table, counted without the parser, so that rows it loses are noticed."""
    has_hole: bool = False
    """Whether the file has a run of zero bytes, as a failed write leaves."""
    unfinished_line: int | None = None
    """The number of the last line, if it has no line end."""

    @property
    def is_meant_as_log(self) -> bool:
        return self.layout.kind == "log" or (self.layout.kind == "unknown" and not self.is_optional)

    @abstractmethod
    def chunks(self) -> Iterator[Chunk]: ...


def constant(text: str, rows: int) -> pa.DictionaryArray:
    return pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), [text], safe=False)


def with_file_and_line(cells: dict[str, pa.Array], file: str, lines: np.ndarray) -> pa.Table:
    """`cells` as a table that says where each row came from."""
    return pa.table(cells | {"file": constant(file, len(lines)), "line": lines.astype(np.uint32)})


def rejected_rows(file: str, lines: np.ndarray, text: pa.Array, reasons: pa.Array) -> pa.Table:
    columns = with_file_and_line({"text": text, "reasons": reasons}, file, lines)
    return columns.select(NONE_REJECTED.column_names).cast(NONE_REJECTED.schema)


def combine(batches: list[Batch]) -> list[Batch]:
    """Join neighbouring batches of one layout, since every later step has a cost for each batch."""
    combined = []
    for (layout, _), alike in groupby(batches, key=lambda batch: (batch.layout, batch.cells.schema)):
        parts = list(alike)
        combined.append(
            Batch(
                layout,
                cells=pa.concat_tables(part.cells for part in parts),
                rejected=pa.concat_tables(part.rejected for part in parts),
                skipped=sum(part.skipped for part in parts),
            )
        )
    return combined
