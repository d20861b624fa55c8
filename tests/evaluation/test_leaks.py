"""Nothing from the test split reaches a model or the choice."""

from dataclasses import replace

import numpy as np

from steamrec_dagster.evaluation.choice import choose
from steamrec_dagster.evaluation.leaderboard import evaluate
from steamrec_dagster.evaluation.metrics import PairedDifference
from steamrec_dagster.evaluation.tuning import tune
from steamrec_dagster.models.ranking import top_k
from steamrec_dagster.models.registry import registered_models
from steamrec_dagster.sample.generate import generate
from steamrec_dagster.settings import PipelineConfig
from tests.building import prepare


def contest(data, split):
    training, models = data.training(split.train), {}
    for family in registered_models().values():
        start = family.from_tuned({name: model.spec for name, model in models.items()})
        models[family.family] = tune(start, training, split.validation).model
    return models, evaluate(models, split, training)


def test_changing_the_test_rows_changes_neither_a_candidate_nor_the_choice():
    log = generate(seed=5, users=400)[0]
    data = prepare(log)
    split = data.split()
    truth = split.test.ground_truth
    ids = data.users.set_index(data.users["cohort"].astype("float32"))["user_id"][truth.cohort[truth.users]]
    tested = set(zip(ids, data.games["game"][truth.games], strict=True))
    rows = np.array([pair in tested for pair in zip(log["user_id"].astype(str), log["game"], strict=True)])
    other = prepare(log.assign(value=log["value"].mask(rows & (log["action"] == "play"), 5_000)))
    other_split = other.split()
    assert (other_split.test.ground_truth.hours == 5_000).all()
    other_games = replace(truth, games=(truth.games + 1) % truth.n_games)

    models, evaluation = contest(data, split)
    others, changed = contest(
        other, replace(other_split, test=replace(other_split.test, ground_truth=other_games))
    )
    for name, model in models.items():
        np.testing.assert_array_equal(
            *(top_k(each, split.train, 20).scores for each in (model, others[name]))
        )
    assert choose(changed, PipelineConfig()) == choose(evaluation, PipelineConfig())
    assert changed.test["hybrid"].mean() < evaluation.test["hybrid"].mean() / 2


def test_nothing_beats_popularity_once_titles_are_shuffled():
    plays = generate(seed=5, users=900)[0].query("action == 'play'")
    shuffled = plays.assign(game=np.random.default_rng(0).permutation(plays["game"]))
    data = prepare(shuffled.drop_duplicates(["user_id", "game"]))
    scores = contest(data, data.split())[1].test
    assert len(scores["popularity"]) > 300
    assert all(PairedDifference.of(each, scores["popularity"]).low <= 0 for each in scores.values())
