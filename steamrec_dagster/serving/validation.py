"""All data checks, with no training and no change to the store."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from steamrec_dagster.data.games import describe_games
from steamrec_dagster.data.indexes import index_games
from steamrec_dagster.data.interactions import to_pairs
from steamrec_dagster.data.stars import rate_like_the_textbook, rate_pairs
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.parallel import cluster
from steamrec_dagster.settings import Settings, load_settings, reveal
from steamrec_dagster.sources.quarantine import clean_rows, quarantined_rows
from steamrec_dagster.sources.reader import from_frame, read_log
from steamrec_dagster.store.acceptance import baseline_pairs, is_accepted
from steamrec_dagster.store.root import open_store
from steamrec_dagster.store.source import origin_of
from steamrec_dagster.validation.catalog import catalog_match
from steamrec_dagster.validation.finding import Finding
from steamrec_dagster.validation.labels import label_skew
from steamrec_dagster.validation.suite import check_log


@dataclass(frozen=True)
class Validation:
    clean: pd.DataFrame
    quarantined: pd.DataFrame
    findings: dict[str, list[Finding]]
    """By the asset that they would be attached to."""
    rows_read: int
    users: int
    games: int
    hours: float
    synthetic: bool
    notes: list[str]

    @property
    def passed(self) -> bool:
        """Whether training would go ahead. Warnings do not stop it."""
        return not any(finding.blocks for found in self.findings.values() for finding in found)

    def to_dict(self) -> dict[str, Any]:
        checks = [
            {
                "asset": asset,
                "name": each.name,
                "passed": bool(each.passed),
                "severity": each.severity,
                "description": each.description,
            }
            for asset, found in self.findings.items()
            for each in found
        ]
        rows = {
            "rows_read": self.rows_read,
            "rows_clean": len(self.clean),
            "rows_quarantined": len(self.quarantined),
        }
        totals = {"users": self.users, "games": self.games, "hours": self.hours}
        return rows | totals | {"synthetic": self.synthetic, "notes": self.notes, "checks": checks}


def validate(
    source: str | Path | pd.DataFrame, *, store: str | Path | None = None, **settings: Any
) -> Validation:
    """Check a log by itself, and against the last one that `store` published.

    `settings`, such as `encoding="cp1252"`, override the environment's.
    """
    if unknown := settings.keys() - Settings.model_fields.keys():
        raise SteamrecError(f"There is no setting called {', '.join(sorted(unknown))}.")
    chosen = load_settings(store=store and str(store), **settings)
    opened = open_store(chosen)
    if isinstance(source, pd.DataFrame):
        raw = from_frame(source, chosen)
    else:
        with cluster(reveal(chosen.cluster)):
            raw = read_log(str(source), None if source == "sample" else opened.sources(chosen)[1], chosen)
    clean, origin = clean_rows(raw), origin_of(raw, raw.files[0])
    pairs, baseline = to_pairs(clean), baseline_pairs(opened, origin)
    findings = {
        "clean_events": check_log(raw, clean, pairs, baseline, chosen, accepted=is_accepted(opened, origin))
    }
    if len(clean):
        ratings = rate_pairs(pairs)
        findings["hour_ratings"] = [label_skew(rate_like_the_textbook(clean, chosen.cutoffs), chosen, "WARN")]
        findings["ratings"] = [label_skew(ratings, chosen, "ERROR")]
        if len(raw.catalog):
            game_index = index_games(ratings)
            findings["game_catalog"] = [
                catalog_match(describe_games(game_index, raw.catalog), game_index, chosen)
            ]
    users, games = (len(pairs[column].cat.categories) for column in ("user_id", "game"))
    hours = round(float(pairs["hours"].sum()), 6)
    alone = [f"Checked by itself: the store {opened} has no earlier log to compare with."] * (
        baseline is None
    )
    return Validation(
        clean,
        quarantined_rows(raw),
        findings,
        len(raw.rows),
        users,
        games,
        hours,
        raw.synthetic,
        raw.notes + alone,
    )
