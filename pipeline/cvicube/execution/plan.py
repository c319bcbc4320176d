"""Cutting a study's missing cells into blocks of a few seconds."""

from collections import deque
from collections.abc import Hashable, Iterable

from cvicube.execution.pace import Pace
from cvicube.study import Block

MAX_BLOCK_VALUES = 2**22


def cells(*blocks: Block) -> int:
    return sum(len(block.realizations) * len(block.algorithms) for block in blocks)


def cut(block: Block, size: int) -> list[Block]:
    """Return the first `size` cells or fewer as one block, followed by the rest.

    Algorithms share work on a realization, so they are parted only when one realization is too much.
    """
    rows, columns = block.realizations, block.algorithms
    if size >= len(columns):
        count = size // len(columns)
        parts = [(rows[:count], columns), (rows[count:], columns)]
    else:
        parts = [(rows[:1], columns[:size]), (rows[:1], columns[size:]), (rows[1:], columns)]
    return [block._replace(realizations=r, algorithms=a) for r, a in parts if r]


class Plan:
    def __init__(self, missing: Iterable[Block]) -> None:
        self._queue = deque(missing)
        self._pace = Pace()
        self.remaining = cells(*self._queue)

    def take(self, workers: int) -> Block:
        """Remove and return the next block. It is one realization until its kind has been timed."""
        whole = self._queue.popleft()
        size = self._pace.size(_kind(whole), self.remaining, workers) or len(whole.algorithms)
        block, *rest = cut(whole, min(size, MAX_BLOCK_VALUES // len(whole.indices)))
        self._queue.extendleft(reversed(rest))
        self.remaining -= cells(block)
        return block

    def record(self, block: Block, seconds: float) -> None:
        self._pace.record(_kind(block), cells(block), seconds)


def _kind(block: Block) -> Hashable:
    return block.model, len(block.indices)
