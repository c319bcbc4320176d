"""How well each cluster, and each point's place in it, comes back when resamples are clustered."""

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.core.caching import cached
from cvicube.core.seeds import rng_for
from cvicube.geometry.views import Views


class Stability:
    """The whole's `labels`, 0..k-1, against `found[v, i]`: the label of point i in resample v, or -1 if not drawn."""

    def __init__(self, labels: Ints, found: Ints) -> None:
        self.labels, self.found, self.k = labels, found, int(labels.max()) + 1

    @cached
    def tables(self) -> Ints:
        """[v, c, f]: how many points of cluster c were drawn for resample v and put in its cluster f."""
        width = int(self.found.max()) + 2  # the first column counts the points that were not drawn
        counts = [np.bincount(self.labels * width + row + 1, minlength=self.k * width) for row in self.found]
        return np.reshape(counts, (-1, self.k, width))[:, :, 1:]

    @cached
    def jaccard(self) -> Floats:
        """[v, c]: the Jaccard similarity of cluster c to its best match in resample v; 0 if none of it was drawn."""
        unions = self.tables.sum(axis=2)[:, :, None] + self.tables.sum(axis=1)[:, None] - self.tables
        return (self.tables / np.maximum(unions, 1)).max(axis=2)

    @cached
    def by_cluster(self) -> Floats:
        """Each cluster's mean Jaccard similarity: the `bootmean` of fpc's `clusterboot` (Hennig, 2007)."""
        return self.jaccard.mean(axis=0)

    @cached
    def by_point(self) -> Floats:
        """Each point's confidence: the mean, over the resamples that drew it, of the share of its companions there
        that are from its own cluster. Alone, it scores 1 only if it is its cluster's one point. NaN if never drawn."""
        sums = np.zeros(len(self.labels))
        for table, row in zip(self.tables, self.found, strict=True):
            companions, alone = table.sum(axis=0) - 1, table.sum(axis=1, keepdims=True) == 1
            shares = np.where(companions > 0, (table - 1) / np.maximum(companions, 1), alone)
            sums += np.where(row >= 0, shares[self.labels, row], 0.0)
        times = np.count_nonzero(self.found >= 0, axis=0)
        return sums / np.where(times > 0, times, np.nan)


def bootstrap_rows(n: int, seed: int, resample: int) -> Ints:
    """Return the distinct rows of one bootstrap sample, which is what `clusterboot` clusters."""
    return np.unique(rng_for(seed, "bootstrap", resample).integers(n, size=n))


def labels_by_point(views: Views, labels: Ints) -> Ints:
    """[v, i]: the label of point i in view v, or -1 if it is not there."""
    found = np.full((views.count, views.points.n), -1)
    np.put_along_axis(found, views.rows, labels, axis=1)
    return found
