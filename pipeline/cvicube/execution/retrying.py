"""Keeping a cluster's workers fed, and running again what a lost worker held."""

from collections import deque
from collections.abc import Callable, Generator
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from cvicube.execution.pool import MAX_LOSSES, Pool
from cvicube.execution.progress import Progress, note

if TYPE_CHECKING:
    from distributed import Client

Part = TypeVar("Part")

GIVEN_UP = object()


class Work(Protocol[Part]):
    """Something to be done in parts."""

    remaining: int
    """The items that have not been taken."""

    def take(self, workers: int) -> Part: ...

    def record(self, part: Part, seconds: float) -> None: ...

    def halves(self, part: Part) -> list[Part]:
        """Return smaller parts that make up this one, or nothing if it is a single item."""

    def argument(self, part: Part, is_retry: bool) -> Any:
        """Return what the function is called with."""


def completed(
    client: "Client", function: Callable[[Any], Any], work: Work[Part], progress: Progress
) -> Generator[tuple[Part, Any], None, None]:
    """Yield each part with the function's result, as they come.

    A part whose worker is lost runs again. If that worker is lost too, the part may be too much for a job's time or
    memory, so it is halved, down to a single item. One that loses `MAX_LOSSES` workers comes with `GIVEN_UP`.
    """
    again: deque[tuple[Part, int]] = deque()
    suspects = 0
    with Pool(client, function) as pool:
        while again or work.remaining or pool.running:
            # A part waiting behind a suspect would share the blame, so none waits while there are any.
            while (again or work.remaining) and len(pool.running) < (1 if suspects else 2) * pool.workers:
                part, losses = again.popleft() if again else (work.take(pool.workers), 0)
                pool.submit((part, losses), work.argument(part, losses > 0))
            progress.advance(0)
            for (part, losses), result, seconds, lost in pool.outcomes():
                suspects -= losses > 1
                if not lost:
                    if not losses:
                        work.record(part, seconds)
                    yield part, result
                    continue
                # A worker takes several parts with it, and jobs end together. All that is told once.
                if not losses and not again and not any(before for _, (_, before) in pool.running.values()):
                    note("A worker was lost. Its work will run again.")
                retries = [(half, 2) for half in work.halves(part)] if losses else []
                if not retries and losses + 1 >= MAX_LOSSES:
                    yield part, GIVEN_UP
                    continue
                again += (retries := retries or [(part, losses + 1)])
                suspects += sum(count > 1 for _, count in retries)
