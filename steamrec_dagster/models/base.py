"""The interface of a model family: a config, a way to fit, a way to score, and its arrays."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Self, get_type_hints

import numpy as np
import torch
from pydantic import ValidationError

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.models.arrays import StateDict, flatten, unflatten
from steamrec_dagster.models.candidates import CandidateFilter
from steamrec_dagster.models.config import ModelConfig, tunable
from steamrec_dagster.models.registry import register_model, registered_models
from steamrec_dagster.models.state import IncompatibleState, ModelSpec, ModelState
from steamrec_dagster.models.training_data import TrainingData

__all__ = ["Model", "ModelConfig", "TrainingData", "register_model", "tunable"]


class Model(ABC):
    """A model scores any library, so a new user needs no retraining.

    A subclass names its `family`, annotates `config` with its own config class, and implements the four
    abstract methods. Its docstring describes its asset.
    """

    family: ClassVar[str]
    """The name in the registry, on the leaderboard and in the store."""
    schema_version: ClassVar[int] = 1
    """Raise it when the meaning of the arrays changes. Published weights are then fitted again."""
    needs: ClassVar[tuple[str, ...]] = ()
    """The families whose tuned configs this one starts from. Its config has a field for each."""
    max_trials: ClassVar[int] = 12
    """How many configs tuning may try."""

    is_baseline: ClassVar[bool] = False
    """A baseline is there to be beaten, and is never published."""
    uses_dates: ClassVar[bool] = False
    """Whether it learns from the pairs' `times`, where the log has them."""

    config: ModelConfig
    candidates: CandidateFilter
    losses: list[float]
    """The mean loss of each epoch, for a model that is trained by gradient descent."""
    warm_start: dict[str, np.ndarray]
    """Weights that hold for newer data too. `_fit` may use them, and leave its own for the next fit."""

    def __init__(
        self, config: ModelConfig | None = None, warm_start: dict[str, np.ndarray] | None = None
    ) -> None:
        self.warm_start = warm_start or {}
        self.config = config or self.config_class()()
        self.losses = []

    @abstractmethod
    def _fit(self, data: TrainingData) -> None:
        """Learn from `data`, and keep the result in attributes."""

    @abstractmethod
    def score(self, interactions: InteractionMatrix, games: np.ndarray) -> torch.Tensor:
        """(users, len(games)) Finite float32 scores of the games with these numbers; higher is better.

        The caller may overwrite the result.
        """

    @abstractmethod
    def state_dict(self) -> StateDict:
        """What `_fit` learned, under keys that stay the same when attributes are renamed."""

    @abstractmethod
    def load_state_dict(self, state: StateDict) -> None:
        """The inverse of `state_dict`."""

    @classmethod
    def config_class(cls) -> type[ModelConfig]:
        config_class: type[ModelConfig] = get_type_hints(cls)["config"]
        return config_class

    @classmethod
    def parse_config(cls, parameters: Mapping[str, Any]) -> ModelConfig:
        """A parameter that is unknown or no longer valid is dropped, and a missing one takes its default.

        So no change to a config can stop a store from retraining.
        """
        try:
            return cls.config_class().model_validate(parameters, extra="ignore")
        except ValidationError as error:
            invalid = {problem["loc"][0] for problem in error.errors() if problem["loc"]}
            if not invalid:  # The error is about the parameters together.
                return cls.config_class()()
            return cls.parse_config({name: parameters[name] for name in parameters.keys() - invalid})

    @classmethod
    def from_tuned(cls, tuned: Mapping[str, ModelSpec]) -> Self:
        """Where tuning starts, given the tuned specs of the families that this one `needs`."""
        return cls(cls.parse_config({family: tuned[family].parameters for family in cls.needs}))

    @property
    def spec(self) -> ModelSpec:
        return ModelSpec(self.family, self.config.model_dump(mode="json"))

    @property
    def uses_account_age(self) -> bool:
        """Whether `score` reads the users' `cohort`. Reasons then tell its part from the library's."""
        return False

    @property
    def feature_names(self) -> list[str]:
        """The inputs of a fitted model that has named ones, in order."""
        return []

    def fit(self, data: TrainingData) -> Self:
        self.candidates = data.candidates
        self._fit(data)
        return self

    def restore(self, state: StateDict, candidates: CandidateFilter) -> Self:
        """What `fit` does, but from stored arrays."""
        self.candidates = candidates
        self.load_state_dict(state)
        return self

    def with_candidates(self, candidates: CandidateFilter) -> Self:
        """A model with the same weights that lists other games."""
        model = copy.copy(self)
        model.candidates = candidates
        return model

    def to_state(self) -> ModelState:
        return ModelState(
            family=self.family,
            schema_version=self.schema_version,
            parameters=self.spec.parameters,
            feature_names=self.feature_names,
            metadata={"losses": self.losses},
            arrays=flatten(
                {
                    "candidates": self.candidates.state_dict(),
                    "model": self.state_dict(),
                    "warm_start": self.warm_start,
                }
            ),
        )

    @staticmethod
    def from_state(state: ModelState) -> "Model":
        """Raises `IncompatibleState` unless today's code would score exactly as the saved model did."""
        family = registered_models().get(state.family)
        if family is None:
            raise IncompatibleState(f"No model is registered as {state.family!r}. Set STEAMREC_PLUGINS.")
        changed = f"The {state.family} model has changed since these weights were saved"
        if family.schema_version != state.schema_version:
            raise IncompatibleState(f"{changed}: its schema version is {family.schema_version}.")
        arrays = unflatten(state.arrays)
        try:
            model = family(family.config_class().model_validate(state.parameters), arrays.get("warm_start"))
            model.restore(arrays.get("model", {}), CandidateFilter.from_state_dict(arrays["candidates"]))
        except (ValidationError, KeyError) as error:
            raise IncompatibleState(f"{changed}: it has other parameters or arrays.") from error
        if model.spec.parameters != state.parameters or model.feature_names != state.feature_names:
            raise IncompatibleState(f"{changed}: it has other parameters or features.")
        model.losses = state.metadata.get("losses", [])
        return model
