"""One copy of the graph in a code location: its names and its settings."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath
from typing import Any

import dagster as dg

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.settings import PipelineConfig, Settings, load_settings

HOLD_TITLES = ("genre", "tag", "exclude")
"""The settings that list names between semicolons, since a name can hold a comma."""


@dataclass(frozen=True)
class Pipeline:
    """Dagster sees this only as an opaque object, so the credentials in it never reach its history."""

    key_prefix: tuple[str, ...] = ()
    overrides: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """Settings that take the place of STEAMREC_* variables. A value may be a `dg.EnvVar`."""

    def __post_init__(self) -> None:
        if invalid := [part for part in self.key_prefix if not re.fullmatch(r"\w+", part, re.ASCII)]:
            raise SteamrecError(
                f"The key prefix {invalid[0]!r} may hold only letters, digits and underscores."
            )
        if unknown := self.overrides.keys() - Settings.model_fields.keys():
            raise SteamrecError(f"There is no setting called {', '.join(sorted(unknown))}.")

    def settings(self, **run_overrides: Any) -> Settings:
        """Read afresh each time: the environment, then the pipeline's overrides, then a run's."""
        overrides = {name: _resolve(name, value) for name, value in self.overrides.items()}
        return load_settings(**overrides | run_overrides)

    @cached_property
    def launchpad_defaults(self) -> dict[str, Any]:
        """The settings that a run may override, as they were when the definitions were loaded."""
        values = self.settings().model_dump(include=set(PipelineConfig.model_fields))
        return {name: value for name, value in values.items() if isinstance(value, bool | int | float | str)}

    def key(self, asset: str) -> dg.AssetKey:
        return dg.AssetKey([*self.key_prefix, asset])

    def name(self, name: str) -> str:
        """For a job, schedule, sensor, group or resource, so that two pipelines' names do not clash."""
        return "_".join([*self.key_prefix, name])

    @property
    def job_name(self) -> str:
        return self.name("retrain")

    @property
    def resource_key(self) -> str:
        return self.name("steamrec")

    @property
    def io_manager_key(self) -> str:
        return self.name("steamrec_io")


def _resolve(name: str, value: Any) -> Any:
    """The value as its variable would give it."""
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, list | tuple):
        separator = ";" if name in HOLD_TITLES else ","
        return separator.join(map(str, value))
    if not isinstance(value, dg.EnvVar):
        return value
    # To fall back on a default here could put one pipeline's data into another's store.
    if not (resolved := value.get_value()):
        raise SteamrecError(f"The setting {name} needs the variable {value.env_var_name}, which is not set.")
    return resolved
