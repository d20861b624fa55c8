"""Hyperparameters from the user's own validation data, by coordinate ascent."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import ValidationError

from steamrec_dagster.data.split import Holdout
from steamrec_dagster.evaluation.metrics import ndcg
from steamrec_dagster.models.base import Model, ModelConfig, TrainingData
from steamrec_dagster.models.registry import registered_models
from steamrec_dagster.models.state import ModelSpec

TUNING_CUTOFF = 20  # Deeper than the 10 that is reported: more hits, so less noise to chase.
DECIMALS = 6


@dataclass(frozen=True)
class Candidate:
    spec: ModelSpec
    model: Model | None
    """None for a family that sits out a routine run."""
    trials: list[float]
    """The validation NDCG of each config that was tried, in order."""

    @property
    def tuned_settings(self) -> dict[str, float]:
        names = registered_models()[self.spec.family].config_class().tuning_steps()
        return {name: self.spec.parameters[name] for name in names if name in self.spec.parameters}

    @classmethod
    def of(cls, model: Model, trials: Sequence[float] = ()) -> Self:
        return cls(model.spec, model, list(trials))


def tune(start: Model, data: TrainingData, validation: Holdout) -> Candidate:
    """Take each tunable field in turn, and step it up, or else down, for as long as that helps."""
    best = start.fit(data)
    steps = best.config.tuning_steps()
    is_idle = best.is_baseline and not data.interactions.is_dated  # Without dates, a trend has no half-life.
    if not steps or is_idle or not len(validation.history):
        return Candidate.of(best)
    best_scores = ndcg(best, validation, TUNING_CUTOFF)
    trials = [float(best_scores.mean())]
    for name, step in steps.items():
        before = best
        for factor in (step, 1 / step):
            while len(trials) < best.max_trials and (config := _scaled(best.config, name, factor)):
                model = type(best)(config).fit(data)
                scores = ndcg(model, validation, TUNING_CUTOFF)
                trials.append(float(scores.mean()))
                if not _beyond_noise(scores - best_scores):
                    break
                best, best_scores = model, scores
            if best is not before:
                break
    return Candidate.of(best, trials)


def _scaled(config: ModelConfig, name: str, factor: float) -> ModelConfig | None:
    """The config with one field multiplied, or None if that breaks the field's constraints."""
    is_integer = type(config).model_fields[name].annotation is int
    value = round(getattr(config, name) * factor, None if is_integer else DECIMALS)
    try:
        return config.model_validate(config.model_dump() | {name: value})
    except ValidationError:
        return None


def _beyond_noise(gains: np.ndarray) -> bool:
    """Whether the mean gain is more than its standard error."""
    return bool(gains.mean() > gains.std() / np.sqrt(len(gains)))
