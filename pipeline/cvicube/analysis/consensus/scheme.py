"""Which rows and features each resample holds, and its clusters at every k."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from cvicube.algorithms import Algorithm
from cvicube.core.arrays import Ints
from cvicube.core.sampling import random_rows
from cvicube.core.seeds import seed_for
from cvicube.core.status import as_undefined
from cvicube.execution.spreading import spread
from cvicube.geometry import Points, Views
from cvicube.geometry.consensus import MAX_LABEL, Short

if TYPE_CHECKING:
    from distributed import Client

MAX_LABELS = 500_000_000  # for all points, resamples and k: 1 GB
_BATCH = 10  # resamples that are fitted in one call
_BATCH_VALUES = 5_000_000


@dataclass(frozen=True)
class Scheme:
    """`ks` is `[None]` for an algorithm that finds its own number of clusters."""

    algorithm: Algorithm
    ks: list[int] | list[None]
    resamples: int
    share: float
    feature_share: float
    seed: int

    def run(self, points: Points, client: "Client | None" = None) -> Short:
        """[j, v, i]: the label of point i in resample v at the jth k, or -1 if it was not drawn."""
        return np.concatenate(spread(partial(self.cluster, points), self.batches(points), client, "resamples"), axis=1)

    def batches(self, points: Points) -> list[range]:
        """The batches depend on the data alone, so the result does not depend on the workers."""
        size = 1 + min(_BATCH - 1, _BATCH_VALUES // (points.n * max(1, len(points.features))))
        return [range(start, min(start + size, self.resamples)) for start in range(0, self.resamples, size)]

    def cluster(self, points: Points, batch: range) -> Short:
        rows = np.array([_draw(points.n, self.share, self.seed, "rows", v) for v in batch])
        if self.feature_share == 1:
            return self.labels(points, rows, None, batch.start)
        features = np.array([_draw(len(points.features), self.feature_share, self.seed, "features", v) for v in batch])
        return self.labels(points, rows, features, batch.start)

    def labels(self, points: Points, rows: Ints, features: Ints | None = None, first: int = 0) -> Short:
        """Cluster the resamples that hold `rows[v]` and `features[v]`."""
        found = np.full((len(self.ks), len(rows), points.n), -1, np.int16)
        if features is None:
            labels = self._fit(points, rows, first)
        else:
            parts = (_with_features(points.subset(its), columns) for its, columns in zip(rows, features, strict=True))
            labels = np.hstack([self._fit(part, np.arange(part.n)[None], first + v) for v, part in enumerate(parts)])
        if labels.max() > MAX_LABEL:
            raise ValueError(f"{self.algorithm.name} found over {MAX_LABEL:,} clusters, the most that consensus takes")
        np.put_along_axis(found, rows[None], labels, axis=2)
        return found

    def _fit(self, points: Points, rows: Ints, first: int) -> Ints:
        views = Views(points, rows, seed_for(self.seed, "fit", first))
        try:
            return np.stack([self.algorithm.fit(views, k).labels for k in self.ks])
        except (OSError, MemoryError):
            raise
        except Exception as problem:
            why = as_undefined("it", problem)
            raise ValueError(f"{self.algorithm.name} cannot cluster the resamples: {why}") from problem


def check_room(labels: int, options: str) -> None:
    if labels > MAX_LABELS:
        raise ValueError(f"that is {labels:,} labels to keep, and the limit is {MAX_LABELS:,}; lower {options}")


def drawn(count: int, share: float) -> int:
    """Return how many of so many a resample holds."""
    return max(1, int(count * share + 1e-9))


def _draw(count: int, share: float, *names: object) -> Ints:
    return random_rows(count, drawn(count, share), *names)


def _with_features(points: Points, columns: Ints) -> Points:
    values = points.values.iloc[:, columns] if points.metric == "gower" else points.values[:, columns]
    return points.replace(values=values, features=points.features[columns], graph=None)
