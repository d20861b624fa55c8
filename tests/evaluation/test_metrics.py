import numpy as np
import pytest
import pytrec_eval
from scipy import stats

from steamrec_dagster.evaluation import metrics
from steamrec_dagster.models.ease import Ease
from steamrec_dagster.models.ranking import Rankings, top_k


def lists(*rows):
    games = np.array(rows)
    return Rankings(np.maximum(games, 0), np.where(games < 0, -np.inf, 1.0))


def test_two_hits_in_ten_of_five_relevant_games():
    hit = np.isin(np.arange(10), [0, 2])[None]
    found = {name: values.item() for name, values in metrics.accuracy(hit, np.array([5]), 10).items()}
    expected = {"recall": 0.4, "precision": 0.2, "hit_rate": 1, "map": (1 + 2 / 3) / 5, "ndcg": 1.5 / 2.94846}
    assert found == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("k", metrics.CUTOFFS)
def test_metrics_agree_with_trec_eval(sample, k):
    split = sample.split()
    holdout = split.test
    listed = top_k(Ease().fit(sample.training(split.train)), holdout.history, 50, holdout.hidden)
    ours = metrics.accuracy(metrics.hits(listed, holdout.ground_truth), holdout.ground_truth.sizes, k)

    names = {
        "ndcg": "ndcg_cut",
        "recall": "recall",
        "precision": "P",
        "map": "map_cut",
        "hit_rate": "success",
    }
    truth = {
        str(user): dict.fromkeys(map(str, games), 1)
        for user, games in enumerate(np.split(holdout.ground_truth.games, holdout.ground_truth.indptr[1:-1]))
    }
    run = {
        str(user): {str(game): -place for place, game in enumerate(row)}
        for user, row in enumerate(listed.games)
    }
    theirs = pytrec_eval.RelevanceEvaluator(truth, {f"{name}.{k}" for name in names.values()}).evaluate(run)
    for metric, name in names.items():
        np.testing.assert_allclose(ours[metric], [theirs[user][f"{name}_{k}"] for user in truth])


def test_coverage_and_personalization_by_hand():
    three = lists([1, 2], [1, 3], [4, -1])
    assert metrics.coverage(three, np.ones(10, bool), 2) == 0.4
    assert metrics.personalization(three, 2).tolist() == [0.75, 0.75, 1]


def test_the_bootstrap_interval_is_near_the_normal_one():
    values = np.tile([0.0, 1.0], 1_250)[:, None]  # The standard error is 0.01.
    np.testing.assert_allclose(metrics.bootstrap(values)[:, 0], [0.5 - 0.0196, 0.5 + 0.0196], atol=0.003)


def test_the_paired_interval_is_scipys():
    ours, theirs = np.random.default_rng(0).random((2, 30))
    lead = metrics.PairedDifference.of(ours, theirs)
    assert (lead.low, lead.high) == pytest.approx(stats.ttest_rel(ours, theirs).confidence_interval())
