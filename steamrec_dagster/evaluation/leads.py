"""How far the champion is ahead of each baseline, on more holdouts where one cannot tell."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from steamrec_dagster.data import draws
from steamrec_dagster.data.split import AMPLE_USERS, Fold, Split, earlier_folds, hold_out
from steamrec_dagster.evaluation.leaderboard import Evaluation
from steamrec_dagster.evaluation.metrics import PairedDifference, ndcg
from steamrec_dagster.models.base import TrainingData
from steamrec_dagster.models.registry import build_model
from steamrec_dagster.models.state import ModelSpec
from steamrec_dagster.parallel import parallel_map

FURTHER_HOLDOUTS = 4


def measure_leads(
    evaluation: Evaluation, champion: str, split: Split, data: TrainingData
) -> dict[str, PairedDifference]:
    """By baseline. Someone who is in several holdouts counts once, with the mean of their scores."""
    names = [champion, *evaluation.baselines]
    scores = pd.DataFrame({name: evaluation.test[name] for name in names}, split.test.history.user_keys)
    is_unclear = any(lead.low <= 0 <= lead.high for lead in _leads(scores, champion, evaluation).values())
    if is_unclear and 0 < len(scores) < AMPLE_USERS:
        specs = {name: evaluation.specs[name] for name in names}
        folds = islice(_further_folds(split, data), FURTHER_HOLDOUTS)
        scores = pd.concat([scores, *parallel_map(_score_fold, folds, specs, data)]).groupby(level=0).mean()
    return _leads(scores, champion, evaluation)


def _leads(scores: pd.DataFrame, champion: str, evaluation: Evaluation) -> dict[str, PairedDifference]:
    ours = scores[champion].to_numpy()
    return {name: PairedDifference.of(ours, scores[name].to_numpy()) for name in evaluation.baselines}


def _further_folds(split: Split, data: TrainingData) -> Iterator[Fold]:
    """They avoid the validation games, on which the champion was tuned and chosen."""
    if split.cutoff:
        yield from earlier_folds(split.train)
        return
    interactions = data.interactions
    is_validation = np.isin(interactions.pair_keys, split.validation.ground_truth.pair_keys)
    for fold in range(FURTHER_HOLDOUTS):
        # The lowest keys are held out, so adding 1 puts the validation games last.
        random_keys = draws.uniform(interactions.pair_keys, data.seed, "further test", fold) + is_validation
        yield hold_out(interactions, random_keys, data.add_ons)


def _score_fold(fold: Fold, specs: dict[str, ModelSpec], data: TrainingData) -> pd.DataFrame:
    """Each user's NDCG@10 with each model, fitted anew."""
    train, holdout = fold
    data = replace(data, interactions=train, is_whole_log=False)
    models = {name: build_model(spec.family, spec.parameters) for name, spec in specs.items()}
    scores = {name: ndcg(model.fit(data), holdout) for name, model in models.items() if model}
    return pd.DataFrame(scores, holdout.history.user_keys)
