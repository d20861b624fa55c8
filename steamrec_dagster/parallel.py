"""Work that splits runs through `parallel_map`: on this machine's cores, or on a Dask cluster."""

import os
import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.sources.locations import redact

Part = TypeVar("Part")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
CONNECT_SECONDS = 10
REPLACE_SECONDS = 120  # For a worker to come back, once all have died.

_clients: list[Any] = []
_inside = ContextVar("inside", default=False)  # Work that was spread is not spread again.


def parallel_map(work: Callable[..., Result], parts: Iterable[Part], *shared: Any) -> Iterator[Result]:
    """`work(part, *shared)` for each part, in order. Only a few parts are in memory at a time."""
    parts = iter(parts)
    first = list(islice(parts, 2))
    parts = chain(first, parts)
    if len(first) < 2 or _inside.get():
        yield from (work(part, *shared) for part in parts)
    elif _clients:
        yield from _on_cluster(_clients[-1], partial(_alone, work, shared), parts)
    else:
        with ThreadPoolExecutor(CORES) as pool, one_thread():
            futures = (pool.submit(_alone, work, shared, part) for part in parts)
            yield from (future.result() for future in _ahead(futures, 2 * CORES))


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep PyTorch to one thread: small operations gain nothing from more, and stall on a busy machine."""
    if torch := sys.modules.get("torch"):
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
    try:
        yield
    finally:
        if torch:
            torch.set_num_threads(threads)


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Send what is spread to the Dask scheduler at `address`, if there is one."""
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise SteamrecError(
            "STEAMREC_CLUSTER needs Dask: install steamrec with its `cluster` extra."
        ) from None
    try:
        client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise SteamrecError(
            f"No Dask scheduler answers at {redact(address)}. Start it, or unset STEAMREC_CLUSTER."
        ) from error
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # A model has to get there somehow.
        _require_workers(client, CONNECT_SECONDS)
        _clients.append(client)
        try:
            yield
        finally:
            _clients.pop()


def _alone(work: Callable[..., Result], shared: tuple[Any, ...], part: Any) -> Result:
    """One part on one core, so that the parts running beside it have the others."""
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    token = _inside.set(True)
    try:
        return work(part, *shared)
    finally:
        _inside.reset(token)


def _on_cluster(client: Any, job: Callable[[Part], Result], parts: Iterable[Part]) -> Iterator[Result]:
    # A task rather than scattered data, so that Dask can make it again if its worker dies.
    shared = client.submit(partial(partial, job), pure=False)
    futures = (client.submit(_call, shared, part, pure=False) for part in parts)
    for future in _ahead(futures, 2 * max(1, sum(client.nthreads().values()))):
        yield _result(client, future)


def _call(job: Callable[[Part], Result], part: Part) -> Result:
    return job(part)


def _result(client: Any, future: Any) -> Any:
    """Dask would wait for ever for workers that are all gone."""
    while not future.done():
        with suppress(TimeoutError):
            return future.result(timeout=CONNECT_SECONDS)
        _require_workers(client, REPLACE_SECONDS)
    return future.result()


def _require_workers(client: Any, seconds: float) -> None:
    try:
        client.wait_for_workers(1, timeout=seconds)
    except TimeoutError as error:
        address = redact(client.scheduler.address)
        raise SteamrecError(f"The Dask scheduler at {address} has no workers.") from error


def _ahead(futures: Iterator[Part], count: int) -> Iterator[Part]:
    """The same futures, with `count` more of them submitted than have been handed on."""
    running = deque(islice(futures, count))
    while running:
        running.extend(islice(futures, 1))
        yield running.popleft()
