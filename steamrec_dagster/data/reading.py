"""Shares the reading of a source among threads or workers."""

import math
from collections.abc import Iterable, Iterator
from typing import TypeVar

import pyarrow as pa
from pandera.pandas import DataFrameSchema
from upath import UPath

from steamrec_dagster.data.parse_cache import ParseCache, Parsed
from steamrec_dagster.data.quarantine import Rows, concat_rows, split_rows
from steamrec_dagster.parallel import parallel_map
from steamrec_dagster.sources.fetch import File
from steamrec_dagster.sources.inventory import Inventory, chunks_of_files
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.table import CHUNK_BYTES, Chunk
from steamrec_dagster.validation import row_rules

FileOrChunk = TypeVar("FileOrChunk", File, Chunk)


def read_files(files: list[File], options: ReadOptions, cache_folder: UPath | None) -> Parsed:
    """Only the files that the cache does not hold are parsed."""
    rules = row_rules.all_rules()
    cache = ParseCache(cache_folder, options) if cache_folder else None
    cacheable = files if len(files) > 1 and row_rules.works_in_batches(rules) else []
    parsed = cache.load(cacheable) if cache else []

    known = {name for inventory, _ in parsed for name in inventory.digests}
    groups = list(_groups([file for file in files if file.name not in known], rules))
    results = parallel_map(_read_group, groups, rules, options)
    for group, (inventory, rows) in zip(groups, results, strict=True):
        parsed.append((inventory, rows))
        if cache and cacheable:
            cache.save(group, inventory, rows)

    parsed.sort(key=lambda each: min(each[0].digests))
    whole = Inventory()
    for inventory, _ in parsed:
        whole.extend(inventory)
    return whole, concat_rows([rows for _, rows in parsed])


def read_chunks(chunks: Iterable[Chunk], rules: DataFrameSchema, options: ReadOptions) -> Rows:
    batches = list(parallel_map(split_rows, _groups(chunks, rules), rules, options))
    pa.default_memory_pool().release_unused()  # NumPy allocates from here on, and cannot reuse Arrow's.
    return concat_rows(batches or [split_rows([], rules, options)])


def _read_group(files: list[File], rules: DataFrameSchema, options: ReadOptions) -> Parsed:
    """The work that a cluster shares: each worker opens its own files."""
    inventory = Inventory()
    return inventory, read_chunks(chunks_of_files(files, options, inventory), rules, options)


def _groups(pieces: Iterable[FileOrChunk], rules: DataFrameSchema) -> Iterator[list[FileOrChunk]]:
    """Large pieces alone and small ones together, since validating has a cost for each call."""
    # Half a chunk, since a full one may be a little short of CHUNK_BYTES.
    full = CHUNK_BYTES / 2 if row_rules.works_in_batches(rules) else math.inf
    group: list[FileOrChunk] = []
    size = 0
    for piece in pieces:
        group.append(piece)
        size += piece.size
        if size >= full:
            yield group
            group = []
            size = 0
    if group:
        yield group
