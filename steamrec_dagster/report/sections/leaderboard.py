"""How the models compare, and which one won."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from steamrec_dagster.data.split import AMPLE_USERS
from steamrec_dagster.evaluation.leaderboard import BASELINE, INCUMBENT, Evaluation
from steamrec_dagster.evaluation.metrics import MAIN_CUTOFF
from steamrec_dagster.evaluation.segments import LIBRARY_SIZES, NEWCOMER_TITLES
from steamrec_dagster.models.champion import Champion
from steamrec_dagster.models.content import Content
from steamrec_dagster.report import plots
from steamrec_dagster.report.evidence import Evidence

SEGMENTS = {
    "By library size": dict.fromkeys(LIBRARY_SIZES, ""),
    "By the game to find": {"head games": "the hits, with half of all plays", "tail games": "all others"},
    "Cold start": {
        "newcomers": f"known by {NEWCOMER_TITLES} titles alone",
        "unplayed games": "owned by nobody in training",
    },
}
SCORE_KEY = ["model", "split", "segment", "metric", "k"]


@dataclass(frozen=True)
class Segment:
    group: str
    name: str
    meaning: str
    model: str


@dataclass(frozen=True)
class Leaderboard:
    evaluation: Evaluation
    champion: str | None
    """Its name on the leaderboard. None if a check blocked it, or it was not selected."""
    why: str

    @cached_property
    def models(self) -> list[str]:
        """The best on validation first. There are none if no user could be judged."""
        specs = self.evaluation.specs
        judged = [name for name in specs if self.score(name)]
        if self.champion == INCUMBENT:  # A family that was tuned to the live settings would repeat its row.
            judged = [name for name in judged if name == INCUMBENT or specs[name] != specs[INCUMBENT]]
        return sorted(judged, key=lambda name: self.evaluation.validation[name].sum(), reverse=True)

    @property
    def baselines(self) -> list[str]:
        return list(self.evaluation.baselines)

    @property
    def featured(self) -> str:
        """The champion, or else the best model that could have become it."""
        return self.champion or next(name for name in self.models if name not in self.baselines)

    @property
    def judged_users(self) -> int:
        return len(self.evaluation.test[BASELINE])

    @property
    def is_thin(self) -> bool:
        return self.judged_users < AMPLE_USERS

    @property
    def cutoffs(self) -> list[int]:
        return sorted(set(self.evaluation.leaderboard["k"]))

    @property
    def scale(self) -> float:
        """The NDCG at the right end of the bars."""
        ndcg = self.evaluation.leaderboard.query(
            "metric == 'ndcg' and k == @MAIN_CUTOFF and segment == 'all'"
        )
        return float(ndcg["high"].max()) or 1.0

    @property
    def champion_settings(self) -> dict[str, Any]:
        """Nested configs give keys such as `ease.regularization`."""
        parameters = self.evaluation.specs[self.featured].parameters
        return {str(name): values.iloc[0] for name, values in pd.json_normalize(parameters).items()}

    @property
    def segments(self) -> list[Segment]:
        """Those in which a user could be judged. Only the content model can rank unplayed games."""
        segments = []
        for group, meanings in SEGMENTS.items():
            for name, meaning in meanings.items():
                if self.score(self.featured, segment=name):
                    segments.append(Segment(group, name, meaning, self.featured))
                elif self.score(Content.family, segment=name):
                    segments.append(Segment(group, name, f"{meaning}; by the content model", Content.family))
        return segments

    @property
    def plot(self) -> str:
        table = self.evaluation.leaderboard
        table = table[table["model"].isin(self.models)]
        return plots.recall_against_precision(table.assign(model=table["model"].map(self.title)))

    def title(self, model: str) -> str:
        """A model goes by its family everywhere, also where it has the live version's settings."""
        return (
            f"{self.evaluation.specs[model].family} (as\N{NO-BREAK SPACE}live)"
            if model == INCUMBENT
            else model
        )

    def score(
        self,
        model: str,
        split: str = "test",
        segment: str = "all",
        metric: str = "ndcg",
        k: int = MAIN_CUTOFF,
    ) -> dict[Any, Any] | None:
        """`value`, `low`, `high` and `users`, or None if no user was judged."""
        return self._scores.get((model, split, segment, metric, k))

    def baselines_ahead(self) -> list[str]:
        """The baselines whose test score is above the champion's."""
        if self.champion is None:
            return []
        test = self.evaluation.test
        return [name for name in self.baselines if test[name].sum() > test[self.champion].sum()]

    @cached_property
    def _scores(self) -> dict[Any, dict[Any, Any]]:
        return self.evaluation.leaderboard.set_index(SCORE_KEY).to_dict("index")


def build(evidence: Evidence) -> Leaderboard | None:
    evaluation = evidence.value("evaluation_report", Evaluation)
    if evaluation is None:
        return None
    champion = evidence.value("champion", Champion)
    if champion is None:
        return Leaderboard(evaluation, champion=None, why="")
    return Leaderboard(evaluation, champion.name, champion.why)
