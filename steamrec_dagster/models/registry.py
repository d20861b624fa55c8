"""The model families by name. Each one becomes an asset and a row of the leaderboard."""

import re
from collections.abc import Mapping
from graphlib import TopologicalSorter
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.plugins import load_plugins

if TYPE_CHECKING:
    from steamrec_dagster.models.base import Model

Family = TypeVar("Family", bound="type[Model]")

BUILT_IN_MODULES = (
    "popularity",
    "trending",
    "content",
    "user_knn",
    "item_knn",
    "ease",
    "factorization",
    "hybrid.model",
)
RESERVED_NAMES = ("incumbent", "textbook")  # The leaderboard and the asset graph use these already.

_families: dict[str, "type[Model]"] = {}


def register_model(model: Family) -> Family:
    """A class decorator that registers a `Model` under its `family`."""
    name = getattr(model, "family", "")
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise SteamrecError(f"{_path(model)} needs a lower-case name, such as `family = 'my_model'`.")
    # Registering the same class again is harmless: it happens when its module is reloaded.
    if name in RESERVED_NAMES or _path(_families.get(name, model)) != _path(model):
        raise SteamrecError(f"The name {name!r} is taken. Give {_path(model)} another `family`.")
    _families[name] = model
    return model


def registered_models() -> dict[str, "type[Model]"]:
    """Every family, each after those that it `needs`."""
    for module in BUILT_IN_MODULES:
        import_module(f"{__package__}.{module}")
    load_plugins()
    needs = {name: _families[name].needs for name in sorted(_families)}
    for name, needed in needs.items():
        if missing := sorted(set(needed) - set(needs)):
            raise SteamrecError(f"The model {name!r} needs {missing[0]!r}, which is not registered.")
    return {name: _families[name] for name in TopologicalSorter(needs).static_order()}


def build_model(family: str, parameters: Mapping[str, Any]) -> "Model | None":
    """An unfitted model from stored parameters, or None if the family is no longer registered."""
    model_class = registered_models().get(family)
    return model_class(model_class.parse_config(parameters)) if model_class else None


def _path(model: type) -> str:
    return f"{model.__module__}.{model.__qualname__}"
