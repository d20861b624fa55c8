"""A source, read whole."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.parallel import parallel_map
from steamrec_dagster.sources.catalog import combine_catalogs
from steamrec_dagster.sources.events import judge
from steamrec_dagster.sources.exports import repeated
from steamrec_dagster.sources.fetch import File, digest, local_copy, reading
from steamrec_dagster.sources.listing import SAMPLE, find_files, fingerprint, list_files
from steamrec_dagster.sources.locations import redact
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.parts import Part, batches, read_batch, read_catalogs
from steamrec_dagster.sources.tables import look_at_frame, typed_table
from steamrec_dagster.sources.values import rows_where


@dataclass(frozen=True)
class RawEvents:
    """Everything that later steps need of a source, as frames and values that can be stored."""

    rows: pd.DataFrame
    """`RAW_EVENTS`: every row, good or bad, in the order of the source."""
    rejected: pd.DataFrame
    """`QUARANTINED_EVENTS`: where each row that is not `valid` came from, and what is wrong with it."""
    fingerprint: str
    files: list[str]
    synthetic: bool
    notes: list[str]
    torn: list[str]
    """The files that bear the marks of a failed write."""


def read_events(source: str, catalog: str | None, options: ReadOptions) -> RawEvents:
    files, catalog_files = find_files(source, catalog, options)
    named = {file.name: digest_of(file, options) for file in catalog_files}
    read = list(parallel_map(read_batch, batches(files), options))
    parts = [part for contents in read for part in contents.parts]
    passed_over = {name: why for contents in read for name, why in contents.passed_over.items()}
    if not parts:
        reasons = [f"{name}: {why}" for name, why in passed_over.items()]
        raise SteamrecError(" ".join([f"{redact(source)} holds no play log.", *reasons[:3]]))

    rows, rejected = _merge(parts, options)

    names = [name for part in parts for name in part.files]
    digests = {name: content for contents in read for name, content in contents.digests.items()}
    sample = digest(list_files("sample", "log")[0], SAMPLE / "log.csv")
    tallies = {
        "Private or empty profiles": sum(contents.private for contents in read),
        "Rows that another file repeats, counted once": sum(len(part.rows) for part in parts) - len(rows),
    }
    notes = [note for contents in read for note in contents.notes]
    notes += [f"{what}: {count:,}." for what, count in tallies.items() if count]
    notes += [f"Files that hold no play log: {', '.join(list(passed_over)[:10])}."] if passed_over else []
    return RawEvents(
        rows=rows,
        rejected=rejected,
        fingerprint=fingerprint([*digests.values(), *named.values()]),
        files=names,
        synthetic=all(digests.get(name) == sample for name in names),
        notes=notes,
        torn=[name for contents in read for name in contents.torn],
    )


def digest_of(file: File, options: ReadOptions) -> str:
    with local_copy(file, options) as path:
        return digest(file, path)


def read_catalog(source: str | None, catalog: str | None, options: ReadOptions) -> pd.DataFrame:
    """The named catalogue, or else one among the source's files. It has no rows if there is none."""
    if source is None:
        return combine_catalogs([])
    files, named = find_files(source, catalog, options)
    if named or (len(files) == 1 and not files[0].name.endswith(".zip")):
        return combine_catalogs(read_catalogs(named, options).catalogs)
    return combine_catalogs(read_batch(files, options).catalogs)


def events_from_frame(frame: pd.DataFrame, options: ReadOptions) -> RawEvents:
    """A data frame in any layout that a file may have. A row's line is its position, from 1."""
    name = "data frame"
    frame = frame.reset_index(allow_duplicates=True) if any(frame.index.names) else frame
    with reading(name):
        layout = look_at_frame(frame, options)
        if layout.kind != "log":
            raise layout.not_a_log()
        table = typed_table({role: frame.iloc[:, at] for role, at in layout.roles.items()}, options)
        rows, rejected = judge(table, name)
    content = hashlib.sha256(pd.util.hash_pandas_object(rows, index=False).to_numpy().tobytes()).hexdigest()
    return RawEvents(rows, rejected, content, [name], synthetic=False, notes=[], torn=[])


def _merge(parts: list[Part], options: ReadOptions) -> tuple[pd.DataFrame, pd.DataFrame]:
    if len(parts) == 1:
        return parts[0].rows, parts[0].rejected
    rows, rejected = _stack([part.rows for part in parts]), _stack([part.rejected for part in parts])
    origin = np.repeat(np.arange(len(parts), dtype=np.int32), [len(part.rows) for part in parts])
    again = repeated(rows, rejected, origin, [part.files[0] for part in parts], options)
    return rows_where(rows, ~again), rows_where(rejected, ~again[~rows["valid"].to_numpy()])


def _stack(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """`pd.concat`, except that columns stay categorical although their categories differ."""
    stacked = {}
    for name, dtype in frames[0].dtypes.items():
        columns = [frame[name] for frame in frames]
        categorical = isinstance(dtype, pd.CategoricalDtype)
        stacked[name] = (
            pd.Series(union_categoricals(columns)) if categorical else pd.concat(columns, ignore_index=True)
        )
    return pd.DataFrame(stacked, copy=False)
