"""The store's catalogue: a row for each game, with its tags, studio, year and price."""

import pandas as pd
import pyarrow as pa

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources import values
from steamrec_dagster.sources.containers import tables_in
from steamrec_dagster.sources.exports import select_by_kind
from steamrec_dagster.sources.fetch import File, reading
from steamrec_dagster.sources.listing import catalog_files, list_files
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.table import Table, constant


def read_catalog(source: str | None, catalog: str | None, options: ReadOptions) -> pd.DataFrame:
    """The named catalogue, or else one among the source's files. It has no rows if there is none."""
    if named := catalog_files(source, catalog):
        frames = _read_named(named, options)
    elif source:
        frames = _read_among(list_files(source, "log"), options)
    else:
        frames = []
    games = pd.concat(frames or [_to_catalog(pa.table({}))], ignore_index=True).drop_duplicates()
    return games[games["app_id"].isna() | ~games["app_id"].duplicated()].reset_index(drop=True)


def _read_named(files: list[File], options: ReadOptions) -> list[pd.DataFrame]:
    options = options.model_copy(update={"encoding": options.catalog_encoding, "columns": ""})
    tables = (table for file in files for table in tables_in(file, options))
    frames = [_read(table) for table in tables if "game" in table.layout.roles and table.layout.kind != "log"]
    if not frames:
        raise SteamrecError(
            f"{files[0].name}: is not a catalogue, which has a header with a column `title` or `name`, "
            "and no users. Check STEAMREC_CATALOG."
        )
    return frames


def _read_among(files: list[File], options: ReadOptions) -> list[pd.DataFrame]:
    if len(files) == 1 and not files[0].name.lower().endswith(".zip"):
        return []  # That one file is the log.

    def holds_catalog(file: File) -> bool:
        return any(table.layout.kind == "catalog" for table in tables_in(file, options))

    candidates = select_by_kind(files, holds_catalog) if len(files) > 1 else files
    tables = (table for file in candidates for table in tables_in(file, options))
    return [_read(table) for table in tables if table.layout.kind == "catalog"]


def _read(table: Table) -> pd.DataFrame:
    with reading(table.name):
        frames = [_to_catalog(chunk.parse().cells) for chunk in table.chunks()]
    return pd.concat(frames or [_to_catalog(pa.table({}))])


def _to_catalog(cells: pa.Table) -> pd.DataFrame:
    """`GAME_CATALOG` from the rows that have a title. What cannot be read is unknown, not an error."""

    def column(role: str) -> pa.ChunkedArray:
        return cells[role] if role in cells.column_names else pa.chunked_array([constant("", len(cells))])

    def text(role: str) -> pd.Series:
        return values.per_spelling(column(role), values.tidy).astype("str")

    def number(role: str) -> pd.Series:
        return values.numbers(column(role), "point").fillna(values.numbers(column(role), "comma"))

    def listed(texts: pd.Series) -> pd.Series:
        return texts.str.replace(r"\s*[;,][\s;,]*", ";", regex=True).str.strip(";")

    app_ids = values.app_ids(column("app_id"))
    catalog = pd.DataFrame(
        {
            "app_id": app_ids.where(app_ids >= 0),
            "title": text("game"),
            "year": text("released").str.extract(r"((?:19|20)[0-9]{2})", expand=False).astype(float),
            "studio": text("developer").where(text("developer") != "", text("publisher")),
            "genres": listed(text("genres")),
            "tags": listed(text("tags") + ";" + text("categories")),
            "price": number("price"),
            "reviews": number("reviews").fillna(number("positive") + number("negative")),
        }
    )
    return catalog[(catalog["title"] != "") & ~catalog["title"].str.contains(values.CONTROL)]
