"""One asset for each family, and their comparison."""

import inspect
from contextlib import suppress
from operator import attrgetter

import numpy as np
import pandas as pd

from steamrec_dagster.data.split import Split
from steamrec_dagster.defs.assets import model_metadata
from steamrec_dagster.defs.gate import GatedAsset, gated
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.evaluation.contest import routine_candidate, still_holds
from steamrec_dagster.evaluation.leaderboard import LEADERBOARD, Evaluation, compare
from steamrec_dagster.evaluation.tuning import Candidate, tune
from steamrec_dagster.lifecycle import Run
from steamrec_dagster.models.base import Model, TrainingData
from steamrec_dagster.models.registry import registered_models
from steamrec_dagster.models.state import ModelSpec
from steamrec_dagster.models.tuning_record import TRIAL, TuningRecord, stored_record, stored_warm_start
from steamrec_dagster.store import versions, weights

DATA: dict[str, type] = {"split": Split, "game_catalog": pd.DataFrame}


def model_assets() -> list[GatedAsset]:
    families = registered_models()
    return [*map(_family_asset, families.values()), _evaluation_asset(list(families))]


def live_warm_start(run: Run, family: str, which: str) -> dict[str, np.ndarray]:
    """Empty unless the live model is of this family. Weights that are lost only cost a full fit."""
    live = versions.baseline(run.store, run.origin)
    with suppress(SteamrecError):
        if live and live.family == family and (state := weights.read_state(run.store, live)):
            return stored_warm_start(state, which)
    return {}


def _family_asset(family: type[Model]) -> GatedAsset:
    @gated(
        "models",
        name=f"{family.family}_model",
        description=inspect.getdoc(family),
        inputs=DATA | {f"{name}_model": Candidate for name in family.needs},
        table=model_metadata.candidate_parameters,
        describe=model_metadata.describe_candidate,
    )
    def model(run: Run, split: Split, game_catalog: pd.DataFrame, **needed: Candidate) -> Candidate:
        data = TrainingData(split.train, game_catalog, run.settings)
        live, last_contest = _live_model(run, split, game_catalog)
        if live and last_contest:
            warm_start = live_warm_start(run, family.family, TRIAL)
            return routine_candidate(family, last_contest, live, warm_start, data)
        start = family.from_tuned({candidate.spec.family: candidate.spec for candidate in needed.values()})
        return tune(start, data, split.validation)

    return model


def _evaluation_asset(families: list[str]) -> GatedAsset:
    @gated(
        "publish",
        schema=LEADERBOARD,
        inputs=DATA | {f"{family}_model": Candidate for family in families},
        table=attrgetter("leaderboard"),
        describe=model_metadata.describe_evaluation,
    )
    def evaluation_report(
        run: Run, split: Split, game_catalog: pd.DataFrame, **candidates: Candidate
    ) -> Evaluation:
        """The families and the live version's config on the same split: all metrics, with intervals."""
        data = TrainingData(split.train, game_catalog, run.settings)
        live, last_contest = _live_model(run, split, game_catalog)
        return compare(candidates.values(), live, last_contest, split, data)

    return evaluation_report


def _live_model(run: Run, split: Split, games: pd.DataFrame) -> tuple[ModelSpec | None, TuningRecord | None]:
    """The live version's spec and, if this is a routine run, its record of the last contest."""
    live = versions.baseline(run.store, run.origin)
    if live is None:
        return None, None
    record = stored_record(live.model.metadata)
    is_routine = record is not None and still_holds(record, split, games, run.settings)
    return ModelSpec(live.family, live.parameters), record if is_routine else None
