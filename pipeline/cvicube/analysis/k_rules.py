"""Selectors: from the table of a sweep to k, by an index's own rule or by one that compares several k."""

import math
from collections.abc import Callable
from itertools import combinations, groupby
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from cvicube.analysis.curves import NO_K, STRONG, pick_k
from cvicube.core.arrays import Floats
from cvicube.core.caching import cached
from cvicube.core.status import Status, Undefined
from cvicube.geometry import Partition
from cvicube.indices import Index
from cvicube.indices.gap import dispersion

EDGE, RISING, NO_KNEE = "at the edge of the range", "still rising at the edge of the range", "no knee"
EXACT = "each cluster is one point, repeated"
_IN_WORDS = {"threshold": f"last at {STRONG}", "one_standard_error": "one standard error", "clear_peak": "clear peak"}
# Smaller clusters fall apart into single points, which every resample reproduces. Prediction strength halves the data.
_RESAMPLED_SIZE = {"best": 3, "threshold": 4}


class Pick(NamedTuple):
    k: int | None
    remark: str = ""


class Curve(NamedTuple):
    values: pd.Series  # by k
    rule: str  # in words
    pick: Pick
    undecided: tuple[int, ...] = ()  # the k that are about as good, the pick among them; none if it stands alone


class Selectors:
    """The rules for k, over the table of one sweep. `partition_at` gives None for a k that cannot be."""

    def __init__(self, table: xr.Dataset, partition_at: Callable[[int], Partition | None]) -> None:
        self.table, self.partition_at, self.ks = table, partition_at, table["k"].to_numpy()
        reached = table["found_k"].to_numpy() == self.ks  # a k at which fewer clusters were found is not to be picked
        self.reached = self.ks[reached] if reached.any() else self.ks

    def of_index(self, index: Index) -> Curve:
        """Read an index's column by the index's own rule."""
        column = self.table.indexes["index"].get_loc(index.name)
        values, errors = (self.table.variables[name].to_numpy()[:, column] for name in ("score", "standard_error"))
        resampled = index.kind == "relative" and index.rule in _RESAMPLED_SIZE and not index.one_cluster
        if resampled:
            most = max(2, self.table.sizes["point"] // _RESAMPLED_SIZE[index.rule])
            values = np.where((self.ks <= most) & (self.ks > (index.rule == "best")), values, np.nan)
        curve, best = pd.Series(values, self.table.indexes["k"]), "highest" if index.greater_is_better else "lowest"
        words = best if index.rule == "best" else _IN_WORDS.get(index.rule, index.rule)
        if index.kind == "internal" and self._exact_k and np.isnan(curve[self._exact_k]):
            return Curve(curve, words, Pick(self._exact_k, EXACT))  # too good to have a finite value
        pick = self.read(curve, index.rule, index.greater_is_better, resampled, errors)
        if index.rule == "clear_peak" and not (pick.k == curve.idxmax() and 1 < (pick.k or 0) < self.reached[-1]):
            words = "no clear gap" if pick.k == 1 else "most gap per cluster"
        return Curve(curve, words, pick, self._within_error(values, errors, index.rule))

    def hartigan(self) -> Curve:
        """The greatest fall of (W(k) / W(k + 1) - 1)(n - k - 1) (Hartigan, 1975)."""
        within = self._within
        values = (within / within.shift(-1) - 1) * (self.table.sizes["point"] - within.index - 1)
        return Curve(values, "greatest fall", self.read(-values.diff()))

    def krzanowski_lai(self) -> Curve:
        """The fall of k^(2/d) W on reaching k over its fall on leaving k (Krzanowski and Lai, 1988)."""
        within, whole = self._within, self.partition_at(1)
        assert whole is not None
        falls = (within * within.index ** (2 / whole.points.d)).diff().abs()
        return Curve(ratios := falls / falls.shift(-1), "highest", self.read(ratios))

    def duda_hart(self) -> Curve:
        """The first k whose next split leaves Je(2) / Je(1) above the critical value (Duda and Hart, 1973)."""
        at = self.partition_at
        splits = {k: _split(coarse, fine) for k in self.ks.tolist() if (coarse := at(k)) and (fine := at(k + 1))}
        stops = {k: float(ratio >= limit) for k, (ratio, limit) in splits.items() if k in self.reached}
        stops |= dict.fromkeys(list(stops)[-1:], 1.0)
        ratios = pd.Series({k: ratio for k, (ratio, _) in splits.items()}, dtype=float)
        return Curve(ratios, "first weak split", self.read(pd.Series(stops, dtype=float)))

    def read(
        self,
        curve: pd.Series,
        rule: str = "best",
        greater_is_better: bool = True,
        resampled: bool = False,
        errors: Floats | None = None,
    ) -> Pick:
        """Pick among the k that the algorithm reached, and remark on a pick that the range may have cut short."""
        usable = np.isin(curve.index, self.reached) & np.isfinite(curve.to_numpy())
        if not usable.any():
            raise Undefined("it has no value at any k that the algorithm reached", Status.TOO_FEW_POINTS)
        ks, values = curve.index.to_numpy()[usable], curve.to_numpy()[usable]
        errors = None if errors is None else errors[usable]
        k = int(pick_k(values, ks, rule, greater_is_better, resampled=resampled, errors=errors))
        if k == NO_K:
            too_few = ": that takes three values of k" * (len(ks) < 3)
            return Pick(None, NO_KNEE + too_few if rule == "knee" else f"never reaches {STRONG}")
        if k == 1 or k == self.reached[-1] < self.ks[-1]:  # the data's limit, not the range's
            return Pick(k)
        if rule == "clear_peak":
            return Pick(k, EDGE if k == ks[-1] or k == ks[0] > 2 else RISING * bool(values.argmax() == len(ks) - 1))
        return Pick(k, EDGE * (k in (ks[0], ks[-1])))

    def _within_error(self, values: Floats, errors: Floats, rule: str) -> tuple[int, ...]:
        """Return the k that the rule picks when any one gap moves by half its standard error, if they are several."""
        usable = np.isin(self.ks, self.reached) & np.isfinite(errors)
        if not usable.any():
            return ()
        values, errors, moves = values[usable], errors[usable], np.diag(errors[usable] / 2)
        moved = values + np.r_[moves, -moves]
        picks = np.unique(pick_k(moved, self.ks[usable], rule, True, errors=np.broadcast_to(errors, moved.shape)))
        return tuple(picks.tolist()) if len(picks) > 1 else ()

    @cached
    def _exact_k(self) -> int | None:
        """The first k at which the points of each cluster coincide, if there is one."""

        def coincide(partition: Partition, most: int) -> bool:
            return not any(partition.points.between(rows[:1], rows[-most:]).any() for rows in partition.members)

        partitions = (self.partition_at(k) for k in self.reached.tolist() if k > 1)
        return next((p.k for p in partitions if p and coincide(p, 1) and coincide(p, p.n)), None)

    @cached
    def _within(self) -> pd.Series:
        """W at consecutive k: those of the table and their neighbours, and NaN between."""
        ks = sorted({k + step for k in self.ks.tolist() for step in (-1, 0, 1)})
        known = pd.Series({k: dispersion(partition) for k in ks if (partition := self.partition_at(k))})
        return known.reindex(range(known.index[0], known.index[-1] + 1))


ACROSS_K = {rule.__name__: rule for rule in (Selectors.hartigan, Selectors.krzanowski_lai, Selectors.duda_hart)}


def widest_run(counts: pd.Series) -> range | None:
    """Return the positions of the longest run of one count above 1, by a parameter's value, if it is stable.

    A run is stable if it has four values, and either the last is 1.4 times the first or it fills half of the sweep
    from one end. Narrower ones turn up in data without clusters.
    """
    runs = [list(run) for count, run in groupby(range(len(counts)), counts.tolist().__getitem__) if count > 1]
    widest = max(runs, key=len, default=[])
    if len(widest) < 4:
        return None
    first, last = widest[0], widest[-1]
    cut_short = 2 * len(widest) >= len(counts) and (first == 0 or last == len(counts) - 1)
    return range(first, last + 1) if cut_short or counts.index[last] >= 1.4 * counts.index[first] else None


def _split(coarse: Partition, fine: Partition) -> tuple[float, float]:
    """Return Je(2) / Je(1) of the cluster that the next k splits, and the ratio below which it is really two.

    Where partitions are not nested, its halves are the two closest clusters that come mostly from the same one. The
    limit lies 3.2 standard deviations out, as Milligan and Cooper (1985) chose.
    """
    parents = [np.bincount(coarse.labels[rows]).argmax() for rows in fine.members]
    sizes, squares, d = fine.sizes, fine.centroids.squares, fine.points.d
    siblings = [
        (sizes[a] * sizes[b] / (sizes[a] + sizes[b]) * fine.centroid_distances[a, b] ** 2, a, b)
        for a, b in combinations(range(fine.k), 2)
        if parents[a] == parents[b]
    ]
    between, a, b = min(siblings, default=(0.0, 0, 0))
    within, size = squares[a] + squares[b], sizes[a] + sizes[b]
    limit = 1 - 2 / (math.pi * d) - 3.2 * (2 * (1 - 8 / (math.pi**2 * d)) / (size * d)) ** 0.5
    return within / (within + between) if between else 1.0, limit
