"""Everything known about each game: the log's games first, by number, then the rest of the catalogue."""

import numpy as np
import pandas as pd

from steamrec_dagster.titles import is_extra, match_key, series, without_edition

SOFTWARE = (
    "Utilities|Design & Illustration|Animation & Modeling|Video Production|Audio Production|Software Training"
    "|Web Publishing|Game Development|Photo Editing|Accounting"
)
PLAY = "Action|Adventure|RPG|Strategy|Simulation|Sports|Racing|Casual"
LONGEST_SERIES = 100  # Beyond this, a shared first word is a placeholder, as in `Game 17`.


def describe_games(game_index: pd.DataFrame, catalog: pd.DataFrame) -> pd.DataFrame:
    titles = game_index["game"]
    catalog = catalog.sort_values(
        ["reviews", "app_id", "title"], ascending=[False, True, True], ignore_index=True
    )
    keys, store_keys = titles.map(match_key), catalog["title"].map(match_key)
    catalog = catalog.assign(key=store_keys, store_key=store_keys)
    rows = _find(titles, catalog["title"])
    rows = np.where(rows >= 0, rows, _find(keys, catalog["key"]))
    # The store has since renamed many games to an edition of theirs, or back.
    left = catalog.drop(rows[rows >= 0])
    renamed = pd.Series(_find(_plain_keys(titles, keys)[rows < 0], _plain_keys(left["title"], left["key"])))
    rows[rows < 0] = renamed.mask(renamed.duplicated(), -1)
    logged = catalog.reindex(rows).assign(
        title=titles.to_numpy(), key=keys.to_numpy(), in_log=True, in_catalog=rows >= 0
    )
    rest = catalog.drop(rows[rows >= 0]).assign(in_log=False, in_catalog=True)
    games = pd.concat([logged, rest]).drop_duplicates("title", ignore_index=True)
    games = games.fillna({"studio": "", "genres": "", "tags": ""}).astype(
        {"title": "str", "key": "str", "store_key": "str"}
    )
    names = games["title"].map(series)
    placeholder = games.groupby([names, "in_log"])["title"].transform("size") > LONGEST_SERIES
    software = games["genres"].str.contains(SOFTWARE) & ~games["genres"].str.contains(PLAY)
    return games.assign(
        series=pd.factorize(names.mask(placeholder, games["title"]))[0],
        edition=pd.factorize(_plain_keys(games["title"], games["key"]))[0],
        is_game=~games["title"].map(is_extra).astype(bool) & ~software,
    )


def _plain_keys(titles: pd.Series, keys: pd.Series) -> pd.Series:
    """The titles' keys, without the edition."""
    plain = titles.map(without_edition)
    return keys.mask(plain != titles, plain[plain != titles].map(match_key))


def _find(wanted: pd.Series, among: pd.Series) -> np.ndarray:
    """The first row of `among` that equals each wanted value, or -1."""
    first = among.drop_duplicates()
    rows: np.ndarray = np.append(first.index, -1)[pd.Index(first).get_indexer(pd.Index(wanted))]
    return rows
