"""How far a store has got."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cvicube.core.status import Status
from cvicube.store.lock import holder
from cvicube.store.reading import Damaged, Reader


@dataclass
class Summary:
    name: str
    shape: tuple[int, ...]
    failures: dict[str, list[Any]]
    """Each message, with the model, sigma2, realization and algorithm where it was first seen."""
    driver: str | None = None
    """Who is writing the store now."""
    done: int = 0
    """Cells with no value pending or failed."""
    failed: int = 0
    undefined: int = 0
    """Values, not cells."""
    damage: list[str] = field(default_factory=list)

    @property
    def cells(self) -> int:
        return math.prod(self.shape[:4])

    @property
    def pending(self) -> int:
        return self.cells - self.done - self.failed

    def count(self, status: NDArray[np.uint8]) -> None:
        """Add statuses whose last axis is the index."""
        failed = (status == Status.FAILED.value).any(axis=-1)
        self.failed += int(np.count_nonzero(failed))
        self.done += int(np.count_nonzero(status.all(axis=-1) & ~failed))
        self.undefined += int(np.count_nonzero(status > Status.FAILED.value))


def summarize(path: str | Path, verify: bool = False) -> Summary:
    """Count a store's cells from their statuses. With `verify`, read every value too, to test its checksum."""
    reader = Reader(path)
    summary = Summary(reader.layout.study["name"], reader.layout.shape, reader.messages.failures, holder(reader.path))
    for tile in reader.chunk_files():
        try:
            summary.count(reader.verified(tile)["status"] if verify else reader.read("status", tile))
        except Damaged as error:
            summary.damage.append(str(error))
    return summary
