"""A model as it is stored: plain JSON and arrays, which name no Python module or class."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from steamrec_dagster.errors import SteamrecError


class IncompatibleState(SteamrecError):
    """Today's code cannot use these weights. The model has to be fitted again."""


@dataclass(frozen=True)
class ModelSpec:
    """All that is needed to fit a model again."""

    family: str
    """The name under which the model is registered."""
    parameters: dict[str, Any]
    """The family's config as JSON."""


@dataclass(frozen=True, kw_only=True)
class ModelState:
    """A fitted model."""

    family: str
    schema_version: int
    """A family raises this number when the meaning of its arrays changes."""
    parameters: dict[str, Any]
    """The family's config as JSON. It holds every constant that the weights depend on."""
    feature_names: list[str] = field(default_factory=list)
    """The inputs of a model that has named ones, in order."""
    metadata: dict[str, Any] = field(default_factory=dict)
    """JSON that describes the fit, such as the training losses."""
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    """Under keys that the family chooses, such as `first_stage/ease/weights`."""
