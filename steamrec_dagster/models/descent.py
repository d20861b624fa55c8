"""The training loop of the models that learn by gradient."""

import math
from collections.abc import Callable

import numpy as np
import torch

from steamrec_dagster.parallel import one_thread

MIN_STEPS = 150


def descend(
    loss: Callable[[np.ndarray], torch.Tensor],
    groups: list[tuple[list[torch.Tensor], float]],
    examples: np.ndarray,
    random: np.random.Generator,
    *,
    epochs: int,
    batch: int,
    rate: float,
    max_steps: int,
) -> list[float]:
    """Minimise `loss` of batches of `examples` with AdamW, in place, and return each epoch's mean.

    `groups` pairs parameters with their weight decay. Small data gets smaller batches; on large data,
    an epoch is a sample.
    """
    if not len(examples):
        return []
    per_epoch = min(math.ceil(len(examples) / batch), max_steps // epochs)
    per_epoch = min(max(per_epoch, MIN_STEPS // epochs), len(examples))
    optimizer = torch.optim.AdamW(
        [
            {"params": [each.requires_grad_() for each in group], "weight_decay": decay}
            for group, decay in groups
        ],
        fused=True,
    )
    rates = iter(rate * np.interp(np.linspace(0, 1, epochs * per_epoch), [0, 0.1, 1], [0.1, 1, 0.02]))
    losses = []
    with one_thread():
        for _ in range(epochs):
            total = 0.0
            for part in np.array_split(random.permutation(examples)[: per_epoch * batch], per_epoch):
                now = next(rates)
                for group in optimizer.param_groups:
                    group["lr"] = now
                optimizer.zero_grad()
                value = loss(part)
                value.backward()  # type: ignore[no-untyped-call]
                optimizer.step()
                total += value.item()
            losses.append(total / per_epoch)
    for parameters, _ in groups:
        for each in parameters:
            each.requires_grad_(False)
    return losses
