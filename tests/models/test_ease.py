import numpy as np

from steamrec_dagster.models.ease import Ease, EaseConfig
from steamrec_dagster.models.ranking import top_k
from steamrec_dagster.models.reasons import owned_reasons
from tests.building import prepare

PLAIN = EaseConfig(
    regularization=3,
    popularity_regularization=0.5,
    library_damping=0,
    hours_weight=0,
    star_weight=0,
    purchase_weight=1,
)


def test_weights_are_a_ridge_regression_without_the_game_and_its_add_ons():
    owned = np.random.default_rng(0).random((60, 6)) < 0.4
    owned[:, 5] &= owned[:, 0]  # G5 is an add-on of G0.
    data = prepare({f"u{n}": {f"G{game}": 1 for game in np.flatnonzero(row)} for n, row in enumerate(owned)})
    weights, table = Ease(PLAIN).fit(data.training()).weights, owned.astype(float)
    for target, barred in [(0, [0, 5]), (1, [1])]:
        sources = np.delete(table, barred, axis=1)
        gram = sources.T @ sources
        expected = np.linalg.solve(gram + np.diag(3 + 0.5 * gram.diagonal()), sources.T @ table[:, target])
        np.testing.assert_allclose(np.delete(weights[:, target], barred), expected, atol=1e-5)
        assert not weights[barred, target].any()


def test_games_outside_the_head_are_still_recommended():
    log = {f"a{n}": {"Hit": 1, "Smash": 1} for n in range(20)} | {
        f"b{n}": {"Niche": 1, "Rare": 1} for n in range(3)
    }
    data = prepare(log | {"c": {"Rare": 1}, "me": {"Niche": 1}})
    model = Ease(PLAIN).fit(data.training(max_head_games=2))
    assert data.games["game"][model.head].tolist() == ["Hit", "Smash"]
    assert data.titles(top_k(model, data.interactions, 1), "me") == ["Rare"]


def test_the_first_reason_is_the_played_game_that_adds_most(sample):
    model, interactions = Ease().fit(sample.training()), sample.interactions.take(np.arange(60))
    listed = top_k(model, interactions, 5).games
    first, second = owned_reasons(model, interactions, listed)
    checked = 0
    for user in range(len(interactions)):
        mine = np.flatnonzero((interactions.users == user) & interactions.played)
        alone = [
            model.score(
                interactions.keep(np.arange(len(interactions.games)) == pair), np.arange(interactions.n_games)
            )[user]
            for pair in mine
        ]
        for place, game in enumerate(listed[user]):
            parts = [float(scores[game]) for scores in alone]
            if parts and max(parts) > 1e-3:
                assert first[user, place] == interactions.games[mine[np.argmax(parts)]] != second[user, place]
                checked += 1
    assert checked > 100
