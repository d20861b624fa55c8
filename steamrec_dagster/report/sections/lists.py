"""Lists for imaginary players. A real user's library would identify them even without their id."""

from dataclasses import dataclass

from steamrec_dagster.report.evidence import Evidence
from steamrec_dagster.serving.recommender import Recommender
from steamrec_dagster.store import versions

CHART_POSITIONS = (1, 10, 100)
LIST_LENGTH = 8


@dataclass(frozen=True)
class ExampleList:
    game: str
    chart_position: int
    listed: list[str]


def build(evidence: Evidence) -> list[ExampleList] | None:
    """A list for someone who likes one game: a hit, a well-known game, and a less known one."""
    if evidence.version is None:
        return None
    games = versions.read_games(evidence.store, evidence.version)
    charts = games[games["players"] > 0].nlargest(max(CHART_POSITIONS), "players")["title"].tolist()
    recommender = Recommender(evidence.store, evidence.version)
    examples = []
    for position in CHART_POSITIONS:
        if position <= len(charts):
            game = charts[position - 1]
            listed = recommender.recommend(games=[game], k=LIST_LENGTH)["game"].tolist()
            examples.append(ExampleList(game, position, listed))
    return examples or None
