import pandas as pd
import pytest

from steamrec_dagster.evaluation.backtest import Backtest, run_backtest
from steamrec_dagster.evaluation.checks import backtest_holds
from steamrec_dagster.settings import PipelineConfig
from tests.building import prepare


def test_only_games_that_known_users_have_since_got_and_played_count():
    old = {"a": {"X": 1, "Shelved": 0}, "b": {"X": 1, "Hit": 1}, "c": {"Hit": 1, "Y": 1}, "d": {"X": 1}}
    new = old | {
        "a": {"X": 9, "Shelved": 2, "Y": 1, "Brand New": 1},  # Y was listed.
        "b": {"X": 1, "Hit": 1, "Y": 0},  # Bought, not started.
        "d": {"X": 1, "Hit": 1},  # Listed, and popular too.
        "c": {"Hit": 1, "Y Remastered": 1},  # Renamed, not started.
        "stranger": {"Hit": 1},
    }
    before = prepare(old)
    lists = pd.DataFrame({"user_id": list("abcd"), "game": ["Y", "Y", "X", "Hit"]}, dtype="category").assign(
        rank=1
    )
    assert run_backtest(prepare(new).ratings, before.ratings, before.catalog, lists) == Backtest(
        3, listed=2, popular=1
    )


@pytest.mark.parametrize(
    ("test", "earlier", "passed"),
    [
        (Backtest(1_000, 400, 200), {}, True),
        (Backtest(1_000, 100, 200), {}, False),
        (Backtest(1_000, 220, 200), {"backtest_listed": 0.4, "backtest_popular": 0.2}, False),
        (Backtest(1_000, 200, 100), {"backtest_listed": 0.4, "backtest_popular": 0.2}, True),
        (Backtest(10, 0, 5), {}, True),
    ],
)
def test_the_backtest_warns_when_the_lead_over_popularity_falls(test, earlier, passed):
    assert backtest_holds(test, earlier, PipelineConfig()).passed is passed
