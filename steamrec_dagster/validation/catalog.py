"""Whether the catalogue is about the log's games."""

from dataclasses import replace

import pandas as pd

from steamrec_dagster.settings import PipelineConfig
from steamrec_dagster.sources.catalog import Catalog
from steamrec_dagster.validation.finding import Finding, skipped
from steamrec_dagster.validation.registry import only_warns

MAX_MALFORMED_SHARE = 0.01
EXAMPLES = 5


@only_warns
def catalog_match(games: pd.DataFrame, config: PipelineConfig, catalog: Catalog | None = None) -> Finding:
    """Warns if the catalogue has lost rows, or knows too few of the games that are played."""
    if not (games["in_catalog"].any() or (catalog and catalog.files)):
        return skipped("catalog_match", "There is no catalogue, so content comes from titles alone.")
    logged = games[games["in_log"]]
    known = logged["in_catalog"]
    share = logged.loc[known, "players"].sum() / max(logged["players"].sum(), 1)
    finding = Finding(
        name="catalog_match",
        passed=bool(share >= config.min_catalog_match),
        severity="WARN",
        summary=f"The catalogue matches {share:.1%} of the plays and {known.mean():.1%} of the titles; "
        f"at least {config.min_catalog_match:.0%} of the plays are expected.",
        value=float(share),
        limit=config.min_catalog_match,
        cause="It may be older than the log, or name games in another language.",
        examples=logged[~known].nlargest(EXAMPLES, "players")["title"].tolist(),
        advice="Set STEAMREC_CATALOG to a fuller one. Games that it lacks are described by their titles.",
    )
    if catalog and catalog.malformed > MAX_MALFORMED_SHARE * catalog.records:
        return replace(
            finding,
            passed=False,
            cause=f"{catalog.malformed:,} of its {catalog.records:,} rows were left out (limit "
            f"{MAX_MALFORMED_SHARE:.0%}), because they do not have the columns that its header names.",
            advice="Repair the catalogue's header or its quoting.",
        )
    return finding
