"""When every family is tuned and compared, and what a routine run does instead.

A routine run fits only the live family and the baselines, with the configs of the last contest.
They are measured on held-out rows as always, and every gate runs.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from steamrec_dagster.data.split import Split
from steamrec_dagster.evaluation.tuning import Candidate
from steamrec_dagster.models.base import Model, TrainingData
from steamrec_dagster.models.registry import registered_models
from steamrec_dagster.models.state import ModelSpec
from steamrec_dagster.models.tuning_record import TuningRecord
from steamrec_dagster.settings import PipelineConfig

PROFILE_GROUPS = 64
DECIDING_SETTINGS = {"seed", "max_split_users", "max_head_games", "min_coverage", "min_personalization"}


def record_contest(
    specs: Mapping[str, ModelSpec], split: Split, games: pd.DataFrame, settings: PipelineConfig
) -> TuningRecord:
    parameters = {family: spec.parameters for family, spec in specs.items()}
    return TuningRecord(parameters, _conditions(split, games, settings), _profile(split).tolist())


def still_holds(record: TuningRecord, split: Split, games: pd.DataFrame, settings: PipelineConfig) -> bool:
    """Whether the log has neither grown nor drifted much since that contest, and nothing else has changed."""
    if settings.retune or record.conditions != _conditions(split, games, settings):
        return False
    change = np.abs(_profile(split) - record.profile).sum()
    return bool(change < settings.retune_after * sum(record.profile))


def routine_candidate(
    family: type[Model],
    record: TuningRecord,
    live: ModelSpec,
    warm_start: dict[str, np.ndarray],
    data: TrainingData,
) -> Candidate:
    """`warm_start` is the live family's."""
    if family.family == live.family:
        return Candidate.of(family(family.parse_config(live.parameters), warm_start).fit(data))
    model = family(family.parse_config(record.parameters[family.family]))
    return Candidate.of(model.fit(data)) if family.is_baseline else Candidate(model.spec, None, [])


def _conditions(split: Split, games: pd.DataFrame, settings: PipelineConfig) -> dict[str, Any]:
    return {
        **settings.model_dump(include=DECIDING_SETTINGS),
        "by_time": split.cutoff is not None,
        "catalog": bool(games["in_catalog"].any()),
        "schema_versions": {name: family.schema_version for name, family in registered_models().items()},
    }


def _profile(split: Split) -> np.ndarray:
    """(groups,) Games are grouped by the hash of their id. A sample is scaled up to the whole log."""
    groups = (split.train.game_keys % PROFILE_GROUPS).astype(int)
    counts = np.bincount(groups, split.train.owners, PROFILE_GROUPS)
    return np.asarray((counts / split.sampled_share).round())
