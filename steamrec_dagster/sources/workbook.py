"""Excel workbooks. Each visible sheet that has cells is a table."""

import logging
import zipfile
from collections.abc import Iterator
from pathlib import Path

import fastexcel
import numpy as np

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources.fetch import File, require_unpacked_size
from steamrec_dagster.sources.layouts import HEAD_ROWS, Layout, layout_of_text
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.table import Batch, Table, with_file_and_line
from steamrec_dagster.sources.typed import first_cells

logging.getLogger("fastexcel").setLevel(logging.ERROR)  # It warns of every empty column.


class SheetTable(Table):
    is_optional = True

    def __init__(self, name: str, workbook: fastexcel.ExcelReader, sheet: str, layout: Layout) -> None:
        self.name = name
        self.workbook = workbook
        self.sheet = sheet
        self.layout = layout

    def chunks(self) -> Iterator[Batch]:
        # Below the header the columns have types, which tell an id that Excel rounded from one in text.
        skip = self.layout.skip
        sheet = self.workbook.load_sheet(self.sheet, header_row=None, skip_rows=skip, schema_sample_rows=None)
        self.records = sheet.total_height - skip
        rows = sheet.to_arrow()
        if len(rows):
            cells = {role: rows[position] for role, position in self.layout.stored_roles.items()}
            yield Batch(self.layout, with_file_and_line(cells, self.name, skip + 1 + np.arange(len(rows))))


def open_sheets(file: File, options: ReadOptions) -> Iterator[Table]:
    with zipfile.ZipFile(file.url) as archive:
        require_unpacked_size(sum(entry.file_size for entry in archive.infolist()), options)
    try:
        workbook = fastexcel.read_excel(Path(file.url).read_bytes())
        heads = [
            workbook.load_sheet(name, header_row=None, skip_rows=0, n_rows=HEAD_ROWS, dtypes="string")
            for name in workbook.sheet_names
        ]
    except fastexcel.FastExcelError as error:
        raise SteamrecError(f"cannot be read, or is damaged or cut off ({error}).") from None
    heads = [head for head in heads if head.visible == "visible" and head.width]
    for head in heads:
        rows = [list(row) for row in zip(*first_cells(head.to_arrow()), strict=True)]
        if any(map(any, rows)):
            name = f"{file.name}/{head.name}" if len(heads) > 1 else file.name
            yield SheetTable(name, workbook, head.name, layout_of_text(rows, options, file.partitions))
