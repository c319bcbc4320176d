"""How much work to put in one task."""

from collections.abc import Hashable

# A task costs the driver the same whatever it holds, so tasks lengthen as workers multiply.
TASK_SECONDS = 2.0
TASK_SECONDS_PER_WORKER = 0.1
MAX_GROWTH = 100


def task_seconds(workers: int) -> float:
    return max(TASK_SECONDS, TASK_SECONDS_PER_WORKER * workers)


class Pace:
    """Sizes tasks by how long the latest task of the same kind took."""

    def __init__(self) -> None:
        self._latest: dict[Hashable, tuple[int, float]] = {}

    def record(self, kind: Hashable, count: int, seconds: float) -> None:
        self._latest[kind] = count, max(seconds, 1e-6)

    def size(self, kind: Hashable, remaining: int, workers: int) -> int | None:
        """Return the number of items for the next task, or None if no task of this kind has been timed."""
        if kind not in self._latest:
            return None
        count, seconds = self._latest[kind]
        full = task_seconds(workers) * count / seconds
        # Tasks shrink towards the end, so that the workers finish together.
        share = max(remaining / (3 * workers), full / 16)
        return max(1, int(min(full, share, MAX_GROWTH * count)))
