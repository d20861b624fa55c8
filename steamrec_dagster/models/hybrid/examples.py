"""What the re-ranker learns from.

It must learn from scores for games that the first stage has not seen. So the training data is held out
again, a few times, and the first stage is fitted to each remainder.
"""

import math
from dataclasses import replace

import numpy as np
import torch
from scipy import sparse

from steamrec_dagster.data import draws
from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.data.split import MIN_PLAYED, hold_out
from steamrec_dagster.models.base import TrainingData
from steamrec_dagster.models.factorization import hide_cohorts
from steamrec_dagster.models.hybrid.config import HybridConfig
from steamrec_dagster.models.hybrid.first_stage import FirstStage
from steamrec_dagster.models.hybrid.reranker import Examples
from steamrec_dagster.models.ranking import in_blocks
from steamrec_dagster.models.tensors import to_dense
from steamrec_dagster.parallel import parallel_map


def gather_examples(config: HybridConfig, data: TrainingData, resembles: sparse.csr_array) -> Examples | None:
    """None where there are too few to learn from."""
    interactions = data.interactions
    eligible = np.flatnonzero(interactions.per_user(interactions.played) >= MIN_PLAYED)
    if len(eligible) < config.min_examples:
        return None
    most = config.max_holdouts if data.is_whole_log else config.max_trial_holdouts
    folds = range(min(most, math.ceil(config.examples / len(eligible))))
    per_fold = parallel_map(_examples_of_fold, folds, eligible, config, data, resembles)
    examples = Examples.concat([block for blocks in per_fold for block in blocks])
    return examples if len(examples.keys) >= config.min_examples else None


def _examples_of_fold(
    fold: int, eligible: np.ndarray, config: HybridConfig, data: TrainingData, resembles: sparse.csr_array
) -> list[Examples]:
    interactions = data.interactions
    users = eligible[draws.sample(interactions.user_keys[eligible], config.examples, data.seed, "fold", fold)]
    priority = draws.uniform(interactions.pair_keys, data.seed, "fold", fold)
    rest, holdout = hold_out(interactions, priority, data.add_ons, users)
    first_stage = FirstStage.fit(config, replace(data, interactions=rest), resembles)
    history = hide_cohorts(holdout.history, config.new_user_share, data.seed, fold)
    blocks = in_blocks(first_stage.ease.candidates, history, holdout.ground_truth, holdout.hidden)
    return list(parallel_map(_examples_of_block, blocks, first_stage, fold))


def _examples_of_block(block: list[InteractionMatrix], first_stage: FirstStage, fold: int) -> Examples:
    history, ground_truth, hidden = block
    games = first_stage.ease.candidates.games
    shortlist = first_stage.shortlist(history, games)
    is_hidden = to_dense(hidden.matrix()[:, games]).gather(1, shortlist.columns) > 0
    eligible = shortlist.filled & ~is_hidden
    shares = ground_truth.matrix(1 / ground_truth.sizes[ground_truth.users])
    targets = to_dense(shares[:, games]).gather(1, shortlist.columns) * eligible
    has_target = targets.any(dim=1)
    return Examples(
        features=shortlist.features[has_target].to(torch.float16).contiguous(),
        eligible=eligible[has_target],
        targets=targets[has_target],
        keys=history.user_keys[has_target.numpy()] + np.uint64(fold),
    )
