"""Hyperparameters from the user's own validation data."""

from dataclasses import dataclass, fields, replace

import numpy as np

from steamrec_dagster.data.split import Holdout
from steamrec_dagster.evaluation.metrics import ndcg
from steamrec_dagster.models.base import Model, ModelConfig, Training

DEPTH = 20  # Deeper than the 10 that is reported: more hits, so less noise to chase.


@dataclass(frozen=True)
class Candidate:
    model: Model
    trials: list[float]
    """The validation NDCG of each recipe that was tried, in order."""


def tune(start: ModelConfig, training: Training, validation: Holdout) -> Candidate:
    """Take each hyperparameter in turn, and step it up, or else down, for as long as that helps."""
    best = start.fit(training)
    knobs = [knob for knob in fields(start) if "step" in knob.metadata]
    if not knobs or not len(validation.history):
        return Candidate(best, [])
    scores = ndcg(best, validation, DEPTH)
    trials = [float(scores.mean())]
    for knob in knobs:
        before = best
        for factor in (knob.metadata["step"], 1 / knob.metadata["step"]):
            while len(trials) < start.max_trials:
                value = round(getattr(best.recipe, knob.name) * factor, 6)
                if value > knob.metadata["most"]:
                    break
                model = replace(best.recipe, **{knob.name: value}).fit(training)
                tried = ndcg(model, validation, DEPTH)
                trials.append(float(tried.mean()))
                if not _beyond_noise(tried - scores):
                    break
                best, scores = model, tried
            if best is not before:
                break
    return Candidate(best, trials)


def _beyond_noise(gains: np.ndarray) -> bool:
    """Whether the mean gain is more than its standard error."""
    return bool(gains.mean() > gains.std() / np.sqrt(len(gains)))
