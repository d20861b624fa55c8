"""One asset for each family, and their comparison."""

import inspect
from operator import attrgetter

import dagster as dg
import pandas as pd

from steamrec_dagster.data.split import Split
from steamrec_dagster.defs.assets import model_metadata
from steamrec_dagster.defs.gate import gated
from steamrec_dagster.evaluation.leaderboard import LEADERBOARD, Evaluation, evaluate, with_incumbent
from steamrec_dagster.evaluation.tuning import Candidate, tune
from steamrec_dagster.lifecycle import Run
from steamrec_dagster.models.base import Model, TrainingData
from steamrec_dagster.models.registry import registered_models
from steamrec_dagster.models.state import ModelSpec
from steamrec_dagster.store import versions

DATA: dict[str, type] = {"split": Split, "game_catalog": pd.DataFrame}
MODELS = [f"{family}_model" for family in registered_models()]


def family_asset(family: type[Model]) -> dg.AssetsDefinition:
    @gated(
        "models",
        name=f"{family.family}_model",
        description=inspect.getdoc(family),
        inputs=DATA | {f"{name}_model": Candidate for name in family.needs},
        table=model_metadata.parameters,
        describe=model_metadata.describe_candidate,
    )
    def model(run: Run, split: Split, game_catalog: pd.DataFrame, **needed: Candidate) -> Candidate:
        data = TrainingData(split.train, game_catalog, run.settings)
        return tune(family.from_tuned(_by_family(needed)), data, split.validation)

    return model


family_assets = [family_asset(family) for family in registered_models().values()]


@gated(
    "publish",
    schema=LEADERBOARD,
    inputs=DATA | dict.fromkeys(MODELS, Candidate),
    table=attrgetter("leaderboard"),
    describe=model_metadata.describe_evaluation,
)
def evaluation_report(
    run: Run, split: Split, game_catalog: pd.DataFrame, **candidates: Candidate
) -> Evaluation:
    """Every family, and the live version's config, on the same split: all metrics, with intervals."""
    data = TrainingData(split.train, game_catalog, run.settings)
    live = versions.baseline(run.store, run.origin)
    live_spec = ModelSpec(live.family, live.parameters) if live else None
    return evaluate(with_incumbent(_by_family(candidates), live_spec, data), split, data)


def _by_family(candidates: dict[str, Candidate]) -> dict[str, Model]:
    return {candidate.model.family: candidate.model for candidate in candidates.values()}
