"""A game is its id: its app id where the log gives one, and otherwise its normalised title."""

import numpy as np
import pandas as pd

from steamrec_dagster.data.frames import without_unused
from steamrec_dagster.titles import APP_PREFIX, UNTITLED_PREFIX, normalize_title


def identify_games(events: pd.DataFrame) -> tuple[pd.Categorical, pd.Series]:
    """The game id of each event, with sorted categories, and the title of each id in that order."""
    spelling_of_event, spellings = _spellings(events)
    normalized = spellings["game"].map(normalize_title, na_action="ignore").astype("str")

    # A row with only a title belongs to the app id that other rows give that title.
    app_id_of_title = spellings["app_id"].groupby(normalized).min()
    app_ids = spellings["app_id"].fillna(normalized.map(app_id_of_title).astype("Int64"))
    spellings["game_id"] = game_ids(app_ids, normalized)

    ids = pd.Categorical(spellings["game_id"])
    usage = spellings.groupby(["game_id", "game"], dropna=False, as_index=False)[["rows"]].sum()
    commonest_first = usage.sort_values(["rows", "game"], ascending=[False, True])
    titles = commonest_first.groupby("game_id")["game"].first()
    untitled = titles.index.to_series().str.replace(APP_PREFIX, UNTITLED_PREFIX)
    return ids[spelling_of_event], titles.fillna(untitled)


def game_ids(app_ids: pd.Series, normalized_titles: pd.Series) -> pd.Series:
    return (APP_PREFIX + app_ids.astype("str")).where(app_ids.notna(), normalized_titles)


def app_ids_of(ids: pd.Series) -> pd.Series:
    """The app id in each game id, or null for a game that is known by its title."""
    return ids.str.extract(f"^{APP_PREFIX}([0-9]{{1,18}})$", expand=False).astype("Int64")


def logged_titles(interactions: pd.DataFrame) -> pd.Series:
    """The log's title for each game, indexed by game id, in the order of the categories."""
    games = interactions["game_id"].cat
    row_of_game = np.zeros(len(games.categories), int)
    row_of_game[games.codes] = np.arange(len(interactions))  # Any of a game's rows has its title.
    return interactions["game"].iloc[row_of_game].astype("str").set_axis(games.categories.astype("str"))


def with_current_ids(
    earlier: pd.DataFrame, earlier_games: pd.DataFrame, current: pd.DataFrame
) -> pd.DataFrame:
    """The `earlier` interactions, under the ids that their games have in the `current` ones.

    Ids change when a log of titles gains app ids, or loses them. Two app ids are always two games.
    """
    titles = logged_titles(current)
    appeared = titles.drop(earlier["game_id"].cat.categories, errors="ignore")
    by_title = {normalize_title(title): str(game_id) for game_id, title in appeared.items()}
    unclaimed = set(appeared.index)
    vanished = earlier_games[earlier_games["in_log"] & ~earlier_games["game_id"].isin(titles.index)]

    renamed = {}
    described = vanished[["game_id", "app_id", "title", "other_titles"]]
    for old_id, app_id, title, other_titles in described.to_numpy():
        names = [normalize_title(name) for name in [title, *other_titles]]
        matches = [f"{APP_PREFIX}{app_id}", *(by_title[name] for name in names if name in by_title)]
        for new_id in matches:
            gained_or_lost_app_id = new_id.startswith(APP_PREFIX) != old_id.startswith(APP_PREFIX)
            if new_id in unclaimed and gained_or_lost_app_id:
                renamed[old_id] = new_id
                unclaimed.remove(new_id)
                break
    return earlier.assign(game_id=earlier["game_id"].cat.rename_categories(renamed))


def _spellings(events: pd.DataFrame) -> tuple[np.ndarray, pd.DataFrame]:
    """Each distinct `game` and `app_id` with its number of `rows`, and which of them each event has."""
    if events["app_id"].isna().all():  # Then the categories are the spellings, and nothing needs hashing.
        titles = without_unused(pd.Categorical(events["game"]))
        rows = np.bincount(titles.codes, minlength=len(titles.categories))
        spellings = pd.DataFrame({"game": titles.categories, "app_id": pd.NA, "rows": rows})
        return titles.codes, spellings.astype({"game": "str", "app_id": "Int64"})
    by_spelling = events.groupby(["game", "app_id"], dropna=False, sort=False)
    return by_spelling.ngroup().to_numpy(), by_spelling.size().reset_index(name="rows").astype(
        {"game": "str"}
    )


def pair_numbers(rows: pd.DataFrame) -> np.ndarray:
    """A number that the rows of one user and one game share. It is quick, and goes by spelling."""
    games = rows["game"].cat.codes.to_numpy(np.int32) + 1
    if "app_id" in rows:
        app_numbers = pd.factorize(rows["app_id"])[0]
        games = np.where(app_numbers >= 0, app_numbers + len(rows["game"].cat.categories) + 1, games)
    return np.asarray(rows["user_id"].cat.codes.to_numpy(np.int64) * (int(games.max(initial=0)) + 1) + games)
