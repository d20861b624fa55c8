"""The training loop of the models that learn by gradient."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch.optim.adamw import adamw

from steamrec_dagster.parallel import one_thread

MIN_STEPS = 150


class Adam:
    """PyTorch's fused AdamW step. Its optimizer classes would first spend a second importing the compiler."""

    def __init__(self, parameters: list[torch.Tensor], decay: float = 0.0) -> None:
        self.parameters = parameters
        self._means, self._squares = ([torch.zeros_like(each) for each in parameters] for _ in range(2))
        self._steps = [torch.zeros(()) for _ in parameters]
        self._step = partial(
            adamw,
            fused=True,
            amsgrad=False,
            maximize=False,
            beta1=0.9,
            beta2=0.999,
            eps=1e-8,
            weight_decay=decay,
        )

    @torch.no_grad()
    def step(self, gradients: list[torch.Tensor], rate: float) -> None:
        gradients = [each.contiguous() for each in gradients]
        # The moments of a rare embedding decay to below 1e-38, where they do nothing and are slow to compute.
        torch.set_flush_denormal(True)
        self._step(self.parameters, gradients, self._means, self._squares, [], self._steps, lr=rate)
        torch.set_flush_denormal(False)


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
    optimizers = [Adam([each.requires_grad_() for each in group], decay) for group, decay in groups]
    rates = iter(rate * np.interp(np.linspace(0, 1, epochs * per_epoch), [0, 0.1, 1], [0.1, 1, 0.02]))
    losses = []
    with one_thread():
        for _ in range(epochs):
            total = 0.0
            for part in np.array_split(random.permutation(examples)[: per_epoch * batch], per_epoch):
                value, now = loss(part), next(rates)
                gradients = iter(torch.autograd.grad(value, [each for group, _ in groups for each in group]))
                for optimizer in optimizers:
                    optimizer.step([next(gradients) for _ in optimizer.parameters], now)
                total += value.item()
            losses.append(total / per_epoch)
    for parameters, _ in groups:
        for each in parameters:
            each.requires_grad_(False)
    return losses
