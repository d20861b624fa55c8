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
    is_model = isinstance(addition, type)
    is_rule = isinstance(addition, Check) or bool(column or reason)
    if not callable(addition):
        raise SteamrecError(f"register takes a model, a pandera Check or a function, and not {addition!r}.")
    if is_model and is_rule:
        raise SteamrecError("A model takes no column and no reason.")
    if (is_model or is_rule) and not blocking:
        raise SteamrecError("Only a check can be made not blocking. A row rule always quarantines its rows.")

    if is_model:
        register_model(addition)
    elif isinstance(addition, Check):
        addition.error = reason or addition.error
        register_row_rule(addition, column)
    elif is_rule:
        register_row_rule(Check(addition, error=reason), column)
    elif not getattr(addition, "__name__", "").isidentifier():
        raise SteamrecError("A check takes its name from its function, so define it with `def`.")
    else:
        register_check(addition if blocking else only_warns(addition))
    return addition
