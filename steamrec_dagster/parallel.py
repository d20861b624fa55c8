"""Work that splits runs through `parallel_map`: on this machine's cores, or on a Dask cluster."""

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

from steamrec_dagster import machine
from steamrec_dagster.errors import SteamrecError
from steamrec_dagster.plugins import load_plugins, loaded_plugins
from steamrec_dagster.sources.locations import public_url

Part = TypeVar("Part")
Result = TypeVar("Result")
Future = TypeVar("Future")

CORES = machine.cores()
PARTS_PER_CORE = 2  # One is running, and one is waiting so that the core is never idle.
CONNECT_SECONDS = 10
REPLACE_SECONDS = 120  # For a worker to come back, once all have died.

_clients: list[Any] = []
_in_worker = ContextVar("in_worker", default=False)  # A map that is nested in another runs serially.


def parallel_map(work: Callable[..., Result], parts: Iterable[Part], *shared: Any) -> Iterator[Result]:
    """`work(part, *shared)` for each part, in order. Only a few parts are in memory at a time."""
    parts = iter(parts)
    first_two = list(islice(parts, 2))
    parts = chain(first_two, parts)
    if len(first_two) < 2 or _in_worker.get():
        yield from (work(part, *shared) for part in parts)
    elif _clients:
        yield from _map_on_cluster(_clients[-1], partial(_run_on_one_core, work, shared), parts)
    else:
        yield from _map_on_threads(partial(_run_on_one_core, work, shared), parts)


def limit_threads() -> None:
    """PyTorch and Arrow count the machine's cores. Under a CPU quota, so many threads only stall."""
    if (torch := sys.modules.get("torch")) and torch.get_num_threads() > CORES:
        torch.set_num_threads(CORES)
    if (arrow := sys.modules.get("pyarrow")) and arrow.cpu_count() > CORES:
        arrow.set_cpu_count(CORES)


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep PyTorch to one thread: small operations gain nothing from more, and stall on a busy machine."""
    torch = sys.modules.get("torch")  # Not imported here, since reading a log does not need it.
    if torch is None:
        yield
        return
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Send the work of `parallel_map` to the Dask scheduler at `address`, if there is one."""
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
            f"No Dask scheduler answers at {public_url(address)}. Start it, or unset STEAMREC_CLUSTER."
        ) from error
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # A model has to get there somehow.
        _require_workers(client, CONNECT_SECONDS)
        _clients.append(client)
        try:
            yield
        finally:
            _clients.pop()


def _run_on_one_core(work: Callable[..., Result], shared: tuple[Any, ...], part: Any) -> Result:
    """One part on one core, so that the parts running beside it have the others."""
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    token = _in_worker.set(True)
    try:
        return work(part, *shared)
    finally:
        _in_worker.reset(token)


def _map_on_threads(job: Callable[[Part], Result], parts: Iterable[Part]) -> Iterator[Result]:
    with ThreadPoolExecutor(CORES) as pool, one_thread():
        futures = (pool.submit(job, part) for part in parts)
        for future in _prefetch(futures, PARTS_PER_CORE * CORES):
            yield future.result()


def _map_on_cluster(client: Any, job: Callable[[Part], Result], parts: Iterable[Part]) -> Iterator[Result]:
    # The job holds the shared data, so it is sent once, as a task that returns it. Unlike scattered data,
    # a task is something that Dask can run again if its worker dies.
    remote_job = client.submit(partial(partial, job), pure=False)
    futures = (client.submit(_call, remote_job, loaded_plugins(), part, pure=False) for part in parts)
    cores = max(1, sum(client.nthreads().values()))
    for future in _prefetch(futures, PARTS_PER_CORE * cores):
        yield _result(client, future)


def _call(job: Callable[[Part], Result], plugins: tuple[str, ...], part: Part) -> Result:
    load_plugins(plugins)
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
        address = public_url(client.scheduler.address)
        raise SteamrecError(f"The Dask scheduler at {address} has no workers.") from error


def _prefetch(futures: Iterator[Future], count: int) -> Iterator[Future]:
    """The same futures, with `count` more of them submitted than have been handed on."""
    running = deque(islice(futures, count))
    while running:
        running.extend(islice(futures, 1))
        yield running.popleft()
