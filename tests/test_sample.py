from collections import Counter

import pandas as pd
import pytest

from steamrec_dagster.sample import CATALOG, LOG
from steamrec_dagster.sample.generate import FREE_HIT, generate


@pytest.fixture(scope="module")
def log():
    return pd.read_csv(LOG, names=["user_id", "game", "action", "value", "unused"])


@pytest.fixture(scope="module")
def catalog():
    return pd.read_csv(CATALOG)


@pytest.fixture(scope="module")
def libraries(log):
    return log.groupby("user_id")["game"].agg(frozenset)


def test_the_committed_files_are_what_the_generator_makes(log, catalog):
    made_log, made_catalog = generate()
    pd.testing.assert_frame_equal(log, made_log, check_dtype=False)
    pd.testing.assert_frame_equal(catalog, made_catalog, check_dtype=False)


def test_the_seed_and_the_number_of_users_can_be_chosen():
    one, other = generate(seed=1, users=30)[0], generate(seed=2, users=30)[0]
    assert one["user_id"].nunique() == other["user_id"].nunique() == 30
    assert not one.equals(other)


def test_it_is_small(log):
    assert LOG.stat().st_size < 700_000
    assert log["user_id"].nunique() == 1200


def test_it_has_the_one_star_skew_of_the_real_log(log):
    assert (log["value"] < 10).mean() == pytest.approx(0.873, abs=0.015)


def test_many_accounts_own_the_free_hit_and_nothing_else(libraries):
    assert (libraries == frozenset([FREE_HIT])).mean() > 0.2


def test_popularity_and_library_sizes_have_heavy_tails(log, libraries):
    owners = log.groupby("game")["user_id"].nunique()
    assert owners.max() > 10 * owners.median()
    assert libraries.map(len).max() > 10 * libraries.map(len).median()


def test_add_ons_are_never_played_and_never_owned_alone(log, libraries):
    add_ons = log[log["game"].str.contains(" - ")]
    assert add_ons["game"].nunique() > 20
    assert set(add_ons["action"]) == {"purchase"}
    assert all(row.game.split(" - ")[0] in libraries[row.user_id] for row in add_ons.itertuples())


def test_some_games_are_played_far_longer_than_others(log):
    hours = log[log["action"] == "play"].groupby("game")["value"].agg(["median", "size"])
    medians = hours.loc[hours["size"] >= 30, "median"]
    assert medians.max() > 10 * medians.min()


def test_the_catalogue_and_the_log_mostly_overlap(log, catalog):
    played, listed = set(log.loc[log["action"] == "play", "game"]), set(catalog["name"])
    assert 0 < len(played - listed) < 10
    assert len(listed - set(log["game"])) > 10


def test_tastes_follow_the_genres_of_the_catalogue(libraries, catalog):
    genre = catalog.set_index("name")["genres"].to_dict()
    owned = [[genre[game] for game in library if game in genre] for library in libraries]
    favourite = [max(Counter(genres).values()) / len(genres) for genres in owned if len(genres) >= 8]
    # With eight genres and no taste, a user's commonest genre would hold about 0.3 of a library.
    assert sum(favourite) / len(favourite) > 0.5
