"""Running definitions as a host project would."""

import dagster as dg

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def launch(defs, *keys, config=None, instance=None):
    """Materialize the assets with these keys, or all of them, with their checks."""
    selection = [dg.AssetKey.from_user_string(key) for key in keys] or None
    return defs.resolve_implicit_global_asset_job_def().execute_in_process(
        QUIET | (config or {}), instance, asset_selection=selection, raise_on_error=False
    )


def failures(result):
    """Why each step failed."""
    errors = [event.event_specific_data.error for event in result.get_step_failure_events()]
    return " ".join(error.to_string() for error in errors)
