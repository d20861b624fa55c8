"""The kinds of user and game that the leaderboard reports on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.data.split import Holdout
from steamrec_dagster.evaluation.metrics import CUTOFFS
from steamrec_dagster.models.base import Model
from steamrec_dagster.models.ranking import Rankings, top_k

LIBRARY_SIZES = {"1 game": (1, 1), "2–4 games": (2, 4), "5–19 games": (5, 19), "20+ games": (20, np.inf)}
HEAD_SHARE = 0.5
NEWCOMER_TITLES = 3
LIST_LENGTH = max(CUTOFFS)
# Only content can rank a game that nobody owns. Popularity knows nothing there, so it stands for chance.
COLD_GAME_FAMILIES = ("content", "popularity")


@dataclass(frozen=True)
class Segment:
    """A model's rankings, and the part of the ground truth that they are measured on."""

    name: str
    rankings: Rankings
    ground_truth: InteractionMatrix
    listable: np.ndarray

    def part(self, name: str, pairs: np.ndarray) -> "Segment":
        return replace(self, name=name, ground_truth=self.ground_truth.keep(pairs))


def everyone(model: Model, holdout: Holdout) -> Segment:
    rankings = top_k(model, holdout.history, LIST_LENGTH, holdout.hidden)
    return Segment("all", rankings, holdout.ground_truth, model.candidates.listable)


def breakdown(model: Model, whole: Segment, holdout: Holdout, train: InteractionMatrix) -> Iterator[Segment]:
    """By the size of the library, by the popularity of the game to find, and for two cold starts."""
    library_sizes = holdout.history.sizes[holdout.ground_truth.users]
    for name, (least, most) in LIBRARY_SIZES.items():
        yield whole.part(name, (library_sizes >= least) & (library_sizes <= most))

    in_head = np.isin(holdout.ground_truth.games, _head_games(train.players))
    yield whole.part("head games", in_head)
    yield whole.part("tail games", ~in_head)

    newcomers = _as_newcomers(holdout.history, train)
    rankings = top_k(model, newcomers, LIST_LENGTH, holdout.history, holdout.hidden)
    yield replace(whole, name="newcomers", rankings=rankings)

    if model.family in COLD_GAME_FAMILIES:
        yield _unplayed_games(model, holdout, train)


def _head_games(players: np.ndarray) -> np.ndarray:
    """The most played games, which together have `HEAD_SHARE` of all plays."""
    order = np.argsort(-players, kind="stable")
    return order[: np.searchsorted(players[order].cumsum(), HEAD_SHARE * players.sum()) + 1]


def _as_newcomers(history: InteractionMatrix, train: InteractionMatrix) -> InteractionMatrix:
    """A few of the games that each user played most, with neither their hours nor the account's age."""
    favourites = history.keep(history.rank_in_library(-history.hours) < NEWCOMER_TITLES)
    unknown_hours = np.full_like(favourites.hours, np.nan)
    return replace(favourites, hours=unknown_hours).as_new_users(train.star_scale())


def _unplayed_games(model: Model, holdout: Holdout, train: InteractionMatrix) -> Segment:
    """Held-out games that nobody owns in training, ranked among all such games."""
    is_cold = train.owners + holdout.history.owners == 0
    ground_truth = holdout.ground_truth.keep(is_cold[holdout.ground_truth.games])
    users = np.flatnonzero(ground_truth.sizes)
    cold_model = model.with_candidates(replace(model.candidates, listable=is_cold))
    rankings = top_k(cold_model, holdout.history.take(users), LIST_LENGTH, holdout.hidden.take(users))
    return Segment("unplayed games", rankings, ground_truth.take(users), is_cold)
