"""The games table: the log's games first, in the order of their ids, then the rest of the catalogue."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from steamrec_dagster.data.identity import app_ids_of, game_ids
from steamrec_dagster.data.indexes import index_games
from steamrec_dagster.schemas import GAMES
from steamrec_dagster.titles import (
    UNTITLED_PREFIX,
    edition_key,
    is_extra,
    match_key,
    normalize_title,
    series,
    store_key,
)

SOFTWARE_GENRES = (
    "Utilities|Design & Illustration|Animation & Modeling|Video Production|Audio Production|Software Training"
    "|Web Publishing|Game Development|Photo Editing|Accounting"
)
GAME_GENRES = "Action|Adventure|RPG|Strategy|Simulation|Sports|Racing|Casual"
FILM_TAGS = "(?:^|;)(?:Movie|Documentary)(?:;|$)"
MAIN_TITLE = r"^(.+?)(?::| [-–/] | \()"
LONGEST_SERIES = 100  # Beyond this, a shared first word is a placeholder, as in `Game 17`.


def describe_games(
    ratings: pd.DataFrame, catalog: pd.DataFrame, earlier: Iterable[pd.DataFrame] = ()
) -> pd.DataFrame:
    """`GAMES`. The catalogue describes the log's games, and never decides which games those are.

    `earlier` are the games tables of published versions, the newest first. They are read only for as long
    as some game has an app id and no title.
    """
    catalog = catalog.sort_values(["reviews", "app_id", "title"], ascending=[False, True, True])
    catalog = _with_keys(catalog.reset_index(drop=True))
    logged = index_games(ratings).rename(columns={"game": "title"})
    logged = logged.assign(app_id=app_ids_of(logged["game_id"]))
    logged = _with_keys(logged.assign(title=_remembered_titles(logged, catalog, earlier)))
    matches = _match(logged, catalog)

    rest = catalog.drop(matches.dropna().to_numpy(int))
    rest = rest.assign(
        game_id=game_ids(rest["app_id"], rest["title"].map(normalize_title)),
        other_titles=pd.Series([[] for _ in rest.index], rest.index, object),
        owners=0,
        players=0,
        in_log=False,
        in_catalog=True,
    )
    games = pd.concat([_describe_logged(logged, catalog, matches), rest])
    # The logged games come first and have unique ids, so only a catalogue's row can be dropped.
    games = games.drop_duplicates("game_id", ignore_index=True)
    games = games.fillna({"studio": "", "genres": "", "tags": ""})
    games = games.astype({"game_id": "str", "title": "str", "key": "str"})
    games["edition"] = _editions(games)
    games = games.assign(
        series=_series(games),
        is_game=_is_game(games),
        title=_unique_titles(games),
    )
    # A catalogue's row without an app id cannot be told from another of its title.
    is_repeat = games["title"].duplicated() & ~games["in_log"]
    return games.loc[~is_repeat, list(GAMES.columns)].reset_index(drop=True)


def _remembered_titles(
    logged: pd.DataFrame, catalog: pd.DataFrame, earlier: Iterable[pd.DataFrame]
) -> pd.Series:
    """The log's titles, with `App 440` replaced by the last title that this app id had."""
    titles = logged["title"].mask(_is_untitled(logged) & ~logged["app_id"].isin(catalog["app_id"]))
    tables = iter(earlier)
    while titles.isna().any() and (games := next(tables, None)) is not None:
        named = games[~_is_untitled(games)].dropna(subset="app_id").drop_duplicates("app_id")
        titles = titles.fillna(logged["app_id"].map(named.set_index("app_id")["title"]).astype("str"))
    return titles.fillna(logged["title"])


def _is_untitled(games: pd.DataFrame) -> pd.Series:
    return games["title"] == UNTITLED_PREFIX + games["app_id"].astype("str")


def _with_keys(games: pd.DataFrame) -> pd.DataFrame:
    titles = games["title"]
    return games.assign(
        key=titles.map(match_key).astype("str"), store_key=titles.map(store_key).astype("str")
    )


def _match(logged: pd.DataFrame, catalog: pd.DataFrame) -> pd.Series:
    """The catalogue's row for each logged game, or NaN."""
    rows = _first_row(logged, catalog, "app_id")
    rows = rows.fillna(_first_row(logged, catalog, "title"))
    rows = rows.fillna(_first_row(logged, catalog, "key"))
    # The store has renamed many games to an edition of theirs, or back.
    unmatched = catalog.drop(rows.dropna().to_numpy(int))
    editions = _first_row(logged[rows.isna()], unmatched, "store_key")
    return rows.fillna(editions.drop_duplicates())


def _first_row(logged: pd.DataFrame, catalog: pd.DataFrame, column: str) -> pd.Series:
    """The catalogue's first row with each logged game's value in `column`, unless their app ids differ."""
    firsts = catalog[column].dropna().drop_duplicates()
    rows = logged[column].map(pd.Series(firsts.index, firsts.array)).astype(float)
    found_app_ids = catalog["app_id"].reindex(rows).array
    is_another_game = (logged["app_id"] != found_app_ids).fillna(False)
    return rows.mask(is_another_game)


def _describe_logged(logged: pd.DataFrame, catalog: pd.DataFrame, matches: pd.Series) -> pd.DataFrame:
    """A game with an app id takes the catalogue's title. One without keeps the log's, which is its id."""
    listings = catalog.reindex(matches).reset_index(drop=True)
    takes_store_title = logged["app_id"].notna() & matches.notna()
    titles = logged["title"].mask(takes_store_title, listings["title"])
    other_titles = listings["title"].mask(takes_store_title, logged["title"])
    other_titles = other_titles.mask(other_titles == titles)
    return listings.assign(
        title=titles,
        key=logged["key"].mask(takes_store_title, listings["key"]),
        game_id=logged["game_id"],
        app_id=logged["app_id"].fillna(listings["app_id"]),
        other_titles=pd.Series([[] if pd.isna(title) else [title] for title in other_titles], dtype=object),
        owners=logged["owners"],
        players=logged["players"],
        in_log=True,
        in_catalog=matches.notna(),
    )


def _editions(games: pd.DataFrame) -> np.ndarray:
    """A logged game that the catalogue seems to lack is often there with a subtitle: `Monaco: What's Yours`.

    That is too unsure to give it the app id, but sure enough not to offer it to the game's owners.
    """
    keys = games["title"].map(edition_key)
    lacking = keys[~keys.isin(keys[games["app_id"].notna() | games["in_catalog"]])]
    unowned = games.loc[~keys.isin(keys[games["in_log"]]), "title"]
    main_keys = unowned.str.extract(MAIN_TITLE, expand=False).dropna().map(edition_key)
    most_reviewed = main_keys[main_keys.isin(lacking)].drop_duplicates()
    keys[most_reviewed.index] = most_reviewed
    return pd.factorize(keys)[0]


def _series(games: pd.DataFrame) -> pd.Series:
    names = games["title"].map(series)
    is_placeholder = games.groupby([names, "in_log"])["title"].transform("size") > LONGEST_SERIES
    return pd.Series(pd.factorize(names.mask(is_placeholder, games["title"]))[0])


def _is_game(games: pd.DataFrame) -> pd.Series:
    genres = games["genres"]
    is_extra_title = games["title"].map(is_extra).astype(bool)
    is_software = genres.str.contains(SOFTWARE_GENRES) & ~genres.str.contains(GAME_GENRES)
    is_film = games["tags"].str.contains(FILM_TAGS)
    # A beta with no release beside it, in the log or the catalogue, is a game that is still in beta.
    is_test_build = games["key"].str.endswith("beta") & games["edition"].duplicated(keep=False)
    # A title that is only a genre, and that the store does not sell, would read as a heading on a list.
    is_genre_name = ~games["in_catalog"] & games["title"].isin(
        genres.drop_duplicates().str.split(";").explode()
    )
    return ~(is_extra_title | is_software | is_film | is_test_build | is_genre_name)


def _unique_titles(games: pd.DataFrame) -> pd.Series:
    """Of games that share a title, one keeps it and the others become `Title (570)`.

    In the log the lowest app id keeps it, so that a remake does not rename the original. Of games that only
    the catalogue knows, the most reviewed keeps it, which is the one that people mean.
    """
    logged = games[games["in_log"]].sort_values("app_id", na_position="first")
    ordered = pd.concat([logged, games[~games["in_log"]]])
    titles = ordered["title"]
    while (repeated := titles.duplicated() & ordered["app_id"].notna()).any():
        titles = titles.mask(repeated, titles + " (" + ordered["app_id"].astype("str") + ")")
    return titles
