"""One asset for each family, and their comparison."""

import inspect
from operator import attrgetter

import dagster as dg
import pandas as pd

from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.data.split import Split
from steamrec_dagster.defs.assets import model_metadata
from steamrec_dagster.defs.gate import gated
from steamrec_dagster.evaluation.choice import INCUMBENT
from steamrec_dagster.evaluation.leaderboard import LEADERBOARD, Evaluation, evaluate
from steamrec_dagster.evaluation.tuning import Candidate, tune
from steamrec_dagster.lifecycle import Run
from steamrec_dagster.models.base import ModelConfig, Training
from steamrec_dagster.models.families import FAMILIES
from steamrec_dagster.store import codec, versions

DATA: dict[str, type] = {"split": Split, "game_catalog": pd.DataFrame}
MODELS = [f"{family.family}_model" for family in FAMILIES]


def training(run: Run, interactions: InteractionMatrix, game_catalog: pd.DataFrame) -> Training:
    return Training(interactions, game_catalog, run.settings.seed, run.settings.max_head_games)


def family_asset(family: type[ModelConfig]) -> dg.AssetsDefinition:
    inputs = DATA | {f"{name}_model": Candidate for name in family.needs}

    @gated(
        "models",
        name=f"{family.family}_model",
        description=inspect.getdoc(family),
        inputs=inputs,
        table=model_metadata.parameters,
        describe=model_metadata.describe_candidate,
    )
    def model(run: Run, split: Split, game_catalog: pd.DataFrame, **needed: Candidate) -> Candidate:
        start = family.built_on({each.model.recipe.family: each.model.recipe for each in needed.values()})
        return tune(start, training(run, split.train, game_catalog), split.validation)

    return model


family_assets = [family_asset(family) for family in FAMILIES]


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
    """Every family, and the live version's recipe, on the same split: all metrics, with intervals."""
    data = training(run, split.train, game_catalog)
    models = {candidates[name].model.recipe.family: candidates[name].model for name in MODELS}
    if live := versions.baseline(run.store, run.origin):
        recipe: ModelConfig = codec.rebuild(live.recipe)
        twin = models[recipe.family]
        models[INCUMBENT] = twin if twin.recipe == recipe else recipe.fit(data)
    return evaluate(models, split, data)
