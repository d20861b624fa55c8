import numpy as np
import torch

from steamrec_dagster.data.stars import rate_like_the_textbook
from steamrec_dagster.models.textbook import TextbookNetwork, train_textbook
from tests.building import prepare


def test_a_rating_is_a_term_for_the_user_plus_a_term_for_the_game():
    users, games = torch.cartesian_prod(torch.arange(3), torch.arange(4)).T
    stars = TextbookNetwork(n_users=3, n_games=4)(users, games).view(3, 4)
    torch.testing.assert_close(stars - stars[:, :1], (stars[0] - stars[0, 0]).expand(3, 4))


def test_the_loss_falls_and_a_seed_repeats(log):
    rated = rate_like_the_textbook(prepare(log).events, [10, 20, 40, 60])
    model = train_textbook(rated, seed=0)
    assert np.all(np.diff(model.mean_losses) < 0)
    assert model.validation.sum() == len(rated) // 5
    assert train_textbook(rated, seed=0).last_losses == model.last_losses
