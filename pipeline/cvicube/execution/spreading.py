"""A parallel map, for tools that repeat something over draws."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from cvicube.execution.pace import Pace
from cvicube.execution.pool import MAX_LOSSES, Pool, WorkersDying
from cvicube.execution.progress import Progress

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
    pace, sent = Pace(), 0
    with Pool(client, partial(_map, function)) as pool:
        while progress.done < len(items):
            while sent < len(items) and len(pool.running) < 2 * pool.workers:
                batch = slice(sent, sent + (pace.size(None, len(items) - sent, pool.workers) or 1))
                pool.submit((batch, 0), items[batch])
                sent = batch.stop
            for (batch, losses), values, seconds, lost in pool.outcomes():
                if not lost:
                    results[batch] = values
                    pace.record(None, len(values), seconds)
                    progress.advance(len(values))
                elif losses + 1 < MAX_LOSSES:
                    pool.submit((batch, losses + 1), items[batch])
                else:
                    raise WorkersDying(
                        f"{MAX_LOSSES} workers died on the same task; it crashes, or lacks memory or time"
                    )
    return results


def _map(function: Callable[[T], R], items: list[T]) -> list[R]:
    return [function(item) for item in items]
