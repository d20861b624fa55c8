"""What Dagster loads: one pipeline, with no key prefix, and with its settings in STEAMREC_* variables."""

import dagster as dg

from steamrec_dagster.defs.graph import build_definitions

defs = dg.Definitions.merge(build_definitions(), dg.Definitions(executor=dg.in_process_executor))
