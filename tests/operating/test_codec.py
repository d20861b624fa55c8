import pytest

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.evaluation.backtest import Backtest
from steamrec_dagster.store import codec


def test_a_value_stored_before_a_field_was_added_gets_its_default():
    assert codec.rebuild({"$type": "evaluation.backtest.Backtest", "started": 7}) == Backtest(7)


@pytest.mark.parametrize(
    "stored",
    [
        {"$type": "models.ease.Ease", "dropout": 0.5},
        {"$type": "models.ease.Gone"},
        {"$type": "models.ease.dense", "rows": 1},
    ],
    ids=["field", "class", "function"],
)
def test_what_this_version_does_not_know_is_refused_plainly(stored):
    with pytest.raises(SteamrecError, match="another version"):
        codec.rebuild(stored)
