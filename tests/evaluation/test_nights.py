"""The whole graph on successive exports that have no dates of their own."""

import numpy as np
import pandas as pd

from steamrec_dagster.evaluation.leaderboard import Evaluation
from steamrec_dagster.sample.generate import generate
from steamrec_dagster.store import outputs
from steamrec_dagster.store.root import Store
from tests.driving import live_lists, materialize, write_log

RELEASE = "Overnight Sensation"


def test_a_game_that_takes_off_rises_in_the_lists(store, tmp_path):
    log, _ = generate(seed=11, users=900)
    random = np.random.default_rng(0)
    night_of_game = log.groupby(["user_id", "game"]).ngroup().map(pd.Series(random.choice(40, len(log))))
    buyers = random.permutation(log["user_id"].unique())
    shares = []
    evaluations = []
    for night, players in enumerate([0, 3, 40]):
        plays = [(user, RELEASE, "play", 2 + user % 30, 0) for user in buyers[:players]]
        export = pd.concat([log[night_of_game >= 3 - night], pd.DataFrame(plays, columns=log.columns)])
        assert materialize(write_log(export, tmp_path / "export.csv")).success

        lists = live_lists(store).query("rank <= 3")
        shares.append((lists["game"] == RELEASE).sum() / lists["user_id"].nunique())
        evaluations.append(outputs.get(Store(store), "evaluation_report", Evaluation))

    assert shares[1] < 0.02
    assert shares[2] > 0.5
    assert [evaluation.cutoff is not None for evaluation in evaluations] == [False, False, True]
    assert "by time" in evaluations[-1].note
    # The second export is a routine run, and a change in the kind of split calls for a contest.
    assert [evaluation.is_contest for evaluation in evaluations] == [True, False, True]
    assert "user_knn" not in set(evaluations[1].leaderboard["model"])
