"""Finding the blocks that cover a cube's pending values, and nothing else."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from cvicube.core.arrays import Bools
from cvicube.study import Block, Study


def whole_block(study: Study, model: int, sigma2: int, realizations: range) -> Block:
    return Block(model, sigma2, realizations, range(len(study.algorithms)), range(len(study.indices)))


def whole_study(study: Study) -> list[Block]:
    pairs = product(range(len(study.models)), range(len(study.sigma2)))
    return [whole_block(study, model, sigma2, range(study.realizations)) for model, sigma2 in pairs]


def covering(pending: Bools, model: int, sigma2: int, first: int, refit: Bools | bool = False) -> Iterator[Block]:
    """Cover a mask over (realization, algorithm, index) whose first row is the realization `first`.

    The cells in `refit` are covered too, by blocks without indices unless one of theirs is pending.
    """
    pending = np.dstack([pending, refit | pending.any(axis=-1)])
    for rows in _equal_rows(pending):
        pattern = pending[rows[0]]
        for algorithms in _equal_rows(pattern):
            indices = np.flatnonzero(pattern[algorithms[0], :-1]).tolist()
            yield Block(model, sigma2, compact([first + row for row in rows]), compact(algorithms), compact(indices))


def compact(positions: list[int]) -> Sequence[int]:
    """Return consecutive positions as a range, which takes no memory and can become a slice."""
    run = range(positions[0], positions[0] + len(positions)) if positions else range(0)
    return run if positions == list(run) else tuple(positions)


def indexer(positions: Sequence[int]) -> slice | list[int]:
    return slice(positions.start, positions.stop) if isinstance(positions, range) else list(positions)


def _equal_rows(mask: Bools) -> list[list[int]]:
    """Group the rows that have anything pending by what that is."""
    groups = defaultdict(list)
    for row in np.flatnonzero(mask.reshape(len(mask), -1).any(axis=1)).tolist():
        groups[mask[row].tobytes()].append(row)
    return list(groups.values())
