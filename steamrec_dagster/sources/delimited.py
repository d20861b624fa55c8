"""CSV and its kin: one look at the first lines, and then a block of lines at a time."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.parallel import parallel_map
from steamrec_dagster.sources.layouts import HEAD, Layout, find_layout, names_known
from steamrec_dagster.sources.options import ReadOptions, column_mapping
from steamrec_dagster.sources.records import (
    FAULTS,
    LONGEST_QUOTE,
    Block,
    Cells,
    line_starts,
    parse_block,
    split,
)
from steamrec_dagster.sources.values import coded, constant

BLOCK = 4_000_000
_SEPARATORS = "\t;|,"  # In a tie the comma loses, since titles and decimals have commas too.


def look(path: Path, options: ReadOptions) -> Layout:
    with path.open(encoding=options.encoding) as text:
        lines = [line.lstrip("\ufeff") for _ in range(HEAD) if (line := _line(text, options))]
    tables = {mark: [[cell.strip() for cell in split(line, mark)] for line in lines] for mark in _SEPARATORS}

    def fit(separator: str) -> tuple[bool, int]:
        """The separator reveals a header, or else cuts the most lines into equally many fields."""
        rows = tables[separator]
        named = any(names_known(row, column_mapping(options.columns)) > 1 for row in rows[:30])
        widths = Counter(map(len, rows))
        return named, max(((width - 1) * count for width, count in widths.items()), default=0)

    separator = max(tables, key=fit)
    if not any(map(any, tables[separator])):
        raise SteamrecError("is empty. Export it again.")
    return find_layout(tables[separator], options.columns, separator)


def parse(path: Path, layout: Layout, options: ReadOptions) -> pd.DataFrame:
    """A row for each record, empty ones too: the text of each role, its `line`, and any `fault` of form."""
    blocks = list(parallel_map(parse_block, _blocks(path, layout, options), layout))
    if not blocks:
        return pd.DataFrame({role: constant("", 0) for role in [*layout.roles, "fault"]} | {"line": []})
    columns = {role: _join([block.cells.pop(role) for block in blocks]) for role in layout.roles}
    pa.default_memory_pool().release_unused()  # NumPy allocates from here on, and cannot reuse Arrow's.
    lines = np.concatenate([_numbers(block.lines) for block in blocks])
    fault = coded(np.concatenate([block.faults for block in blocks]), FAULTS)
    return pd.DataFrame({**columns, "line": lines, "fault": fault}, copy=False)


def original_text(
    path: Path, layout: Layout, options: ReadOptions, starts: NDArray[np.integer], wanted: NDArray[np.bool_]
) -> pd.Series:
    """A second pass for the text of the `wanted` records, of all those that begin on the lines `starts`."""

    def parts() -> Iterator[tuple[bytes, NDArray[np.integer], NDArray[np.integer]]]:
        for text, lines in _blocks(path, layout, options):
            first, last = np.searchsorted(starts, np.array([lines.start, lines.stop], starts.dtype))
            if len(chosen := np.flatnonzero(wanted[first:last])):
                yield text, starts[first:last] - lines.start, chosen

    return pd.Series(pa.chunked_array(list(parallel_map(_cut_out, parts())), pa.large_string()), dtype="str")


def _cut_out(part: tuple[bytes, NDArray[np.integer], NDArray[np.integer]]) -> pa.Array:
    text, starts, chosen = part
    bounds = pa.py_buffer(np.append(line_starts(text)[starts], len(text)))
    records = pa.LargeStringArray.from_buffers(len(starts), bounds, pa.py_buffer(text))
    return pc.ascii_rtrim(records.take(chosen), "\n")


def _numbers(lines: range | list[int]) -> NDArray[np.uint32]:
    if isinstance(lines, range):
        return np.arange(lines.start, lines.stop, dtype=np.uint32)
    return np.array(lines, np.uint32)


def _join(blocks: list[Cells]) -> pd.Series:
    united = pa.concat_arrays([block.spellings for block in blocks]).dictionary_encode()
    indices = united.indices.to_numpy().astype(np.min_scalar_type(-len(united.dictionary) - 1))
    renumbered = np.split(indices, np.cumsum([len(block.spellings) for block in blocks[:-1]], dtype=int))
    ends = np.cumsum([len(block.positions) for block in blocks])
    positions = np.empty(ends[-1], indices.dtype)
    for new, block, out in zip(renumbered, blocks, np.split(positions, ends[:-1]), strict=True):
        new.take(block.positions, out=out, mode="clip")  # Any other mode writes to a copy first.
    categories = pd.Index(united.dictionary, dtype="str")
    return pd.Series(pd.Categorical.from_codes(positions, categories, validate=False), copy=False)


def _blocks(path: Path, layout: Layout, options: ReadOptions) -> Iterator[Block]:
    with path.open(encoding=options.encoding) as file:
        for _ in range(layout.skip):
            file.readline()
        first = layout.skip + 1
        while text := (file.read(BLOCK) + _line(file, options)).encode():
            if np.count_nonzero(_is(text, '"')) % 2:
                text += _rest_of_quote(file, options).encode()
            text = text if text.endswith(b"\n") else text + b"\n"
            _require_short_lines(text, options)
            lines = range(first, first + np.count_nonzero(_is(text, "\n")))
            yield Block(text, lines)
            first = lines.stop


def _is(text: bytes, character: str) -> NDArray[np.bool_]:
    return np.equal(np.frombuffer(text, np.uint8), ord(character))


def _rest_of_quote(file: TextIO, options: ReadOptions) -> str:
    """The lines up to the one that closes a quote, so that no block ends within a record."""
    lines = []
    for _ in range(LONGEST_QUOTE):
        lines.append(_line(file, options))
        if lines[-1].count('"') % 2:
            break
    return "".join(lines)


def _line(file: TextIO, options: ReadOptions) -> str:
    line = file.readline(options.max_line_length + 1)
    _require_short_lines(line.encode(), options)
    return line


def _require_short_lines(text: bytes, options: ReadOptions) -> None:
    at, limit = 0, options.max_line_length
    while at + limit < len(text):
        if not (at := text.rfind(b"\n", at, at + limit + 1) + 1):
            raise SteamrecError(f"has a line longer than {limit:,} bytes (STEAMREC_MAX_LINE_LENGTH).")
