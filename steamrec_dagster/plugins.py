"""Loads the modules in which other people register row rules, checks and models.

The registries belong to the process, so every pipeline in it runs every plug-in that was loaded.
"""

import re
import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from types import ModuleType

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.settings import load_settings

_modules: dict[str, ModuleType] = {}


def load_plugins(names: str | Iterable[str] | None = None) -> None:
    """Import the modules with these names, or else those in `STEAMREC_PLUGINS`."""
    if names is None:
        names = load_settings().plugins
    if isinstance(names, str):
        names = re.findall(r"[^,\s]+", names)
    for name in names:
        if name not in _modules:
            _modules[name] = _import(name)


def loaded_plugins() -> tuple[str, ...]:
    return tuple(_modules)


def plugin_files() -> list[Path]:
    """The source of every loaded plug-in. All of a package counts."""
    files: set[Path] = set()
    for module in _modules.values():
        for folder in getattr(module, "__path__", []):
            files.update(Path(folder).rglob("*.py"))
        if module.__file__:
            files.add(Path(module.__file__))
    return sorted(files)


def _import(name: str) -> ModuleType:
    # Dagster finds modules in the working folder, so the `steamrec` command has to find them there too.
    if (working_folder := str(Path.cwd())) not in sys.path:
        sys.path.append(working_folder)
    try:
        return import_module(name)
    except Exception as error:  # A plug-in is anyone's code.
        raise SteamrecError(
            f"STEAMREC_PLUGINS: the module {name} cannot be imported. {type(error).__name__}: {error}"
        ) from error
