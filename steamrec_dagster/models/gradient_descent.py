"""The training loop that the factorization and the re-ranker share."""

import math
from collections.abc import Callable

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt

from steamrec_dagster.data import draws
from steamrec_dagster.models.config import Config
from steamrec_dagster.parallel import one_thread

MASKED_LOGIT = -1e4  # Takes no share of a softmax. Unlike minus infinity, it keeps gradients finite.
WARM_UP_SHARE = 0.099  # `OneCycleLR` divides by zero if the warm-up is exactly one step, as 0.1 of 10 is.
PEAK_OVER_FIRST_RATE = 10
FIRST_OVER_LAST_RATE = 5


class TrainingSchedule(Config):
    epochs: PositiveInt
    batch_size: PositiveInt
    learning_rate: PositiveFloat
    """The peak of a one-cycle schedule."""
    min_steps: PositiveInt = 150
    """Small data gets smaller batches, so that training takes this many steps."""
    max_steps: PositiveInt
    """On large data an epoch is a sample, so that training takes no more steps than this."""

    def batches_per_epoch(self, examples: int) -> int:
        batches = min(math.ceil(examples / self.batch_size), self.max_steps // self.epochs)
        return min(max(batches, self.min_steps // self.epochs), examples)


def train(
    optimizer: torch.optim.Optimizer,
    batch_loss: Callable[[np.ndarray, int], torch.Tensor],
    example_keys: np.ndarray,
    schedule: TrainingSchedule,
    seed: int,
) -> list[float]:
    """Minimise `batch_loss(examples, epoch)`, and return the mean loss of each epoch.

    The examples are shuffled by their keys, so a few more of them leave the others in the same order.
    """
    if not len(example_keys):
        return []
    n_batches = schedule.batches_per_epoch(len(example_keys))
    scheduler = torch.optim.lr_scheduler.OneCycleLR(
        optimizer,
        max_lr=schedule.learning_rate,
        total_steps=schedule.epochs * n_batches,
        pct_start=WARM_UP_SHARE,
        anneal_strategy="linear",
        cycle_momentum=False,
        div_factor=PEAK_OVER_FIRST_RATE,
        final_div_factor=FIRST_OVER_LAST_RATE,
    )
    epoch_losses = []
    with one_thread():
        for epoch in range(schedule.epochs):
            examples = draws.shuffled(example_keys, seed, "epoch", epoch)[: n_batches * schedule.batch_size]
            losses = []
            for batch in np.array_split(examples, n_batches):
                loss = batch_loss(batch, epoch)
                optimizer.zero_grad()
                loss.backward()  # type: ignore[no-untyped-call]
                optimizer.step()
                scheduler.step()
                losses.append(loss.item())
            epoch_losses.append(float(np.mean(losses)))
    return epoch_losses
