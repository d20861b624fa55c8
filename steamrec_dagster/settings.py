"""Every setting, defined once. `top_k` is read from `STEAMREC_TOP_K`, and so on."""

import logging
import os
from difflib import get_close_matches
from functools import cache
from itertools import pairwise
from typing import Any

from dotenv import dotenv_values
from pydantic import BaseModel, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.evaluation.options import EvaluationOptions
from steamrec_dagster.serving.options import FilterSettings
from steamrec_dagster.sources.options import ReadOptions
from steamrec_dagster.validation.export.limits import ExportLimits

PREFIX = "STEAMREC_"
ENV_FILE = ".env"
CRON_FIELDS = 5
CRON_ALIASES = ("@hourly", "@daily", "@weekly", "@monthly")
TYPO_SIMILARITY = 0.9


class PipelineConfig(ReadOptions, ExportLimits, EvaluationOptions, FilterSettings):
    """The settings that decide what a run publishes. None is secret: versions record them."""

    top_k: int = Field(20, ge=1, le=1000, description="The length of a published list.")
    seed: int = Field(
        0, ge=0, lt=2**32, description="Decides which games are held out, and how models start."
    )
    star_cutoffs: str = Field("10,20,40,60", description="The hours at which the textbook adds a star.")
    max_label_share: float = Field(0.5, gt=0, le=1, description="The largest share that one label may have.")
    train_textbook: bool = Field(
        False, description="Train the textbook model although its labels are skewed."
    )
    min_catalog_match: float = Field(
        0.5, ge=0, le=1, description="The share of plays a catalogue should match."
    )
    min_coverage: float = Field(0.02, ge=0, le=1, description="The share of games that lists must reach.")
    min_personalization: float = Field(
        0.05, ge=0, le=1, description="How much two users' lists must differ, on games that neither owns."
    )
    min_judged_users: int = Field(
        200, ge=0, description="With fewer users to judge, failing to beat popularity only warns."
    )
    max_backtest_drop: float = Field(
        0.25, ge=0, le=1, description="How far the backtest's lead over popularity may fall between versions."
    )
    max_split_users: int = Field(
        30_000, ge=100, description="Models are tuned and judged on a sample of at most this many users."
    )
    max_head_games: int = Field(
        6_000,
        ge=2,
        description="How many of the most owned games get dense weights. The rest get sparse ones.",
    )

    @property
    def cutoffs(self) -> list[float]:
        return [float(hours) for hours in self.star_cutoffs.split(",")]

    @field_validator("star_cutoffs")
    @classmethod
    def _four_rising_numbers(cls, text: str) -> str:
        text = text.strip("[]() ")
        hours = [float(part) for part in text.split(",")]
        if len(hours) != 4 or not all(low < high for low, high in pairwise(hours)):
            raise ValueError("give four rising numbers, such as 10,20,40,60")
        return text


class Deployment(BaseModel):
    """Where things are and when they happen. These may hold credentials, and are never recorded."""

    source: SecretStr | None = Field(None, description="A file, folder, glob or URL, `kaggle` or `sample`.")
    catalog: SecretStr | None = Field(
        None, description="A store catalogue, `kaggle`, or `none` to forget one."
    )
    store: SecretStr = Field(SecretStr("data/store"), description="Where all outputs go: a folder or S3 URL.")
    cluster: SecretStr | None = Field(None, description="The address of a Dask scheduler.")
    alert_urls: SecretStr | None = Field(None, description="Apprise URLs, between spaces or commas.")
    token: SecretStr | None = Field(None, description="The bearer token that `steamrec serve` demands.")
    schedule: str = Field("0 3 * * *", description="The cron line for retraining, in UTC.")
    settle_seconds: float = Field(
        60, ge=0, description="How long a source must lie unchanged before an automatic run reads it."
    )
    stale_hours: float = Field(72, gt=0, description="A source that has not changed for this long is stale.")
    max_run_hours: float = Field(6, gt=0, description="A run that lasts longer than this raises an alert.")
    plugins: str = Field(
        "", description="Importable modules that register checks and models, between commas."
    )
    keep_versions: int = Field(5, ge=2, description="How many versions are kept, the live one included.")
    max_memory_gb: float | None = Field(None, gt=0, description="The memory a run may use; by default, all.")

    @field_validator("schedule")
    @classmethod
    def _a_cron_line(cls, line: str) -> str:
        from croniter import CroniterError, croniter  # Slow to import.

        line = line.strip()
        if len(line.split()) != CRON_FIELDS and line not in CRON_ALIASES:
            raise ValueError("give a cron line of five fields, such as '0 3 * * *'")
        try:
            croniter(line, day_or=False).get_next()
        except CroniterError:
            raise ValueError(f"'{line}' is not a cron line, or names a time that never comes") from None
        return line


class Settings(BaseSettings, Deployment, PipelineConfig):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX,
        env_file=ENV_FILE,
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        hide_input_in_errors=True,
    )

    @property
    def pipeline_config(self) -> dict[str, Any]:
        return self.model_dump(include=set(PipelineConfig.model_fields))


def load_settings(**overrides: Any) -> Settings:
    """The environment's settings, then those of `overrides` that are not None."""
    _check_variable_names()
    try:
        return Settings(**{name: value for name, value in overrides.items() if value is not None})
    except ValidationError as error:
        problems = (
            f"STEAMREC_{str(problem['loc'][0]).upper()}: {problem['msg'].removeprefix('Value error, ')}."
            for problem in error.errors()
        )
        raise SteamrecError(" ".join(problems)) from None


def _check_variable_names() -> None:
    """Refuse a setting that is mistyped, and warn of a variable that is nothing like one."""
    try:
        names = {*os.environ, *dotenv_values(ENV_FILE, encoding="utf-8-sig")}
    except UnicodeDecodeError:
        raise SteamrecError(f"The file {ENV_FILE} is not UTF-8 text. Save it as UTF-8.") from None
    known = [f"{PREFIX}{name.upper()}" for name in Settings.model_fields]
    for name in sorted({name.upper() for name in names} - set(known)):
        if not name.startswith(PREFIX) or name.startswith(f"{PREFIX}TEST_"):
            continue
        if close := get_close_matches(name, known, n=1, cutoff=TYPO_SIMILARITY):
            raise SteamrecError(f"{name} is not a setting. Did you mean {close[0]}?")
        _warn_once(f"{name} is not a setting, and is ignored. See `steamrec settings`.")


@cache
def _warn_once(message: str) -> None:
    logging.getLogger(__name__).warning(message)


def reveal(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None
