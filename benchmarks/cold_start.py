"""How well baskets do with games that only the catalogue knows.

    python -m benchmarks.cold_start FOLDER

FOLDER holds the real log and its catalogue. Whole games are taken out of the log, and the item model is
fitted to the rest. A list for a basket with such a game is compared with the list of a model that knew it.
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.files import CATALOG, LOG
from steamrec_dagster.data.events import clean_rows, read_events
from steamrec_dagster.data.games import describe_games
from steamrec_dagster.data.interactions import to_interactions
from steamrec_dagster.data.stars import add_stars
from steamrec_dagster.models.champion import Champion
from steamrec_dagster.serving.scorer import Scorer
from steamrec_dagster.serving.titles import Titles
from steamrec_dagster.settings import PipelineConfig
from steamrec_dagster.sources.catalog import read_catalog

TAKEN_OUT = 100
MIN_PLAYERS = 20
K = 10


class Fitted:
    """The item model of a log. It lists app ids, which stay the same when a game leaves the log."""

    def __init__(self, events, catalog):
        self.ratings = add_stars(to_interactions(events))
        self.games = describe_games(self.ratings, catalog)
        self.titles = Titles(self.games)
        self.scorer = Scorer(
            Champion.refit("ease", {}, self.ratings, self.games, PipelineConfig()), self.games
        )

    def recommend(self, basket, listable):
        games = np.array(self.titles.find_all(basket), dtype=int)
        allowed = self.games["app_id"].isin(listable).to_numpy()
        return set(
            self.scorer.for_basket(games, np.full(len(games), np.nan), K, allowed, unplayed=False)["app_id"]
        )

    def similar(self, app_id, listable):
        allowed = self.games["app_id"].isin(listable).to_numpy()
        return set(self.scorer.similar(self.titles.find(app_id), K, allowed)["app_id"])


def prepare(folder, rng):
    """Both models, the app ids that both can list, and pairs of a game taken out and a known one."""
    sources = str(folder / LOG), str(folder / CATALOG), PipelineConfig()
    events = clean_rows(read_events(*sources))
    catalog = read_catalog(*sources)
    full = Fitted(events, catalog)
    known = full.games[full.games["in_log"] & full.games["is_game"]].dropna(subset="app_id")
    cold = known[known["players"] >= MIN_PLAYERS].sample(TAKEN_OUT, random_state=rng)
    same_games = full.games.loc[full.games["edition"].isin(cold["edition"]), "title"]
    reduced = Fitted(events[~events["game"].isin(same_games)], catalog)

    warm = known[~known["title"].isin(same_games)]
    plays = full.ratings[full.ratings["hours"] > 0].astype({"game_id": "str"})
    of_cold, of_warm = (plays.merge(games[["game_id", "app_id"]]) for games in (cold, warm))
    together = of_cold.merge(of_warm, on="user_id", suffixes=("", "_other"))
    pairs = together.groupby("app_id").sample(1, random_state=rng)[["app_id", "app_id_other"]]
    return full, reduced, warm["app_id"], pairs.to_numpy(int).tolist()


def measure(full, reduced, listable, pairs):
    alone = [full.recommend([game], listable) for game, _ in pairs]
    both = [full.recommend(pair, listable) for pair in pairs]
    for label, expected, lists in [
        ("Alone: the charts", alone, [reduced.recommend([], listable)] * len(pairs)),
        ("Alone: content only", alone, [reduced.similar(game, listable) for game, _ in pairs]),
        ("Alone: through stand-ins", alone, [reduced.recommend([game], listable) for game, _ in pairs]),
        ("With a known game: ignored", both, [reduced.recommend([other], listable) for _, other in pairs]),
        ("With a known game: counted", both, [reduced.recommend(pair, listable) for pair in pairs]),
    ]:
        shared = np.mean([len(ours & theirs) / K for ours, theirs in zip(lists, expected, strict=True)])
        print(f"{label:<28}{shared:.1%} of the top ten")


if __name__ == "__main__":
    measure(*prepare(Path(sys.argv[1]), np.random.default_rng(0)))
