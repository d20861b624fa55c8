"""The one place where checks of an export are registered. The graph and `validate` run all of them."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import pandas as pd

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.validation.finding import Finding, skipped

CheckFunction = Callable[..., Finding]
Decorated = TypeVar("Decorated", bound=CheckFunction)

INPUTS = {
    "interactions": "The new interactions, as a DataFrame: the `ratings` asset without its stars.",
    "baseline": "The interactions that were published last.",
    "events": "The clean rows of the new export, as a DataFrame.",
    "limits": "The settings.",
    "snapshot": "The owned games of `interactions`, as a `Snapshot` of arrays.",
    "comparison": "The `Comparison` of the baseline with the new export.",
    "anchor": "The `Comparison` of an older published log with the new export.",
}

CHECKS: dict[str, CheckFunction] = {}
_ONLY_WARN: set[CheckFunction] = set()


class NothingToMeasure(Exception):
    """Raised by a check, with the reason, to be skipped."""


def register_check(check: Decorated) -> Decorated:
    """Adds a check of the export. Its name is the function's, and its docstring describes it in the UI.

    The function returns a `Finding`, and its parameters name what it needs from `INPUTS`. It is skipped
    while one of them does not exist, such as the baseline of a first run, unless that one has a default.
    """
    name = check.__name__
    if unknown := inspect.signature(check).parameters.keys() - INPUTS.keys():
        raise SteamrecError(
            f"The check {name} asks for {', '.join(sorted(unknown))}. It can have {', '.join(INPUTS)}."
        )
    if name in CHECKS and CHECKS[name].__module__ != check.__module__:
        raise SteamrecError(f"There is already a check called {name}, in {CHECKS[name].__module__}.")
    CHECKS[name] = check
    return check


def only_warns(check: Decorated) -> Decorated:
    """Marks a check that never blocks, so that the Dagster UI does not call it blocking."""
    _ONLY_WARN.add(check)
    return check


def can_block(check: CheckFunction) -> bool:
    return check not in _ONLY_WARN


def run_check(check: CheckFunction, inputs: Mapping[str, Any]) -> Finding:
    """Calls a check with the inputs that it names. An input that does not exist is None."""
    name = check.__name__
    parameters = inspect.signature(check).parameters.values()
    if missing := [
        each.name for each in parameters if inputs[each.name] is None and each.default is each.empty
    ]:
        if missing == ["anchor"]:
            return skipped(name, "There is no published log older than the baseline to compare with.")
        return skipped(name, "There is no earlier log to compare with.")
    try:
        finding = check(**{each.name: _own_copy(inputs[each.name]) for each in parameters})
    except NothingToMeasure as reason:
        return skipped(name, str(reason))
    except Exception as error:
        error.add_note(f"This was raised by the check {name}, in {check.__module__}.")
        raise
    if not isinstance(finding, Finding):
        raise SteamrecError(f"The check {name} returned a {type(finding).__name__}, and not a Finding.")
    severity = finding.severity if can_block(check) else "WARN"
    return replace(finding, name=name, passed=bool(finding.passed), severity=severity)


def _own_copy(value: Any) -> Any:
    """What a check writes into a frame must not reach the published table. pandas copies only on a write."""
    return value.copy(deep=False) if isinstance(value, pd.DataFrame) else value
