"""A neural re-ranker over the other models' shortlist.

It must learn from scores given to games that the first stage has not seen. So the training data is held out
again, a few times, and the first stage is refitted to each remainder with the settings it was tuned to.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from operator import call
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch.nn import functional

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.data.split import hold_out
from steamrec_dagster.models.base import Model, ModelConfig, Training
from steamrec_dagster.models.content import Content
from steamrec_dagster.models.descent import descend
from steamrec_dagster.models.ease import Ease
from steamrec_dagster.models.factorization import Factorization, forget_cohorts
from steamrec_dagster.models.ranking import in_blocks
from steamrec_dagster.models.signals import GROUPS, LINKS, Signals
from steamrec_dagster.models.tensors import dense, nearest, tensor
from steamrec_dagster.parallel import parallel_map

EXAMPLES = 16_000
MAX_HOLD_OUTS = 4
MIN_EXAMPLES = 400
WIDTHS = (64, 32, 1)
OFF_THE_SHORTLIST = -100.0

TrainingBatch = tuple[torch.Tensor, torch.Tensor, torch.Tensor]
"""For each user and shortlisted game: the features, whether it counts, and its share of the answer."""


@dataclass(frozen=True, kw_only=True)
class Hybrid(ModelConfig):
    """A neural network that re-ranks the best games of the item model and the factorization."""

    family = "hybrid"
    needs = ("ease", "factorization", "content")
    ease: Ease = field(default_factory=Ease)
    factorization: Factorization = field(default_factory=Factorization)
    content: Content = field(default_factory=Content)
    groups: list[str] = field(default_factory=lambda: list(GROUPS))

    @classmethod
    def built_on(cls, tuned: Mapping[str, Any]) -> "Hybrid":
        return cls(**tuned)

    def fit(self, training: Training) -> "HybridModel":
        resembles = nearest(self.content.fit(training).features, training.candidates.listable, LINKS)
        random = np.random.default_rng(training.seed)
        plan = _hold_outs(training.interactions, random)
        lessons = [
            lesson for each in parallel_map(self._lessons, plan, training, resembles) for lesson in each
        ]
        first_stage = partial(Signals.fit, training, self.ease, self.factorization, resembles)
        signals, (layers, losses) = parallel_map(call, [first_stage, partial(_train, lessons, random)])
        return HybridModel(
            recipe=self, candidates=training.candidates, losses=losses, signals=signals, layers=layers
        )

    def _lessons(
        self, plan: tuple[int, np.ndarray], training: Training, resembles: sparse.csr_array
    ) -> list[TrainingBatch]:
        seed, among = plan
        random, interactions = np.random.default_rng(seed), training.interactions
        rest, holdout = hold_out(
            interactions, random.random(len(interactions.games)), training.companions, among
        )
        signals = Signals.fit(
            replace(training, interactions=rest, seed=seed), self.ease, self.factorization, resembles
        )
        blocks = in_blocks(forget_cohorts(holdout.history, random), holdout.ground_truth, holdout.hidden)
        return list(parallel_map(_lesson, blocks, signals, self.groups))


@dataclass(frozen=True, kw_only=True)
class HybridModel(Model):
    recipe: Hybrid
    signals: Signals
    layers: list[np.ndarray]
    """Weights and biases in turn. None if there was too little to learn from: then the blend ranks alone."""

    def score(self, interactions: InteractionMatrix) -> torch.Tensor:
        short = self.signals.shortlist(interactions, self.recipe.groups)
        scores = (
            _forward([tensor(each) for each in self.layers], short.features) if self.layers else short.scores
        )
        chances = (
            scores.masked_fill(short.scores == -torch.inf, -1e4)
            .log_softmax(1)
            .clamp(min=OFF_THE_SHORTLIST / 2)
        )
        return short.blend.add_(OFF_THE_SHORTLIST).scatter_(1, short.games, chances)


def _hold_outs(
    interactions: InteractionMatrix, random: np.random.Generator
) -> Iterator[tuple[int, np.ndarray]]:
    """A seed and the users to ask, for as many hold-outs as it takes to gather `EXAMPLES`."""
    able = np.flatnonzero(interactions.per_user(interactions.played) >= 2)
    if len(able) * MAX_HOLD_OUTS >= MIN_EXAMPLES:
        for _ in range(min(MAX_HOLD_OUTS, math.ceil(EXAMPLES / len(able)))):
            among = np.zeros(len(interactions), bool)
            among[random.permutation(able)[:EXAMPLES]] = True
            yield int(random.integers(2**32)), among


@torch.no_grad()
def _lesson(block: list[InteractionMatrix], signals: Signals, groups: list[str]) -> TrainingBatch:
    shown, wanted, hidden = block
    short = signals.shortlist(shown, groups)
    fair = (short.scores > -torch.inf) & (dense(hidden.matrix()).gather(1, short.games) == 0)
    answers = dense(wanted.matrix(1 / wanted.sizes[wanted.users])).gather(1, short.games) * fair
    useful = answers.any(1)
    return short.features[useful].half().contiguous(), fair[useful], answers[useful]


def _train(lessons: list[TrainingBatch], random: np.random.Generator) -> tuple[list[np.ndarray], list[float]]:
    """Listwise softmax: each user's wanted games should take the probability of their whole shortlist."""
    if sum(len(answers) for *_, answers in lessons) < MIN_EXAMPLES / 4:
        return [], []
    features, fair, answers = (torch.cat(each) for each in zip(*lessons, strict=True))
    deviation, mean = torch.std_mean(features[:: max(1, len(features) // 2_000)].flatten(0, 1).float(), 0)
    deviation += 1e-2
    features.sub_(mean).div_(deviation)
    layers = []
    for inputs, outputs in pairwise((features.shape[2], *WIDTHS)):
        layers += [
            tensor(random.uniform(-1, 1, (outputs, inputs)) / inputs**0.5).float(),
            torch.zeros(outputs),
        ]

    def loss(users: np.ndarray) -> torch.Tensor:
        rows = tensor(users)
        scores = _forward(layers, features.index_select(0, rows).float()).masked_fill(~fair[rows], -1e4)
        return -(scores.log_softmax(1) * answers[rows]).sum(1).mean()

    examples = np.arange(len(features))
    losses = descend(
        loss, [(layers, 0.25)], examples, random, epochs=5, batch=128, rate=0.01, max_steps=1_000
    )
    layers[0] /= deviation  # The first layer takes over the standardisation.
    layers[1] -= layers[0] @ mean
    return [each.numpy() for each in layers], losses


def _forward(layers: list[torch.Tensor], features: torch.Tensor) -> torch.Tensor:
    """(users, shortlist) from (users, shortlist, features)."""
    values = features.flatten(0, 1)
    for weight, bias in zip(layers[:-2:2], layers[1:-2:2], strict=True):
        values = functional.silu(functional.linear(values, weight, bias))
    return (values @ layers[-2][0] + layers[-1]).view(features.shape[:2])
