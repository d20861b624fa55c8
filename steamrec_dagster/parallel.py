"""Work that splits runs through `spread`: on this machine's cores, or on a Dask cluster."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.ingest.locations import redact

Part = TypeVar("Part")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
CONNECT_SECONDS = 10

_clients: list[Any] = []
_inside = ContextVar("inside", default=False)  # Work that was spread is not spread again.


def spread(work: Callable[..., Result], parts: Iterable[Part], *shared: Any) -> Iterator[Result]:
    """`work(part, *shared)` for each part, in order. Only a few parts are in memory at a time."""
    parts = iter(parts)
    first = list(islice(parts, 2))
    parts = chain(first, parts)
    if len(first) < 2 or _inside.get():
        yield from (work(part, *shared) for part in parts)
    elif _clients:
        client = _clients[-1]
        # A task rather than scattered data, so that Dask can make it again if its worker dies.
        job = client.submit(partial(partial, _alone, work, shared), pure=False)
        submit = partial(client.submit, _call, job, pure=False)
        yield from _in_order(submit, parts, 2 * max(1, sum(client.nthreads().values())))
    else:
        with ThreadPoolExecutor(CORES) as pool, one_thread():
            yield from _in_order(partial(pool.submit, _alone, work, shared), parts, 2 * CORES)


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
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError as error:
            raise SteamrecError(f"The Dask scheduler at {redact(address)} has no workers.") from error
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


def _call(job: Callable[[Part], Result], part: Part) -> Result:
    return job(part)


def _in_order(
    submit: Callable[[Part], Future[Result]], parts: Iterable[Part], ahead: int
) -> Iterator[Result]:
    running: deque[Future[Result]] = deque()
    for part in parts:
        running.append(submit(part))
        if len(running) > ahead:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()
