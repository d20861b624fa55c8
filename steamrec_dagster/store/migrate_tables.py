"""A format 1 version's tables as today's interactions and games. Format 1 knew games by title alone."""

import pandas as pd

from steamrec_dagster.data.games import describe_games
from steamrec_dagster.data.stars import add_stars
from steamrec_dagster.schemas import RELATION, TIMESTAMP
from steamrec_dagster.titles import UNTITLED_PREFIX, normalize_title

CATALOG_COLUMNS = ["app_id", "title", "year", "studio", "genres", "tags", "price", "reviews"]
UNTITLED = rf"^{UNTITLED_PREFIX}(\d{{1,18}})$"
"""Format 1 called a game with no title `App 570`."""
NAMESAKE = r"^(?P<title>.+) \((?!(?:19|20)\d\d\))(?P<app_id>\d{1,18})\)$"
"""It called the second game of one title `Title (570)`. A number such as 2016 is taken for a year."""


def to_interactions(ratings: pd.DataFrame) -> pd.DataFrame:
    """Titles that now have one id are merged, under the commonest of them."""
    commonest_first = ratings["game"].value_counts().index.astype("str")
    spellings = pd.DataFrame({"game": commonest_first, "game_id": commonest_first.map(normalize_title)})
    id_of_title = spellings.set_index("game")["game_id"]
    title_of_id = spellings.groupby("game_id")["game"].first()

    game_ids = pd.Categorical(ratings["game"].map(id_of_title), title_of_id.index)
    by_pair = ratings.assign(game_id=game_ids).groupby(["user_id", "game_id"], as_index=False)
    pairs = by_pair.agg({"hours": "max", "bought": "any", "liked": "all"})

    titles = pd.Categorical(title_of_id)[pairs["game_id"].cat.codes.to_numpy()]
    undated = pd.Series(pd.NaT, pairs.index, TIMESTAMP)
    owned = pd.Series("owned", pairs.index, RELATION)
    return add_stars(pairs.assign(game=titles, relation=owned, first_seen=undated, last_played=undated))


def to_games(old: pd.DataFrame, interactions: pd.DataFrame) -> pd.DataFrame:
    """The old table serves as the catalogue, since the one that it was made from may be gone."""
    is_merged = old["in_log"] & ~old["title"].isin(interactions["game"].cat.categories)
    games = describe_games(interactions, old.loc[old["in_catalog"] & ~is_merged, CATALOG_COLUMNS])

    # Of a game's title in the catalogue, format 1 kept only the key, which is enough to look it up by.
    is_renamed = old["in_log"] & old["in_catalog"] & (old["store_key"] != old["key"])
    aliases = pd.concat([old.loc[is_merged, "title"], old.loc[is_renamed, "store_key"]])
    game_ids = old.loc[aliases.index, "title"].map(normalize_title)
    aliases_of_id = aliases.groupby(game_ids.array).agg(list)
    other_titles = [
        [*known, *aliases_of_id.get(game_id, [])]
        for game_id, known in zip(games["game_id"], games["other_titles"], strict=True)
    ]
    return games.assign(
        app_id=games["app_id"].fillna(_app_ids_in(games["title"])),
        other_titles=pd.Series(other_titles, games.index, object),
    )


def _app_ids_in(titles: pd.Series) -> pd.Series:
    of_untitled = titles.str.extract(UNTITLED, expand=False)
    suffixed = titles.astype(object).str.extract(NAMESAKE)  # Arrow's regular expressions cannot look ahead.
    of_namesakes = suffixed["app_id"].where(suffixed["title"].isin(titles)).astype("str")
    return of_untitled.fillna(of_namesakes).astype("Int64")
