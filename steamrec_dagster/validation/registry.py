"""The one place where checks of an export are registered. The graph and `validate` run all of them."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from steamrec_dagster.validation.finding import Finding

CheckFunction = TypeVar("CheckFunction", bound=Callable[..., Finding])


@dataclass(frozen=True)
class Check:
    function: Callable[..., Finding]

    @property
    def name(self) -> str:
        return self.function.__name__

    def run(self, inputs: Mapping[str, Any]) -> Finding:
        """Calls the function with the inputs that its parameters name."""
        arguments = {name: inputs[name] for name in inspect.signature(self.function).parameters}
        if any(argument is None for argument in arguments.values()):
            summary = "There is no accepted log to compare with yet."
            return Finding(name=self.name, passed=True, severity="WARN", summary=summary)
        return self.function(**arguments)


CHECKS: dict[str, Check] = {}


def register_check(function: CheckFunction) -> CheckFunction:
    """Adds a check of the export. Its name is the function's, and its docstring describes it in the UI.

    The function names what it needs as its parameters: `interactions`, the new table; `snapshot`, the same
    as arrays; `comparison`, its difference from the last published one; and `limits`, the settings.
    """
    CHECKS[function.__name__] = Check(function)
    return function
