"""What a run would cost."""

import math
from collections import Counter
from collections.abc import Hashable
from functools import partial
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from cvicube.execution.plan import cells, kind
from cvicube.execution.pool import timed
from cvicube.store import missing_from
from cvicube.study import Block, Study, evaluate

SAMPLING_SECONDS = 10


class Estimate(NamedTuple):
    cells: int
    """Those that the store lacks."""
    cpu_seconds: float
    store_bytes: int


def estimate(study: Study, store: str | Path | None = None) -> Estimate:
    """Time a few realizations of each kind of missing block in this process, and scale up. Nothing is written."""
    missing = missing_from(store, study)
    counts, samples = Counter[Hashable](), {}
    for block in missing:
        counts[kind(block)] += cells(block)
        samples[kind(block)] = block._replace(realizations=block.realizations[:1])
    seconds, timed_cells, deadline = 0.0, 0, math.inf
    for sampled, count in counts.most_common():
        seconds += count * _seconds_per_cell(study, samples[sampled])
        timed_cells += count
        deadline = min(deadline, monotonic() + SAMPLING_SECONDS)
        if monotonic() > deadline:
            break
    total = counts.total()
    return Estimate(total, seconds * total / max(timed_cells, 1), study.cells * (8 * len(study.indices) + 8))


def _seconds_per_cell(study: Study, block: Block) -> float:
    """Take the better of two tries, as the first may compile kernels."""
    return min(timed(partial(evaluate, study), block)[1] for _ in range(2)) / cells(block)
