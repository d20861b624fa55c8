"""Text files, Parquet and data frames, all as one kind of table: cells of text, named by their role."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from numpy.typing import NDArray

from steamrec_dagster.sources import delimited
from steamrec_dagster.sources.fetch import require_unpacked_size, starts_with
from steamrec_dagster.sources.layouts import HEAD, Layout, find_layout
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.values import as_cells, constant, distinct


@dataclass(frozen=True)
class Table:
    cells: pd.DataFrame
    """A categorical column for each role, the `line` of each row, and its `fault` if it is malformed."""
    original_text: Callable[[NDArray[np.bool_]], pd.Series]
    """The text of the chosen rows. It may take a second pass over the file."""
    decimal: str


def look(path: Path, options: ReadOptions) -> Layout:
    if not starts_with(path, b"PAR1"):
        return delimited.look(path, options)
    with pq.ParquetFile(path) as file:
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        require_unpacked_size(sum(group.total_byte_size for group in groups), options)
        head = next(file.iter_batches(HEAD), file.schema_arrow.empty_table())
    return look_at_frame(head.to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True), options)


def look_at_frame(frame: pd.DataFrame, options: ReadOptions) -> Layout:
    rows = [
        ["" if cell is pd.NA else str(cell).strip() for cell in row] for row in frame[:HEAD].to_numpy(object)
    ]
    return find_layout([[str(name) for name in frame.columns], *rows], options.columns)


def read_table(path: Path, layout: Layout, options: ReadOptions) -> Table:
    if not layout.separator:
        columns = {}
        for role, at in layout.roles.items():
            with pq.ParquetFile(path) as file:
                stored = file.read([file.schema_arrow.names[at]]).column(0)
            columns[role] = pd.Series(pd.arrays.ArrowExtensionArray(stored))  # Long ids stay exact.
        return typed_table(columns, options)
    cells = delimited.parse(path, layout, options)
    text = partial(delimited.original_text, path, layout, options, cells["line"].to_numpy())
    time = cells.get("hours", cells.get("minutes"))
    # Thousands points come with semicolons or decimal commas. Without either, 1.250 is not in doubt.
    plain = layout.separator != ";" and time is not None and not distinct(time).str.contains(",").any()
    return Table(cells, text, "point" if plain and options.decimal == "auto" else options.decimal)


def typed_table(columns: dict[str, pd.Series], options: ReadOptions) -> Table:
    texts = pd.DataFrame({role: as_cells(column) for role, column in columns.items()}, copy=False)

    def text(wanted: NDArray[np.bool_]) -> pd.Series:
        first, *others = (column[wanted].astype("str") for _, column in texts.items())
        for other in others:
            first = first + "," + other
        return first.reset_index(drop=True)

    time = columns.get("hours", columns.get("minutes"))
    decimal = "point" if time is not None and pd.api.types.is_numeric_dtype(time) else options.decimal
    return Table(
        texts.assign(line=np.arange(1, len(texts) + 1), fault=constant("", len(texts))), text, decimal
    )
