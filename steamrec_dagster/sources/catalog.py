"""The store's catalogue, and the names that it gives to app ids."""

import numpy as np
import pandas as pd

from steamrec_dagster.sources.events import UNTITLED
from steamrec_dagster.sources.values import coded, codes, constant, distinct, identifier, numbers, tidy


def to_catalog(cells: pd.DataFrame) -> pd.DataFrame:
    """`GAME_CATALOG` from the rows that have a title. What cannot be read is unknown, not an error."""
    absent = constant("", len(cells))

    def text(role: str) -> pd.Series:
        return tidy(cells.get(role, absent).astype("str"))

    def number(role: str) -> pd.Series:
        column = cells.get(role, absent)
        point = pd.Series(numbers(column, "point"))
        return point.fillna(pd.Series(numbers(column, "comma")))

    def listed(texts: pd.Series) -> pd.Series:
        return texts.str.replace(r"\s*[;,][\s;,]*", ";", regex=True).str.strip(";")

    ids = identifier(text("app_id"))
    catalog = pd.DataFrame(
        {
            "app_id": ids.where(ids.str.fullmatch("[0-9]{1,18}")).astype("Int64"),
            "title": text("game"),
            "year": text("released").str.extract(r"((?:19|20)[0-9]{2})", expand=False).astype(float),
            "studio": text("developer").where(text("developer") != "", text("publisher")),
            "genres": listed(text("genres")),
            "tags": listed(text("tags") + ";" + text("categories")),
            "price": number("price"),
            "reviews": number("reviews").fillna(number("positive") + number("negative")),
        }
    )
    usable = (catalog["title"] != "") & ~catalog["title"].str.contains(r"[\x00-\x1f\x7f]")
    return catalog[usable].reset_index(drop=True)


def combine_catalogs(catalogs: list[pd.DataFrame]) -> pd.DataFrame:
    catalog = pd.concat(catalogs or [to_catalog(pd.DataFrame())], ignore_index=True).drop_duplicates()
    return catalog[catalog["app_id"].isna() | ~catalog["app_id"].duplicated()].reset_index(drop=True)


def name_games(rows: pd.DataFrame, catalog: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Where rows have app ids, give each id one name of its own, in the rows and the catalogue alike.

    The catalogue's title comes first, then the log's. Of ids that share a title the lowest keeps it,
    so that a remake does not rename the original.
    """
    if (distinct(rows["app_id"]) == "").all():
        return rows, catalog
    identified = (rows["valid"] & (rows["app_id"] != "")).to_numpy()
    logged = rows.loc[identified, ["app_id", "game"]].drop_duplicates().astype("str")
    logged["untitled"] = logged["game"] == UNTITLED + logged["app_id"]
    logged = logged.sort_values(["untitled", "game"])
    listed = catalog.dropna(subset="app_id")

    titles = pd.concat(
        [
            listed["title"].set_axis(listed["app_id"].astype(np.int64)),
            logged["game"].set_axis(logged["app_id"].astype(np.int64)),
        ]
    )
    names = titles[~titles.index.duplicated()].sort_index()
    while (taken := names.duplicated()).any():
        names[taken] += " (" + names.index[taken].astype("str") + ")"
    names.index = names.index.astype("str")

    by_id = distinct(rows["app_id"]).map(names).astype("str").fillna("")
    positions = np.where(identified, codes(rows["app_id"]), codes(rows["game"]) + np.int32(len(by_id)))
    game = coded(positions, pd.concat([by_id, distinct(rows["game"])]))
    title = catalog["app_id"].astype("str").map(names).astype("str").fillna(catalog["title"])
    return rows.assign(game=game), catalog.assign(title=title)
