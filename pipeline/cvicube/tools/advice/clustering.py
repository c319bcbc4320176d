"""One candidate, as a user sees it."""

import math
from dataclasses import dataclass
from typing import Any

from cvicube.core.arrays import Ints
from cvicube.report import plain


@dataclass(frozen=True, eq=False)
class Clustering:
    """A candidate: a label for every row, and the adjusted Rand index that it is expected to have with the truth."""

    name: str
    labels: Ints
    expected_ari: float = math.nan
    interval: tuple[float, float] = (math.nan, math.nan)  # 80%
    space: str = "given"
    role: str = "pick"  # or "coarser", "finer" or "runner-up"

    @property
    def sizes(self) -> list[int]:
        """The clusters' sizes, largest first."""
        return plain.sizes_of(self.labels)

    @property
    def k(self) -> int:
        return len(self.sizes)

    @property
    def lopsided(self) -> bool:
        """Whether one cluster holds nearly all the points, or one holds next to none."""
        return plain.is_lopsided(self.labels)

    def to_dict(self) -> dict[str, Any]:
        about = {name: getattr(self, name) for name in ("name", "role", "k", "sizes", "lopsided", "expected_ari")}
        return plain.json_types(about | {"interval": self.interval if self.k > 1 else None})
