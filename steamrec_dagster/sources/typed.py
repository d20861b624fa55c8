"""Containers whose columns have types of their own, which are kept: Parquet files and data frames."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from steamrec_dagster.sources.content import Cells
from steamrec_dagster.sources.fetch import File, require_unpacked_size
from steamrec_dagster.sources.layouts import HEAD_ROWS, layout_of_columns
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.table import CHUNK_ROWS, Batch, Table, with_file_and_line
from steamrec_dagster.sources.values import cell_text


class ParquetTable(Table):
    def __init__(self, source: File, options: ReadOptions) -> None:
        self.name = source.name
        self.path = source.url
        with pq.ParquetFile(self.path) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            require_unpacked_size(sum(group.total_byte_size for group in groups), options)
            self.records = file.metadata.num_rows
            head = next(file.iter_batches(HEAD_ROWS), file.schema_arrow.empty_table())
        self.layout = layout_of_columns(head.column_names, first_cells(head), options, source.partitions)

    def chunks(self) -> Iterator[Batch]:
        names = {role: self.layout.header[position] for role, position in self.layout.stored_roles.items()}
        first_line = 1
        with pq.ParquetFile(self.path) as file:
            for rows in file.iter_batches(CHUNK_ROWS, columns=list(names.values())):
                cells = {role: rows[name] for role, name in names.items()}
                yield Batch(
                    self.layout, with_file_and_line(cells, self.name, first_line + np.arange(len(rows)))
                )
                first_line += len(rows)


class FrameTable(Table):
    """A data frame. Its index counts as columns if it has names, and a row's line is its position, from 1."""

    def __init__(self, frame: pd.DataFrame, options: ReadOptions) -> None:
        self.name = "data frame"
        self.frame = frame.reset_index(allow_duplicates=True) if any(frame.index.names) else frame
        self.records = len(frame)
        header = list(map(str, self.frame.columns))
        head = pa.table([_to_arrow(column) for _, column in self.frame.head(HEAD_ROWS).items()], names=header)
        self.layout = layout_of_columns(header, first_cells(head), options, partitions={})

    def chunks(self) -> Iterator[Batch]:
        for start in range(0, len(self.frame), CHUNK_ROWS):
            rows = self.frame.iloc[start : start + CHUNK_ROWS]
            cells = {role: _to_arrow(rows.iloc[:, position]) for role, position in self.layout.roles.items()}
            yield Batch(self.layout, with_file_and_line(cells, self.name, start + 1 + np.arange(len(rows))))


def first_cells(head: pa.Table | pa.RecordBatch) -> list[Cells]:
    """The top of each column as text, from which to tell the layout."""
    return [[cell_text(cell).strip() for cell in column.to_pylist()] for column in head.columns]


def _to_arrow(column: pd.Series) -> pa.Array:
    """Python objects may be of any mix of types, so they are read as text."""
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.categories.dtype == object:
        column = column.astype(object)
    return pa.array(column.astype("str") if column.dtype == object else column, from_pandas=True)
