"""The second stage: a small network that scores each shortlisted game from its features."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import torch
from torch import nn

from steamrec_dagster.data import draws
from steamrec_dagster.models.arrays import StateDict
from steamrec_dagster.models.gradient_descent import MASKED_LOGIT, train
from steamrec_dagster.models.hybrid.config import RerankerConfig
from steamrec_dagster.models.tensors import to_tensor

STANDARDISATION_SAMPLE = 2_000
MAX_Z_SCORE = 8
MIN_DEVIATION = 0.01  # Keeps a feature that hardly varies in training from exploding later.


@dataclass(frozen=True)
class Examples:
    """Shortlists with their right answers."""

    features: torch.Tensor  # (examples, shortlist, features) in half precision, to save memory
    eligible: torch.Tensor  # (examples, shortlist) false for an empty place or a hidden add-on
    targets: torch.Tensor  # (examples, shortlist) the weight of each game of the ground truth, else 0
    keys: np.ndarray  # (examples,) for `draws`

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        length = max(part.targets.shape[1] for part in parts)

        def joined(tensors: list[torch.Tensor]) -> torch.Tensor:
            """In a small catalogue, an earlier cut-off has fewer games, so its shortlists are padded."""
            result = tensors[0].new_zeros(sum(map(len, tensors)), length, *tensors[0].shape[2:])
            for rows, tensor in zip(torch.split(result, list(map(len, tensors))), tensors, strict=True):
                rows[:, : tensor.shape[1]] = tensor
            return result

        return cls(
            features=joined([part.features for part in parts]),
            eligible=joined([part.eligible for part in parts]),
            targets=joined([part.targets for part in parts]),
            keys=np.concatenate([part.keys for part in parts]),
        )


class Reranker(nn.Module):
    """A multilayer perceptron on standardised features, which corrects the first stage's score.

    It starts with no correction, so little data leaves the first stage's order nearly as it was.
    """

    mean: torch.Tensor
    deviation: torch.Tensor

    def __init__(self, n_features: int, config: RerankerConfig, seed: int = 0) -> None:
        super().__init__()
        self.config = config
        self.register_buffer("mean", torch.zeros(n_features))
        self.register_buffer("deviation", torch.ones(n_features))
        sizes = (n_features, *config.hidden_sizes, 1)
        self.layers = nn.ModuleList(nn.Linear(inputs, outputs) for inputs, outputs in pairwise(sizes))
        # Models are fitted in several threads at once, so PyTorch's global generator would not repeat.
        generator = torch.Generator().manual_seed(seed)
        for layer in self._linear_layers:
            bound = layer.in_features**-0.5
            nn.init.uniform_(layer.weight, -bound, bound, generator=generator)
            nn.init.zeros_(layer.bias)
        nn.init.zeros_(self._linear_layers[-1].weight)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        """(users, shortlist) logits from (users, shortlist, features), whose first is that score."""
        values = ((features - self.mean) / self.deviation).clamp_(-MAX_Z_SCORE, MAX_Z_SCORE).flatten(0, 1)
        *hidden_layers, output_layer = self._linear_layers
        for layer in hidden_layers:
            values = nn.functional.silu(layer(values))
        correction: torch.Tensor = output_layer(values).view(features.shape[:2])
        return features[..., 0] + correction

    def fit(self, examples: Examples, seed: int) -> list[float]:
        """Minimise the listwise softmax loss, and return its mean in each epoch."""
        sample = to_tensor(draws.sample(examples.keys, STANDARDISATION_SAMPLE, seed, "standardise"))
        deviation, self.mean = torch.std_mean(examples.features[sample].flatten(0, 1).float(), dim=0)
        self.deviation = deviation + MIN_DEVIATION

        def batch_loss(rows: np.ndarray, epoch: int) -> torch.Tensor:
            batch = to_tensor(rows)
            logits = self(examples.features.index_select(0, batch).float())
            logits = logits.masked_fill(~examples.eligible[batch], MASKED_LOGIT)
            return nn.functional.cross_entropy(logits, examples.targets[batch])

        optimizer = torch.optim.AdamW(self.parameters(), weight_decay=self.config.weight_decay, fused=True)
        return train(optimizer, batch_loss, examples.keys, self.config.schedule, seed)

    def to_arrays(self) -> StateDict:
        return {key: values.detach().numpy() for key, values in self._tensors_by_key().items()}

    @classmethod
    def from_arrays(cls, config: RerankerConfig, arrays: StateDict) -> Self:
        reranker = cls(len(arrays["mean"]), config)
        for key, values in reranker._tensors_by_key().items():
            values.detach().copy_(to_tensor(arrays[key]))
        return reranker

    @property
    def _linear_layers(self) -> list[nn.Linear]:
        return [layer for layer in self.layers if isinstance(layer, nn.Linear)]

    def _tensors_by_key(self) -> dict[str, torch.Tensor]:
        tensors = {"mean": self.mean, "deviation": self.deviation}
        for number, layer in enumerate(self._linear_layers):
            tensors |= {f"weight_{number}": layer.weight, f"bias_{number}": layer.bias}
        return tensors
