"""One data set, clustered at every k."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cvicube.algorithms import Algorithm, Fit
from cvicube.analysis.k_rules import gap
from cvicube.core.arrays import Floats, Ints
from cvicube.core.caching import cached
from cvicube.core.seeds import rng_for, seed_for
from cvicube.core.status import Undefined
from cvicube.execution import spread
from cvicube.geometry import Partition, Points, Resampling, Splits
from cvicube.indices import Index, Scores, measure
from cvicube.indices.defaults import cost_of, too_costly
from cvicube.models import Model
from cvicube.models.nulls import Box, flat_null, uniform_null
from cvicube.tools.repeating import compact

FLAT_REFERENCES = 30
MAX_PAIRED_POINTS = 30_000


class Clustering(NamedTuple):
    labels: Ints
    note: str | None
    scores: Scores


@dataclass
class Sweep:
    """`sample` is `data`, or a part of it for what is slow. The statistics that rules ask for are computed once."""

    data: Splits
    sample: Splits
    algorithm: Algorithm
    ks: list[int]
    references: int
    box: Box
    client: Any

    def score(self, indices: Sequence[Index]) -> dict[str, dict[int, float | Exception]]:
        """Cluster the data at every k. Return each index's value there, or why it has none."""
        on_sample = [index for index in indices if self.is_sampled(index) or index.kind == "relative"]
        on_data = [index for index in indices if index not in on_sample]
        self.clusterings = self._cluster(self.data, on_data, "clustering")
        parts = [(on_data, self.clusterings)]
        if on_sample:
            stand_in = self.small if all(index.needs == "distances" for index in on_sample) else self.sample
            parts.append((on_sample, self._cluster(stand_in, on_sample, "resampling")))
        return {
            index.name: {k: one.scores.problems.get(i, one.scores.values[i]) for k, one in clusterings.items()}
            for some, clusterings in parts
            for i, index in enumerate(some)
        }

    def is_sampled(self, index: Index) -> bool:
        points, cost = self.data.points, cost_of(index)
        cheap = {"points", "matrices", *(["pairs"] if points.n <= MAX_PAIRED_POINTS else [])}
        return self.sample is not self.data and cost not in cheap - too_costly(points, sum(self.ks))

    def _cluster(self, data: Splits, indices: Sequence[Index], label: str) -> dict[int, Clustering]:
        clusterer = self.algorithm

        def at(k: int) -> Clustering:
            fit = fit_at(data, clusterer, k)
            labels = fit.labels[0]
            again = Resampling(data, labels, lambda views: clusterer.fit(views, k).labels)
            return Clustering(labels, fit.note, measure(indices, Partition(data.points, labels), None, again))

        return dict(zip(self.ks, spread(at, self.ks, self.client, label), strict=True))

    @cached
    def small(self) -> Splits:
        return compact(self.sample, self.algorithm)

    @cached
    def around(self) -> dict[int, Partition]:
        """The partitions at each k and at its neighbours, for rules that compare them."""
        wanted = sorted({k + step for k in self.ks for step in (-1, 0, 1) if 1 <= k + step < self.data.points.n})
        labels = {k: clustering.labels for k, clustering in self.clusterings.items()}
        labels |= {k: fit_at(self.data, self.algorithm, k).labels[0] for k in wanted if k not in labels}
        return {k: Partition(self.data.points, labels[k]) for k in wanted}

    @cached
    def within(self) -> pd.Series:
        """W at consecutive k; NaN where it was not needed."""
        known = pd.Series({k: _within(partition) for k, partition in self.around.items()})
        return known.reindex(range(known.index[0], known.index[-1] + 1))

    @cached
    def gap(self) -> tuple[pd.Series, pd.Series]:
        points = self._euclidean(self.small if self.box == "principal" else self.sample)
        return self._gap(uniform_null(points.X, self.box), self.references)

    @cached
    def gap_flat(self) -> tuple[pd.Series, pd.Series]:
        return self._gap(flat_null(self._euclidean(self.small).X), FLAT_REFERENCES)

    def _euclidean(self, data: Splits) -> Points:
        _ = data.points.centred  # raises, with the reason, unless sums of squares make sense
        return data.points

    def _gap(self, null: Model, count: int) -> tuple[pd.Series, pd.Series]:
        clusterer, ks, seed = self.algorithm, self.ks, self.sample.seed

        def reference(number: int) -> Floats:
            names = seed, null.name, number
            draw = Splits(Points(null.draw(1.0, rng_for(*names))[0]), seed_for(*names))
            return _within_by_k(compact(draw, clusterer), clusterer, ks)

        references = np.array(spread(reference, range(count), self.client, f"{null.name} references"))
        gaps, errors = gap(self._observed, references)
        return pd.Series(gaps, ks), pd.Series(errors, ks)

    @cached
    def _observed(self) -> Floats:
        if self.sample is self.data:
            return np.array([_within(Partition(self.data.points, one.labels)) for one in self.clusterings.values()])
        return _within_by_k(self.small, self.algorithm, self.ks)


def fit_at(data: Splits, clusterer: Algorithm, k: int) -> Fit:
    """Cluster the whole. One cluster needs no algorithm, and not every algorithm accepts k = 1."""
    try:
        return clusterer.fit(data.whole, k) if k > 1 else Fit(np.zeros((1, data.points.n), np.int64))
    except Undefined as reason:
        raise ValueError(f"{clusterer.name} cannot cluster this data: {reason}") from None


def _within_by_k(data: Splits, clusterer: Algorithm, ks: list[int]) -> Floats:
    return np.array([_within(Partition(data.points, fit_at(data, clusterer, k).labels[0])) for k in ks])


def _within(partition: Partition) -> float:
    """Return W. Clusters of duplicates get a trace above zero, so that logs and ratios stay finite."""
    return max(partition.within_ss, 1e-24 * partition.points.total_ss, math.ulp(0))
