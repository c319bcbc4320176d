"""A parallel map, for tools that repeat something over draws."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from cvicube.execution.pace import Pace
from cvicube.execution.pool import MAX_LOSSES, WorkersDying
from cvicube.execution.progress import Progress
from cvicube.execution.retrying import GIVEN_UP, completed

if TYPE_CHECKING:
    from distributed import Client

T = TypeVar("T")
R = TypeVar("R")


def spread(function: Callable[[T], R], items: Iterable[T], client: "Client | None" = None, label: str = "") -> list[R]:
    """Return `[function(item) for item in items]`, computed through `client` if there is one, showing progress."""
    items = list(items)
    with Progress(len(items), label) as progress:
        if client is not None and items:
            return _through(client, function, items, progress)
        results = []
        for item in items:
            results.append(function(item))
            progress.advance(1)
        return results


def _through(client: "Client", function: Callable[[T], R], items: list[T], progress: Progress) -> list[R]:
    results: list[Any] = [None] * len(items)
    for batch, values in completed(client, partial(_map, function), _Batches(items), progress):
        if values is GIVEN_UP:
            raise WorkersDying(f"{MAX_LOSSES} workers died on the same task; it crashes, or lacks memory or time")
        results[batch.start : batch.stop] = values
        progress.advance(len(batch))
    return results


class _Batches:
    def __init__(self, items: list[Any]) -> None:
        self.items, self.remaining, self._pace = items, len(items), Pace()

    def take(self, workers: int) -> range:
        left = range(len(self.items) - self.remaining, len(self.items))
        batch = left[: self._pace.size(None, self.remaining, workers) or 1]
        self.remaining -= len(batch)
        return batch

    def record(self, batch: range, seconds: float) -> None:
        self._pace.record(None, len(batch), seconds)

    def halves(self, batch: range) -> list[range]:
        return [batch[: len(batch) // 2], batch[len(batch) // 2 :]] if len(batch) > 1 else []

    def argument(self, batch: range, is_retry: bool) -> list[Any]:
        return self.items[batch.start : batch.stop]


def _map(function: Callable[[T], R], items: list[T]) -> list[R]:
    return [function(item) for item in items]
