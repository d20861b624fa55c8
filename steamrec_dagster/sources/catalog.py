"""The store's catalogue: a row for each game, with its tags, studio, year and price."""

import ast
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources import values
from steamrec_dagster.sources.containers import tables_in
from steamrec_dagster.sources.convert import is_blank
from steamrec_dagster.sources.exports import select_by_kind
from steamrec_dagster.sources.fetch import File, reading
from steamrec_dagster.sources.listing import catalog_files, list_files
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.sources.table import Batch, Table, constant

MAX_MALFORMED_SHARE = 0.5
CENTS = 100
MIN_MEDIAN_CENTS = 99


@dataclass(frozen=True)
class Catalog:
    games: pd.DataFrame
    """`GAME_CATALOG`."""
    files: list[str]
    """Empty if there is no catalogue."""
    records: int
    malformed: int
    """Of the records, those that could not be split into the header's columns, and were left out."""


def read_catalog(source: str | None, catalog: str | None, options: ReadOptions) -> pd.DataFrame:
    return load_catalog(source, catalog, options).games


def load_catalog(source: str | None, catalog: str | None, options: ReadOptions) -> Catalog:
    """The named catalogue, or else one among the source's files. It has no rows if there is none."""
    if named := catalog_files(source, catalog, options):
        found = _read_named(named, options)
    else:
        found = _read_among(list_files(source, "log", options), options) if source else []
    games = pd.concat([_to_games(pa.table({})), *(each.games for each in found)]).drop_duplicates()
    return Catalog(
        games=games[games["app_id"].isna() | ~games["app_id"].duplicated()].reset_index(drop=True),
        files=[name for each in found for name in each.files],
        records=sum(each.records for each in found),
        malformed=sum(each.malformed for each in found),
    )


def _read_named(files: list[File], options: ReadOptions) -> list[Catalog]:
    apart_from_the_log = {"encoding": options.catalog_encoding, "columns": "hours=none", "query": ""}
    options = options.model_copy(update=apart_from_the_log)
    tables = (table for file in files for table in tables_in(file, options))
    found = [_read(table) for table in tables if "game" in table.layout.roles and table.layout.kind != "log"]
    if not found:
        raise SteamrecError(
            f"{files[0].name}: is not a catalogue, which has a header with a column `title` or `name`, "
            "and no users. Check STEAMREC_CATALOG."
        )
    return found


def _read_among(files: list[File], options: ReadOptions) -> list[Catalog]:
    if len(files) == 1 and files[0].suffix not in (".zip", ".xlsx"):
        return []  # That one file is the log.

    def holds_catalog(file: File) -> bool:
        with suppress(SteamrecError):  # Reading the log has said what is wrong with the file.
            return any(table.layout.kind == "catalog" for table in tables_in(file, options))
        return False

    candidates = select_by_kind(files, holds_catalog) if len(files) > 1 else files
    tables = (table for file in candidates for table in tables_in(file, options))
    return [_read(table) for table in tables if table.layout.kind == "catalog"]


def _read(table: Table) -> Catalog:
    with reading(table.name):
        batches = [chunk.parse() for chunk in table.chunks()]
        malformed = sum(map(_count_malformed, batches))
        records = malformed + sum(len(batch.cells) for batch in batches)
        if malformed > MAX_MALFORMED_SHARE * records:
            raise SteamrecError(
                f"{malformed:,} of its {records:,} rows do not have the {table.layout.width} fields that the "
                "header names, so their columns cannot be told apart. Two names may have run together in the "
                "header: correct it."
            )
        games = [_to_games(batch.cells) for batch in batches] or [_to_games(pa.table({}))]
    return Catalog(pd.concat(games), [table.name], records, malformed)


def _count_malformed(batch: Batch) -> int:
    return int((~is_blank(batch.rejected["text"].to_pandas())).sum())


def _to_games(cells: pa.Table) -> pd.DataFrame:
    """`GAME_CATALOG` from the rows that have a title. What cannot be read is unknown, not an error."""

    def column(role: str) -> pa.ChunkedArray:
        return cells[role] if role in cells.column_names else pa.chunked_array([constant("", len(cells))])

    def text(role: str) -> pd.Series:
        return values.map_unique(column(role), values.normalize_text).astype("str")

    def names(role: str) -> pd.Series:
        return values.map_unique(column(role), _names).astype("str")

    def number(role: str) -> pd.Series:
        return values.map_unique(column(role), _numbers)

    def listed(texts: pd.Series) -> pd.Series:
        separated = (texts + ";").str.replace(r"\s*[;,|][\s;,|]*", ";", regex=True)
        without_votes = separated.str.replace(r"(: ?\d+| \(\d+\));", ";", regex=True)
        return without_votes.str.strip(";")

    app_ids = values.app_ids(column("app_id"))
    developers = names("developer")
    prices = values.map_unique(column("price"), _prices)
    if "positive" in cells.column_names and _are_cents(prices):
        prices /= CENTS
    games = pd.DataFrame(
        {
            "app_id": app_ids.where(app_ids >= 0),
            "title": text("game"),
            "year": text("released").str.extract(r"((?:19|20)[0-9]{2})", expand=False).astype(float),
            "studio": developers.where(developers != "", names("publisher")),
            "genres": listed(names("genres")),
            "tags": listed(names("tags") + ";" + names("categories")),
            "price": prices,
            "reviews": number("reviews").fillna(number("positive") + number("negative")),
        }
    )
    return games[(games["title"] != "") & ~games["title"].str.contains(values.CONTROL)]


def _names(texts: pd.Series) -> pd.Series:
    """Cells that hold a list or a dictionary, as their names between semicolons."""
    texts = values.normalize_text(texts)
    is_structure = texts.str.match(r"[\[{]")
    texts[is_structure] = [";".join(_names_in(_structure(text))) for text in texts[is_structure]]
    return texts


def _names_in(value: Any) -> list[str]:
    match value:
        case {"description": name} | {"name": name}:  # Steam's genres and categories.
            return _names_in(name)
        case dict() if all(isinstance(votes, int | float | None) for votes in value.values()):  # SteamSpy's.
            return list(map(str, value))
        case dict():
            return [name for name in _names_in(list(value.values())) if not name.isdigit()]
        case list() | tuple() | set():
            return [name for member in value for name in _names_in(member)]
        case str():
            return [value.strip()]
    return []


def _structure(text: str) -> Any:
    """A cell as JSON or Python wrote it. Any other is a list of names between brackets, like PostgreSQL's."""
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(text)
    return [name.strip(" '\"") for name in re.split(r",|['\"]\s+['\"]", text.strip("[]{}"))]


def _numbers(texts: pd.Series) -> pd.Series:
    texts = values.normalize_text(texts)
    numbers = values.parse_numbers(texts, "point").fillna(values.parse_numbers(texts, "comma"))
    return numbers.where(np.isfinite(numbers) & (numbers >= 0))


def _prices(texts: pd.Series) -> pd.Series:
    """Such as 9.99, `$9.99`, `Free to Play`, or Steam's `price_overview`, which counts cents."""
    prices = _numbers(texts.str.replace(r"[$€£]|USD|EUR|GBP", "", regex=True))
    overview = texts.str.extract(r"""(?:initial|final)['"]: ?([0-9]+)""", expand=False).astype(float)
    return prices.fillna(overview / CENTS).mask(texts.str.match(r"(?i)\s*free\b"), 0.0)


def _are_cents(prices: pd.Series) -> bool:
    """SteamSpy, which also counts positive ratings, gives whole cents."""
    paid = prices[prices > 0]
    return bool((paid % 1 == 0).all() and paid.median() >= MIN_MEDIAN_CENTS)
