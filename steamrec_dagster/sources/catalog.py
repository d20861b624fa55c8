"""The store's catalogue."""

import pandas as pd

from steamrec_dagster.sources.values import constant, identifier, numbers, tidy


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
