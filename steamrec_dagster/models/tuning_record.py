"""What a version keeps of the last contest, so that later runs need not tune every family again."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from steamrec_dagster.models.state import ModelState

TRIAL = "champion/trial_warm_start/"
"""The warm start of the model that was fitted to the split. It has never seen a held-out row."""
PUBLISHED = "warm_start/"
"""The warm start of the model that was fitted to the whole log."""


@dataclass(frozen=True)
class TuningRecord:
    parameters: dict[str, dict[str, Any]]
    """Each family's config."""
    conditions: dict[str, Any]
    """The settings, the families and the kind of split. A change in any of them calls for a contest."""
    profile: list[float]
    """The log's number of pairs in each of a few groups of games."""


def stored_record(metadata: dict[str, Any]) -> TuningRecord | None:
    """From a champion's metadata. None if it has no record that today's code can read."""
    try:
        return TypeAdapter(TuningRecord).validate_python(metadata.get("tuning"))
    except ValidationError:
        return None


def stored_warm_start(state: ModelState, prefix: str) -> dict[str, np.ndarray]:
    """From a champion's state: its `TRIAL` or its `PUBLISHED` warm start, which may be empty."""
    return {key.removeprefix(prefix): array for key, array in state.arrays.items() if key.startswith(prefix)}
