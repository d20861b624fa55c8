"""Validated Steam play logs in, gated recommendations out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from steamrec_dagster.errors import SteamrecError

if TYPE_CHECKING:
    from steamrec_dagster.serving.recommender import Recommender, load
    from steamrec_dagster.serving.validation import Validation, validate

__all__ = ["Recommender", "SteamrecError", "Validation", "load", "validate"]

# Imported on first use, so that `steamrec --help` does not wait for pandas.
_HOMES = {
    "Recommender": "recommender",
    "load": "recommender",
    "Validation": "validation",
    "validate": "validation",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.serving.{_HOMES[name]}"), name)
