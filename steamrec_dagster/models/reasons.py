"""Why a game is on a list.

Compare three ranks of a listed game: on the charts, for this library alone, and as it was listed. If the
charts already put it about as high, they are the reason. Otherwise the larger of the two steps up is: the
library's, or that of the account's age. The age is also the reason if the game would drop off the first page
without it. This works for any model, since it only asks for lists.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch

from steamrec_dagster.data.matrix import OWNED, InteractionMatrix
from steamrec_dagster.models.base import Model
from steamrec_dagster.models.ease import Ease
from steamrec_dagster.models.ranking import Rankings, rank_block
from steamrec_dagster.models.tensors import to_tensor

REASON_KINDS = ("library", "account_age", "popular", "trending")
LIBRARY, ACCOUNT_AGE, POPULAR, TRENDING = range(len(REASON_KINDS))
NO_REASON = -1

MIN_LIFT = 1.5  # A rank has to be this many times better than the charts' to count as personal.
FIRST_PAGE = 10
FURTHER_RANKS = 50  # How far past its end a list is followed, to see where a game would have been.
MIN_SECOND_SHARE = 0.25  # A second reason that adds less than this share of the first is left out.
UNPLAYED_DISCOUNT = 1e-3  # So that a game that the user played is named before one that they only own.


@dataclass(frozen=True)
class Reasons:
    first: np.ndarray  # (users, k) the owned game that speaks most for the listed one, or `NO_REASON`
    second: np.ndarray  # (users, k)
    kind: np.ndarray  # (users, k) a position in `REASON_KINDS`


def explain(
    rankings: Rankings,
    libraries: InteractionMatrix,
    model: Model,
    item_model: Ease,
    charts: Mapping[str, np.ndarray],
) -> Reasons:
    """Owned games are named only where the library is the reason."""
    kind = _kinds(rankings.games, libraries, model, charts)
    first, second = owned_reasons(item_model, libraries.keep(libraries.relations == OWNED), rankings.games)
    is_library = kind == LIBRARY
    return Reasons(np.where(is_library, first, NO_REASON), np.where(is_library, second, NO_REASON), kind)


def _kinds(
    listed: np.ndarray, libraries: InteractionMatrix, model: Model, charts: Mapping[str, np.ndarray]
) -> np.ndarray:
    ranks = np.arange(1, listed.shape[1] + 1)
    library_ranks = ranks
    if model.uses_account_age and not np.isnan(libraries.cohort).all():
        ageless = rank_block([libraries.without_account_age()], model, len(ranks) + FURTHER_RANKS)
        library_ranks = _ranks_in(ageless.games, listed, libraries.n_games)

    listable = model.candidates.listable
    each_chart = np.stack(
        [_chart_ranks(chart, listable, libraries.excluded, listed) for chart in charts.values()]
    )
    chart_ranks = each_chart.min(axis=0)
    chart_kinds = np.array([REASON_KINDS.index(name) for name in charts])[each_chart.argmin(axis=0)]

    is_on_chart = chart_ranks < MIN_LIFT * ranks
    is_larger_step = library_ranks / ranks > chart_ranks / library_ranks
    needs_age = (library_ranks > FIRST_PAGE) & (library_ranks >= MIN_LIFT * ranks)
    is_for_age = is_larger_step | needs_age
    return np.select([is_on_chart, is_for_age], [chart_kinds, ACCOUNT_AGE], LIBRARY).astype(np.int8)


def _ranks_in(lists: np.ndarray, games: np.ndarray, n_games: int) -> np.ndarray:
    """(users, k) The rank of each game in its user's row of `lists`, or the first rank past the end."""
    depth = lists.shape[1]
    ranks = np.full((len(lists), n_games), depth + 1, np.min_scalar_type(depth + 1))
    np.put_along_axis(ranks, lists, np.arange(1, depth + 1), axis=1)
    return np.take_along_axis(ranks, games, axis=1)


def _chart_ranks(
    chart: np.ndarray, listable: np.ndarray, excluded: InteractionMatrix, listed: np.ndarray
) -> np.ndarray:
    """(users, k) Each listed game's rank on a chart of the listable games that its user does not have."""
    scores = np.sort(chart[listable])
    games_above = len(scores) - np.searchsorted(scores, chart[listed], side="right")
    their_games = excluded.keep(listable[excluded.games])
    is_above = chart[their_games.games, None] > chart[listed][their_games.users]  # (pairs, k)
    return np.asarray(1 + games_above - _reduce_per_user(their_games, is_above.astype(np.int32), "sum", 0))


def owned_reasons(
    item_model: Ease, interactions: InteractionMatrix, listed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """(users, k) twice: the two owned games that add most to each listed game's score, or `NO_REASON`."""
    targets = listed[interactions.users]  # (pairs, k)
    sources = np.broadcast_to(interactions.games[:, None], targets.shape)
    weights = item_model.weight(sources.ravel(), targets.ravel()).reshape(targets.shape)
    confidence = item_model.config.confidence(interactions).data
    contributions = (
        weights * np.where(interactions.played, confidence, confidence * UNPLAYED_DISCOUNT)[:, None]
    )

    first, largest = _largest_contributor(interactions, contributions)
    contributions[sources == first[interactions.users]] = 0
    second, next_largest = _largest_contributor(interactions, contributions)
    return first, np.where(next_largest > MIN_SECOND_SHARE * largest, second, NO_REASON)


def _largest_contributor(
    interactions: InteractionMatrix, contributions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """(users, k) twice: from (pairs, k), the owned game that adds most to each place, and what it adds."""
    largest = _reduce_per_user(interactions, contributions, "amax", 0)
    is_largest = (contributions == largest[interactions.users]) & (contributions > 0)
    games = np.where(is_largest, interactions.games[:, None], NO_REASON)
    return _reduce_per_user(interactions, games, "amax", NO_REASON), largest


def _reduce_per_user(
    interactions: InteractionMatrix, values: np.ndarray, how: str, initial: int
) -> np.ndarray:
    """(users, k) from (pairs, k)."""
    source = to_tensor(values)
    users = to_tensor(interactions.users).long()[:, None].expand_as(source)
    result = torch.full((len(interactions), source.shape[1]), initial, dtype=source.dtype)
    return result.scatter_reduce_(0, users, source, how).numpy()
