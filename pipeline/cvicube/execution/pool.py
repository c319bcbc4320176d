"""Calls of one function through a Dask client, a few at a time, with word of the ones whose worker was lost."""

import pickle
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from functools import lru_cache
from importlib.metadata import version
from queue import Empty, SimpleQueue
from time import monotonic, perf_counter
from typing import TYPE_CHECKING, Any, NamedTuple, Self
from uuid import uuid4

import cloudpickle

from cvicube.execution.progress import note

if TYPE_CHECKING:
    from distributed import Client, Future

TICK_SECONDS = 0.5
PATIENCE_SECONDS = 20
MAX_LOSSES = 4  # of workers, before one piece of work is given up


class WorkersDying(OSError):
    """Workers are lost again and again, and no work gets done."""


class Outcome(NamedTuple):
    item: Any
    result: Any = None
    seconds: float = 0.0
    lost: bool = False


def timed(function: Callable[[Any], Any], item: Any) -> tuple[Any, float]:
    started = perf_counter()
    return function(item), perf_counter() - started


class Pool:
    def __init__(self, client: "Client", function: Callable[[Any], Any]) -> None:
        try:
            self.payload = cloudpickle.dumps(function)
        except (TypeError, pickle.PicklingError) as error:
            raise ValueError(f"the work cannot be sent to workers: {error}") from error
        self.client = client
        self.running: dict[str, tuple[Future, Any]] = {}
        self.workers = 1
        """The number of tasks that the cluster can run at once. Never 0, so that one awaits the next worker."""
        self._news: SimpleQueue[tuple[str, bool]] = SimpleQueue()
        self._next_count, self._next_note = 0.0, monotonic() + PATIENCE_SECONDS

    def __enter__(self) -> Self:
        self._check_connection()
        self.client.subscribe_topic("all", self._hear)
        try:
            self._probe()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        if self.client.status == "running":
            self.client.unsubscribe_topic("all")
            for future, _ in self.running.values():
                future.release()

    def submit(self, item: Any, work: Any) -> None:
        """Call the function on `work`. The outcome will carry `item`."""
        self._submit(item, _call, self.payload, cloudpickle.dumps(work))

    def outcomes(self) -> Iterator[Outcome]:
        """Wait briefly, and yield the calls that have ended. What the function raised is raised here."""
        try:
            news = [self._news.get(timeout=TICK_SECONDS)]
        except Empty:
            news = []
        for key, lost in news:
            if key in self.running:
                yield self._collect(*self.running.pop(key), lost)
        self._check_connection()
        self._count_workers()

    def _submit(self, item: Any, function: Callable[..., Any], *args: Any) -> None:
        self._check_connection()
        key = f"cvicube-{uuid4().hex}"
        with warnings.catch_warnings(action="ignore"):  # of large tasks; scattered data would die with its workers
            future = self.client.submit(function, *args, key=key)
        self.running[key] = future, item
        future.add_done_callback(lambda _: self._news.put((key, False)))

    def _collect(self, future: "Future", item: Any, lost: bool) -> Outcome:
        from distributed import KilledWorker

        try:
            if not lost and future.status != "lost":
                return Outcome(item, *future.result())
        except KilledWorker:
            pass
        except CancelledError:
            raise ConnectionError("the Dask scheduler has gone, or has cancelled the work") from None
        finally:
            future.release()
        self._next_count = 0.0
        return Outcome(item, lost=True)

    def _hear(self, event: tuple[float, Any]) -> None:
        """Notice every lost worker. Dask itself reports only a task's fourth, and none that retired in good order."""
        if isinstance(event[1], dict) and event[1].get("action") == "remove-worker":
            for key in event[1]["processing-tasks"]:
                self._news.put((key, True))

    def _probe(self) -> None:
        """Wait for the first worker, and have it load the function."""
        payload, ours = self.payload, version("cvicube")

        def load() -> tuple[str | None, float]:  # nested, so that it reaches even a worker without cvicube
            try:
                import cvicube.execution  # noqa: F401

                if version("cvicube") != ours:
                    raise ImportError(f"it has cvicube {version('cvicube')}, and the driver has {ours}")
                pickle.loads(payload)
            except Exception as error:
                return f"{type(error).__name__}: {error}", 0.0
            return None, 0.0

        for _ in range(5):
            self._submit(None, load)
            while not (ended := list(self.outcomes())):
                pass
            if ended[0].result:
                raise ValueError(f"a worker cannot import the work: {ended[0].result}")
            if not ended[0].lost:
                self._next_count = 0.0
                return self._count_workers()
        raise WorkersDying("workers keep dying as they start; they may need more memory")

    def _count_workers(self) -> None:
        now = monotonic()
        if now >= self._next_count:
            threads = self.client.scheduler_info(n_workers=0)["total_threads"]
            self.workers, self._next_count = max(1, threads), now + TICK_SECONDS
            if threads:
                self._next_note = now + PATIENCE_SECONDS
        if now >= self._next_note:
            note("Waiting for a worker to connect.")
            self._next_note = now + 30 * PATIENCE_SECONDS

    def _check_connection(self) -> None:
        if self.client.status != "running":
            raise ConnectionError("the connection to the Dask scheduler is closed")


def _call(payload: bytes, work: bytes) -> tuple[Any, float]:
    return timed(_load(payload), pickle.loads(work))


@lru_cache(maxsize=2)
def _load(payload: bytes) -> Callable[[Any], Any]:
    return pickle.loads(payload)
