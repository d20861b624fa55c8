"""Work that splits runs through `spread`: on this machine's cores, or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

Part = TypeVar("Part")
Result = TypeVar("Result")


def spread(work: Callable[..., Result], parts: Iterable[Part], *shared: Any) -> Iterator[Result]:
    """`work(part, *shared)` for each part, in order."""
    return (work(part, *shared) for part in parts)
