import numpy as np
import torch

from steamrec_dagster.models.ease import Ease
from steamrec_dagster.models.popularity import Popularity
from steamrec_dagster.models.ranking import top_k
from steamrec_dagster.models.reasons import NO_REASON, REASON_KINDS, explain
from tests.building import prepare

LOG = {f"1{n:02}": {"Free Hit": 1, "Big Hit": 1} for n in range(30)}
LOG |= {f"2{n:02}": {"Second Hit": 1, "Third Hit": 1} for n in range(20)}
LOG |= {f"3{n:02}": {"Harbor": 1, "Keep": 1} for n in range(8)}
LOG |= {f"5{n}{game}": {game: 1} for game in ("Free Hit", "Big Hit", "Harbor", "Keep") for n in range(5)}
LOG |= {"400": {"Zine": 1}, "900": {"Free Hit": 1}, "901": {"Harbor": 1}}


class ForNewAccounts(Ease):
    """Lifts the last game to the top for an account of known age."""

    uses_account_age = True

    def score(self, interactions, games):
        scores = super().score(interactions, games)
        scores[:, -1] += torch.from_numpy(np.where(np.isnan(interactions.cohort), -1, 1))
        return scores


def first_place(family, user, trending=None):
    """The game, the kind of reason and the owned game, if one is named."""
    data = prepare(LOG)
    titles = data.catalog["title"].tolist()
    model = family().fit(data.training())
    charts = {"popular": Popularity().fit(data.training()).scores}
    if trending:
        charts["trending"] = (data.catalog["title"] == trending).to_numpy(float) + charts["popular"] / 2
    library = data.interactions.take(np.flatnonzero(data.users["user_id"] == user))
    rankings = top_k(model, library, 3)
    reasons = explain(rankings, library, model, Ease().fit(data.training()), charts)
    owned = None if reasons.first[0, 0] == NO_REASON else titles[reasons.first[0, 0]]
    return titles[rankings.games[0, 0]], REASON_KINDS[reasons.kind[0, 0]], owned


def test_an_owned_game_is_named_where_it_lifts_the_listed_one():
    assert first_place(Ease, "901") == ("Keep", "library", "Harbor")


def test_a_game_that_anyone_would_get_is_called_popular_although_an_owned_game_goes_with_it():
    assert first_place(Ease, "900") == ("Big Hit", "popular", None)


def test_a_game_at_the_top_of_the_recent_chart_is_called_trending():
    assert first_place(Ease, "901", trending="Keep") == ("Keep", "trending", None)


def test_a_game_that_only_the_accounts_age_lists_is_put_down_to_that():
    assert first_place(ForNewAccounts, "900") == ("Zine", "account_age", None)
