"""The steps from raw events to the interactions and games tables, each with its checks.

The asset graph and `steamrec validate` both run `data_steps`, so they cannot disagree about a log.
"""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, Generic, TypeVar

import pandas as pd
from pandera.pandas import DataFrameSchema

from steamrec_dagster import schemas
from steamrec_dagster.data.events import RawEvents, clean_rows
from steamrec_dagster.data.games import describe_games
from steamrec_dagster.data.identity import with_current_ids
from steamrec_dagster.data.interactions import to_interactions
from steamrec_dagster.data.stars import add_stars, rate_like_the_textbook
from steamrec_dagster.settings import Settings
from steamrec_dagster.sources.catalog import read_catalog
from steamrec_dagster.sources.schemas import CLEAN_EVENTS
from steamrec_dagster.store.acceptance import baseline_tables, is_accepted
from steamrec_dagster.store.origin import Origin
from steamrec_dagster.store.root import Store
from steamrec_dagster.validation.catalog import catalog_match
from steamrec_dagster.validation.finding import Finding
from steamrec_dagster.validation.labels import label_skew
from steamrec_dagster.validation.suite import check_log, log_checks

Value = TypeVar("Value")


@dataclass(frozen=True)
class Checked(Generic[Value]):
    """An output, and what its checks found. The output is stored only if no finding blocks."""

    value: Value
    findings: list[Finding] = field(default_factory=list)

    @property
    def blocked(self) -> bool:
        return any(finding.blocks for finding in self.findings)


@dataclass(frozen=True)
class StepContext:
    """What a step knows besides its inputs."""

    settings: Settings
    store: Store
    origin: Origin
    source: str | None
    """None for a data frame."""
    catalog: str | None


@dataclass(frozen=True)
class Step:
    """A function of the context and of earlier steps' outputs, whose names its parameters have."""

    run: Callable[..., Checked[Any]]
    group: str
    schema: DataFrameSchema
    checks: Sequence[Callable[..., Finding]]
    blocking: bool = True
    table: Callable[[Any], pd.DataFrame] | None = None
    """Picks the table that `schema` describes from an output that holds more."""

    @property
    def name(self) -> str:
        return self.run.__name__

    @property
    def inputs(self) -> list[str]:
        return list(inspect.signature(self.run).parameters)[1:]


@dataclass(frozen=True)
class CleanEvents:
    events: pd.DataFrame
    interactions: pd.DataFrame
    """The checks need them before `ratings` exists, so they are computed here and handed on."""


def clean_events(context: StepContext, raw_events: RawEvents) -> Checked[CleanEvents]:
    """Every valid row, typed. The log is checked by itself, and against the last one published."""
    events = clean_rows(raw_events)
    interactions = to_interactions(events)
    tables = baseline_tables(context.store, context.origin)
    baseline = with_current_ids(*tables, interactions) if tables else None
    accepted = is_accepted(context.store, context.origin)
    findings = check_log(raw_events, events, interactions, baseline, context.settings, accepted=accepted)
    return Checked(CleanEvents(events, interactions), findings)


def hour_ratings(context: StepContext, clean_events: CleanEvents) -> Checked[pd.DataFrame]:
    """The textbook's labels: every row, purchases too, cut into stars at fixed numbers of hours."""
    rated = rate_like_the_textbook(clean_events.events, context.settings.cutoffs)
    return Checked(rated, [label_skew(rated, context.settings, "WARN")])


def ratings(context: StepContext, clean_events: CleanEvents) -> Checked[pd.DataFrame]:
    """The interactions: one row per user and game. A play has stars, and a purchase has none."""
    rated = add_stars(clean_events.interactions)
    return Checked(rated, [label_skew(rated, context.settings, "ERROR")])


def game_catalog(context: StepContext, ratings: pd.DataFrame) -> Checked[pd.DataFrame]:
    """The games: those of the log with their tags, studio, year and price, then the catalogue's others."""
    games = describe_games(ratings, read_catalog(context.source, context.catalog, context.settings))
    return Checked(games, [catalog_match(games, context.settings)])


def data_steps() -> list[Step]:
    """The steps in order, with the checks that are registered by now."""
    return [
        Step(clean_events, "ingest", CLEAN_EVENTS, log_checks(), table=attrgetter("events")),
        Step(hour_ratings, "textbook", schemas.HOUR_RATINGS, [label_skew], blocking=False),
        Step(ratings, "prepare", schemas.INTERACTIONS, [label_skew]),
        Step(game_catalog, "prepare", schemas.GAMES, [catalog_match], blocking=False),
    ]


DATA_STEPS = data_steps()
