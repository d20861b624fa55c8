"""What changed between two versions: the data, the model and the lists. The result names no user."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from steamrec_dagster.data.identity import with_current_ids
from steamrec_dagster.serving.titles import Titles
from steamrec_dagster.store import versions
from steamrec_dagster.store.root import Store
from steamrec_dagster.store.versions import Version

TOP = 10
MOVERS = 5


@dataclass(frozen=True)
class Turnover:
    old: float
    new: float
    gained: float
    lost: float


@dataclass(frozen=True)
class Change:
    old: Any
    new: Any


@dataclass(frozen=True)
class Mover:
    """In how many of the compared top tens a game was, and is."""

    game: str
    old: int
    new: int


@dataclass(frozen=True)
class DataDiff:
    users: Turnover
    games: Turnover
    hours: Turnover
    """Gains and losses are summed apart, over each user's games."""


@dataclass(frozen=True)
class ModelDiff:
    family: Change
    parameters: dict[str, Change]
    """Those that differ, if the family is the same."""
    settings: dict[str, Change]
    """Those that differ."""
    scores: dict[str, Change]


@dataclass(frozen=True)
class ListsDiff:
    users_compared: int
    """Those with a list in both versions."""
    places_changed: float | None
    """The share of their top-ten places that hold a game which was not in their old top ten."""
    first_game_changed: float | None
    rose: list[Mover]
    fell: list[Mover]


@dataclass(frozen=True)
class VersionDiff:
    old: str
    new: str
    data: DataDiff
    model: ModelDiff
    lists: ListsDiff


def compare(store: Store, old: Version, new: Version) -> VersionDiff:
    old_games = versions.read_games(store, old)
    new_games = versions.read_games(store, new)
    new_rows = versions.read_interactions(store, new)
    old_rows = with_current_ids(versions.read_interactions(store, old), old_games, new_rows)
    numbering = _Numbering(old_rows, new_rows)
    old_top = _top_tens(store, old, old_rows, old_games, numbering)
    new_top = _top_tens(store, new, new_rows, new_games, numbering)
    return VersionDiff(
        old=old.name,
        new=new.name,
        data=_compare_data(old_rows, new_rows, numbering),
        model=_compare_models(old, new),
        lists=_compare_lists(old_top, new_top),
    )


class _Numbering:
    """One number for each user, game and pair of either version."""

    def __init__(self, old: pd.DataFrame, new: pd.DataFrame) -> None:
        self.users = old["user_id"].cat.categories.union(new["user_id"].cat.categories)
        self.games = old["game_id"].cat.categories.union(new["game_id"].cat.categories)

    def of(self, rows: pd.DataFrame) -> pd.DataFrame:
        users = rows["user_id"].cat.set_categories(self.users).cat.codes.astype(np.int64)
        games = rows["game_id"].cat.set_categories(self.games).cat.codes
        return pd.DataFrame({"user": users, "game": games, "pair": users * len(self.games) + games})


def _compare_data(old: pd.DataFrame, new: pd.DataFrame, numbering: _Numbering) -> DataDiff:
    def ids(column: str) -> Turnover:
        before = old[column].cat.categories
        after = new[column].cat.categories
        return Turnover(len(before), len(after), len(after.difference(before)), len(before.difference(after)))

    before, after = (rows["hours"].fillna(0).set_axis(numbering.of(rows)["pair"]) for rows in (old, new))
    gains = after.sub(before, fill_value=0)
    totals = (before.sum(), after.sum(), gains.clip(lower=0).sum(), gains.clip(upper=0).abs().sum())
    return DataDiff(ids("user_id"), ids("game_id"), Turnover(*(round(float(total), 1) for total in totals)))


def _compare_models(old: Version, new: Version) -> ModelDiff:
    return ModelDiff(
        family=Change(old.family, new.family),
        parameters=_differences(old.parameters, new.parameters) if old.family == new.family else {},
        settings=_differences(old.settings, new.settings),
        scores={
            name: Change(old.metrics.get(name), new.metrics.get(name)) for name in new.metrics | old.metrics
        },
    )


def _differences(old: dict[str, Any], new: dict[str, Any], prefix: str = "") -> dict[str, Change]:
    """Of the keys that both have, with those of nested dictionaries as `ease.regularization`."""
    changes: dict[str, Change] = {}
    for key in sorted(old.keys() & new.keys()):
        if isinstance(old[key], dict) and isinstance(new[key], dict):
            changes |= _differences(old[key], new[key], f"{prefix}{key}.")
        elif old[key] != new[key]:
            changes[prefix + key] = Change(old[key], new[key])
    return changes


def _top_tens(
    store: Store, version: Version, interactions: pd.DataFrame, games: pd.DataFrame, numbering: _Numbering
) -> pd.DataFrame:
    """The listed games by number, since a game's title may change between versions."""
    lists = versions.read_lists(store, version).select(["user_id", "game", "rank"]).to_pandas()
    lists = lists[lists["rank"] <= TOP]
    listed = lists["game"].cat.remove_unused_categories().cat
    numbers = np.array(Titles(games).find_all(listed.categories), dtype=np.int32)
    lists["game_id"] = pd.Categorical.from_codes(
        numbers[listed.codes], interactions["game_id"].cat.categories
    )
    return numbering.of(lists).assign(title=lists["game"], rank=lists["rank"])


def _compare_lists(old: pd.DataFrame, new: pd.DataFrame) -> ListsDiff:
    old = old[old["user"].isin(new["user"].unique())]
    new = new[new["user"].isin(old["user"].unique())]
    if new.empty:
        return ListsDiff(users_compared=0, places_changed=None, first_game_changed=None, rose=[], fell=[])
    old_first = old.loc[old["rank"] == 1, "pair"]
    new_first = new.loc[new["rank"] == 1, "pair"]

    counts = (
        pd.DataFrame({"old": old["game"].value_counts(), "new": new["game"].value_counts()})
        .fillna(0)
        .astype(int)
    )
    titles = pd.concat([rows.drop_duplicates("game") for rows in (new, old)]).groupby("game")["title"].first()
    movers = [
        Mover(str(title), int(was), int(now))
        for title, was, now in counts.join(titles)[["title", "old", "new"]].to_numpy()
    ]
    movers.sort(key=lambda mover: (-abs(mover.new - mover.old), mover.game))
    return ListsDiff(
        users_compared=len(new_first),
        places_changed=float((~new["pair"].isin(old["pair"])).mean()),
        first_game_changed=float((~new_first.isin(old_first)).mean()),
        rose=[mover for mover in movers if mover.new > mover.old][:MOVERS],
        fell=[mover for mover in movers if mover.new < mover.old][:MOVERS],
    )
