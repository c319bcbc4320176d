"""Cutting a study's missing cells into blocks of a few seconds."""

from collections import deque
from collections.abc import Hashable, Iterable

from cvicube.execution.pace import Pace
from cvicube.study import Block

MAX_BLOCK_VALUES = 2**22


def cells(block: Block) -> int:
    return len(block.realizations) * len(block.algorithms)


def kind(block: Block) -> Hashable:
    """Blocks of one kind cost about the same for each cell."""
    return block.model, block.algorithms, block.indices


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
        self._queue: deque[tuple[Hashable, Block]] = deque()
        self._kinds: dict[Block, Hashable] = {}
        self._pace = Pace()
        self.remaining = 0
        self.has_crashed = False
        """Once a cell has, every block goes to quarantine, as a worker is slow to replace."""
        self.add(missing)

    def add(self, blocks: Iterable[Block]) -> int:
        """Queue these blocks too, and return their number of cells."""
        self._queue += (added := [(kind(block), block) for block in blocks])
        self.remaining += (count := sum(cells(block) for _, block in added))
        return count

    def take(self, workers: int) -> Block:
        """Remove and return the next block."""
        its_kind, whole = self._queue.popleft()
        untimed = min(len(whole.algorithms), -(-self.remaining // workers))  # a realization, unless that idles workers
        size = self._pace.size(its_kind, self.remaining, workers) or untimed
        block, *rest = cut(whole, min(size, MAX_BLOCK_VALUES // max(1, len(whole.indices))))
        self._queue.extendleft((its_kind, part) for part in reversed(rest))
        self._kinds[block] = its_kind
        self.remaining -= cells(block)
        return block

    def record(self, block: Block, seconds: float) -> None:
        self._pace.record(self._kinds.pop(block), cells(block), seconds)

    def halves(self, block: Block) -> list[Block]:
        return cut(block, cells(block) // 2) if cells(block) > 1 else []

    def argument(self, block: Block, is_retry: bool) -> tuple[Block, bool]:
        """Return the block, and whether to compute it in quarantine."""
        return block, is_retry or self.has_crashed
