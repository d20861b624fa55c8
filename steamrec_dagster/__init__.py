"""Validated Steam play logs in, gated recommendations out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from steamrec_dagster.errors import SteamrecError

if TYPE_CHECKING:
    from steamrec_dagster.defs.component import SteamrecComponent
    from steamrec_dagster.defs.graph import build_definitions
    from steamrec_dagster.models.base import Model, ModelConfig, tunable
    from steamrec_dagster.registration import register
    from steamrec_dagster.serving.recommender import Recommender, load
    from steamrec_dagster.serving.validation import Validation, validate
    from steamrec_dagster.validation.finding import Finding

__all__ = [
    "Finding",
    "Model",
    "ModelConfig",
    "Recommender",
    "SteamrecComponent",
    "SteamrecError",
    "Validation",
    "build_definitions",
    "load",
    "register",
    "tunable",
    "validate",
]

# Imported on first use, so that `steamrec --help` does not wait for pandas.
_MODULES = {
    "Finding": "validation.finding",
    "Model": "models.base",
    "ModelConfig": "models.base",
    "Recommender": "serving.recommender",
    "SteamrecComponent": "defs.component",
    "Validation": "serving.validation",
    "build_definitions": "defs.graph",
    "load": "serving.recommender",
    "register": "registration",
    "tunable": "models.base",
    "validate": "serving.validation",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    """`dg` finds the component among these."""
    return __all__
