"""What the re-ranker learns from.

It must learn from scores for games that the first stage has not seen. So the training data is held out
again, a few times, and the first stage is fitted to each remainder. With dates, each holdout is what came
after an earlier cut-off, so features come from the pairs that were known by then. Their hours are today's.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import torch

from steamrec_dagster.data import draws
from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.data.split import MIN_PLAYED, Fold, earlier_folds, hold_out
from steamrec_dagster.models.base import TrainingData
from steamrec_dagster.models.factorization import hide_cohorts
from steamrec_dagster.models.hybrid.config import HybridConfig
from steamrec_dagster.models.hybrid.first_stage import FirstStage, parts_for
from steamrec_dagster.models.hybrid.reranker import Examples
from steamrec_dagster.models.ranking import in_blocks
from steamrec_dagster.models.tensors import to_dense
from steamrec_dagster.parallel import parallel_map

FitFirstStage = Callable[[TrainingData], FirstStage]


def gather_examples(config: HybridConfig, data: TrainingData, fit: FitFirstStage) -> Examples | None:
    """None where there are too few to learn from."""
    if not data.candidates.listable.any():
        return None
    folds = list(_folds_by_time(config, data))
    if "library" in parts_for(data.interactions):
        folds = folds[: _max_holdouts(config, data)]
        if sum(len(holdout.history) for _, holdout in folds) < config.min_dated_examples:
            folds += islice(_random_folds(config, data), max(_max_holdouts(config, data) - len(folds), 1))
    if sum(len(holdout.history) for _, holdout in folds) < config.min_examples:
        return None
    per_fold = parallel_map(_examples_of_fold, enumerate(folds), config, data, fit)
    examples = Examples.concat([block for blocks in per_fold for block in blocks])
    return examples if len(examples.keys) >= config.min_examples else None


def _max_holdouts(config: HybridConfig, data: TrainingData) -> int:
    return config.max_holdouts if data.is_whole_log else config.max_trial_holdouts


def _folds_by_time(config: HybridConfig, data: TrainingData) -> Iterator[Fold]:
    users_per_fold = config.examples // config.max_cutoffs
    for past, holdout in islice(earlier_folds(data.interactions), config.max_cutoffs):
        yield past, holdout.take(draws.sample(holdout.history.user_keys, users_per_fold, data.seed, "fold"))


def _random_folds(config: HybridConfig, data: TrainingData) -> Iterator[Fold]:
    """As many as it takes to gather the examples. They have no dates, since they hold out no future."""
    interactions = data.interactions.without_dates()
    eligible = np.flatnonzero(interactions.per_user(interactions.played) >= MIN_PLAYED)
    if len(eligible) < config.min_examples:
        return
    for fold in range(math.ceil(config.examples / len(eligible))):
        sample = draws.sample(interactions.user_keys[eligible], config.examples, data.seed, "fold", fold)
        random_keys = draws.uniform(interactions.pair_keys, data.seed, "fold", fold)
        yield hold_out(interactions, random_keys, data.add_ons, eligible[sample])


def _examples_of_fold(
    numbered: tuple[int, Fold], config: HybridConfig, data: TrainingData, fit: FitFirstStage
) -> list[Examples]:
    number, (rest, holdout) = numbered
    data = replace(data, interactions=rest, is_whole_log=False)
    history = hide_cohorts(holdout.history, config.new_user_share, data.seed, number)
    blocks = in_blocks(data.candidates, history, holdout.ground_truth, holdout.hidden)
    return list(parallel_map(_examples_of_block, blocks, fit(data), data.candidates.games, number))


def _examples_of_block(
    block: list[InteractionMatrix], first_stage: FirstStage, games: np.ndarray, fold: int
) -> Examples:
    history, ground_truth, hidden = block
    shortlist = first_stage.shortlist(history, games)
    is_hidden = to_dense(hidden.matrix()[:, games]).gather(1, shortlist.columns) > 0
    eligible = shortlist.filled & ~is_hidden
    # A user with more to find counts for more, but less than in proportion, as in NDCG.
    shares = ground_truth.matrix(ground_truth.sizes[ground_truth.users] ** -0.5)
    targets = to_dense(shares[:, games]).gather(1, shortlist.columns) * eligible
    has_target = targets.any(dim=1)
    return Examples(
        features=shortlist.features[has_target].to(torch.float16).contiguous(),
        eligible=eligible[has_target],
        targets=targets[has_target],
        keys=history.user_keys[has_target.numpy()] + np.uint64(fold),
    )
