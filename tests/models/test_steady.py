"""Nearly the same log gives nearly the same lists, and a real change still comes through."""

import numpy as np
import pytest

from steamrec_dagster.models.hybrid.model import Hybrid
from steamrec_dagster.models.ranking import top_k


@pytest.fixture(scope="module")
def live(sample):
    return Hybrid().fit(sample.training())


def retrained(live, sample, interactions):
    return Hybrid(live.config, live.warm_start).fit(sample.training(interactions))


def test_a_small_change_leaves_other_users_lists_nearly_alone(live, sample):
    before = sample.interactions
    is_lost = np.arange(len(before.games)) % 500 == 0
    model = retrained(live, sample, before.keep(~is_lost).with_refitted_stars())
    untouched = before.take(np.flatnonzero(before.per_user(is_lost) == 0))
    old = top_k(live, untouched, 10).games
    new = top_k(model, untouched, 10).games
    assert 0 < 1 - (old[:, :, None] == new[:, None, :]).any(axis=2).mean() < 0.03


def test_a_game_that_loses_its_players_leaves_the_lists(live, sample):
    before = sample.interactions
    hit = np.bincount(top_k(live, before, 10).games.ravel()).argmax()
    abandoned = (before.games == hit) & (before.users % 20 > 0)
    after = before.keep(~abandoned)
    others = before.take(np.flatnonzero(before.per_user(before.games == hit) == 0))
    listed_before = (top_k(live, others, 10).games == hit).sum()
    assert (top_k(retrained(live, sample, after), others, 10).games == hit).sum() < listed_before / 4
