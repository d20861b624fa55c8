"""The one decorator by which a plug-in adds a row rule, a check or a model."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, overload

from pandera.pandas import Check

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.models.registry import register_model
from steamrec_dagster.validation.registry import only_warns, register_check
from steamrec_dagster.validation.row_rules import register_row_rule

Addition = TypeVar("Addition", bound=Callable[..., Any])


@overload
def register(
    addition: Addition, /, *, column: str | None = None, reason: str | None = None, blocking: bool = True
) -> Addition: ...
@overload
def register(
    *, column: str | None = None, reason: str | None = None, blocking: bool = True
) -> Callable[[Addition], Addition]: ...
def register(
    addition: Any = None, /, *, column: str | None = None, reason: str | None = None, blocking: bool = True
) -> Any:
    """Add a model, a row rule or a check. Use it in a module that `STEAMREC_PLUGINS` names.

    - A subclass of `Model` is a model.
    - A pandera `Check` is a row rule, and so is a function that is given a `column` or a `reason`. It gets
      that column, or else all rows, and returns True for each good row. The others are quarantined.
    - Any other function is a check of the export, and returns a `Finding`. If it is not `blocking`, a
      failure only warns.
    """
    if addition is None:
        return partial(register, column=column, reason=reason, blocking=blocking)
    if isinstance(addition, type):
        register_model(addition)
    elif isinstance(addition, Check):
        addition.error = reason or addition.error
        register_row_rule(addition, column)
    elif not callable(addition):
        raise SteamrecError(f"register takes a model, a pandera Check or a function, and not {addition!r}.")
    elif column or reason:
        register_row_rule(Check(addition, error=reason), column)
    else:
        register_check(addition if blocking else only_warns(addition))
    return addition
