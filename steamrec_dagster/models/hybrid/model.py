"""The two stages as one model."""

from functools import partial
from operator import call

import numpy as np
import pandas as pd
import torch

from steamrec_dagster.data.draws import hash_ids
from steamrec_dagster.data.matrix import InteractionMatrix
from steamrec_dagster.models.arrays import StateDict
from steamrec_dagster.models.base import Model, TrainingData, register_model
from steamrec_dagster.models.content import Content
from steamrec_dagster.models.ease import Ease
from steamrec_dagster.models.factorization import Factorization
from steamrec_dagster.models.gradient_descent import MASKED_LOGIT
from steamrec_dagster.models.hybrid.config import HybridConfig
from steamrec_dagster.models.hybrid.examples import gather_examples
from steamrec_dagster.models.hybrid.first_stage import FirstStage, parts_for
from steamrec_dagster.models.hybrid.library_models import LibraryModels
from steamrec_dagster.models.hybrid.reranker import Examples, Reranker
from steamrec_dagster.parallel import parallel_map

MIN_LOG_PROBABILITY = -50.0
OFF_SHORTLIST_PENALTY = 100.0  # Puts every other game below the whole shortlist.


@register_model
class Hybrid(Model):
    """A neural network that re-ranks the best games of the item model, the factorization and the trends."""

    family = "hybrid"
    schema_version = 3 + Ease.schema_version + Factorization.schema_version  # It holds their arrays.
    needs = ("ease", "factorization", "content", "trending")
    uses_dates = True
    config: HybridConfig

    first_stage: FirstStage
    reranker: Reranker | None
    """None if there was too little to learn from. The first stage then ranks alone."""

    def _fit(self, data: TrainingData) -> None:
        resembles = Content(self.config.content).fit(data).neighbours(self.config.features.links)
        fit_first_stage = partial(FirstStage.fit, self.config, parts_for(data.interactions), resembles)
        if self.warm_start:
            self.first_stage = fit_first_stage(data)
            if self._load_warm_start():
                return
        examples = gather_examples(self.config, data, fit_first_stage)
        # Neither stage needs the other from here on, so each takes a core.
        stages = [partial(fit_first_stage, data), partial(_fit_reranker, self.config, examples, data.seed)]
        self.first_stage, (self.reranker, self.losses) = parallel_map(call, stages)
        self._save_warm_start()

    def _save_warm_start(self) -> None:
        """The re-ranker names no user or game, so it serves a newer first stage too."""
        self.warm_start = {}
        if self.reranker is not None:
            self.warm_start = self.reranker.to_arrays() | {"inputs": self._input_keys()}

    def _load_warm_start(self) -> bool:
        """False if that re-ranker was trained on other features."""
        if not np.array_equal(self.warm_start["inputs"], self._input_keys()):
            return False
        self.reranker = Reranker.from_arrays(self.config.reranker, self.warm_start)
        return True

    def _input_keys(self) -> np.ndarray:
        return hash_ids(pd.Index(self.feature_names))

    @torch.no_grad()
    def score(self, interactions: InteractionMatrix, games: np.ndarray) -> torch.Tensor:
        """For a shortlisted game, the log of its probability among those."""
        shortlist = self.first_stage.shortlist(interactions, games)
        if self.reranker is None:
            logits = shortlist.all_scores.gather(1, shortlist.columns)
        else:
            logits = self.reranker(shortlist.features)
        log_probability = logits.masked_fill(~shortlist.filled, MASKED_LOGIT).log_softmax(dim=1)
        scores = shortlist.all_scores.sub_(OFF_SHORTLIST_PENALTY)
        return scores.scatter_(1, shortlist.columns, log_probability.clamp(min=MIN_LOG_PROBABILITY))

    @property
    def uses_account_age(self) -> bool:
        """Account age stands in for dates, so a log that is mostly dated does without it."""
        return "library" in self.first_stage.parts

    @property
    def ease(self) -> Ease | None:
        """The first stage's item model. A log that is mostly dated has none."""
        part = self.first_stage.parts.get("library")
        return part.ease if isinstance(part, LibraryModels) else None

    @property
    def factorization(self) -> Factorization | None:
        part = self.first_stage.parts.get("library")
        return part.factorization if isinstance(part, LibraryModels) else None

    @property
    def feature_names(self) -> list[str]:
        """Those that today's code computes, found by shortlisting for an empty library."""
        nobody = InteractionMatrix.empty(len(self.candidates.listable))
        return self.first_stage.shortlist(nobody, np.arange(1)).feature_names

    def state_dict(self) -> StateDict:
        state = {"first_stage": self.first_stage.state_dict()}
        if self.reranker is not None:
            state["reranker"] = self.reranker.to_arrays()
        return state

    def load_state_dict(self, state: StateDict) -> None:
        self.first_stage = FirstStage.from_state_dict(self.config, state["first_stage"], self.candidates)
        self.reranker = None
        if "reranker" in state:
            self.reranker = Reranker.from_arrays(self.config.reranker, state["reranker"])


def _fit_reranker(
    config: HybridConfig, examples: Examples | None, seed: int
) -> tuple[Reranker | None, list[float]]:
    if examples is None:
        return None, []
    reranker = Reranker(examples.features.shape[2], config.reranker, seed)
    return reranker, reranker.fit(examples, seed)
