"""What Dagster loads: one pipeline, with no key prefix, and with its settings in STEAMREC_* variables."""

import os

import dagster as dg

from steamrec_dagster.defs.graph import build_definitions
from steamrec_dagster.settings import Settings


@dg.configured(dg.colored_console_logger, {"log_level": dg.Field(str, default_value="CRITICAL")})
def quiet_console(config: dict[str, str]) -> dict[str, str]:
    """The UI shows each run's log, so the terminal that started it need not."""
    return config


loggers = {"console": quiet_console} if os.environ.get("DAGSTER_IS_DEV_CLI") else None
defs = dg.Definitions.merge(
    build_definitions(), dg.Definitions(executor=dg.in_process_executor, loggers=loggers)
)


def build(settings: Settings) -> dg.Definitions:
    return build_definitions(settings=dict(settings))
