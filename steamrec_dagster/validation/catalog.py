"""Whether the catalogue is about the log's games."""

import pandas as pd

from steamrec_dagster.settings import PipelineConfig
from steamrec_dagster.validation.finding import Finding, skipped
from steamrec_dagster.validation.registry import only_warns


@only_warns
def catalog_match(games: pd.DataFrame, config: PipelineConfig) -> Finding:
    """Warns if the catalogue knows too few of the games that are played."""
    if not games["in_catalog"].any():
        return skipped("catalog_match", "There is no catalogue, so content comes from titles alone.")
    logged = games[games["in_log"]]
    known = logged["in_catalog"]
    share = logged.loc[known, "players"].sum() / max(logged["players"].sum(), 1)
    return Finding(
        name="catalog_match",
        passed=bool(share >= config.min_catalog_match),
        severity="WARN",
        summary=f"The catalogue matches {share:.1%} of the plays and {known.mean():.1%} of the titles; "
        f"at least {config.min_catalog_match:.0%} of the plays are expected.",
        value=float(share),
        limit=config.min_catalog_match,
        cause="It may be older than the log, or name games in another language.",
        examples=logged[~known].nlargest(5, "players")["title"].tolist(),
        advice="Set STEAMREC_CATALOG to a fuller one. Games that it lacks are described by their titles.",
    )
