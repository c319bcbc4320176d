"""Selectors: from the table of a sweep to k, by an index's own rule or one that compares several k."""

import math
from collections.abc import Callable
from itertools import combinations, groupby
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from cvicube.analysis.curves import STRONG, pick_k
from cvicube.core.status import Status, Undefined
from cvicube.geometry import Partition
from cvicube.indices import Index
from cvicube.indices.gap import dispersion

EDGE, RISING, NO_KNEE = "at the edge of the range", "still rising at the edge of the range", "no knee"
_IN_WORDS = {"threshold": f"last at {STRONG}", "one_standard_error": "one standard error", "clear_peak": "clear peak"}

Partitions = Callable[[int], Partition | None]  # at any k; None where there can be none


class Pick(NamedTuple):
    k: int | None
    remark: str = ""


class Curve(NamedTuple):
    values: pd.Series  # by k
    rule: str  # in words
    pick: Pick


def of_index(table: xr.Dataset, index: Index) -> Curve:
    """Read an index's column of the table by the index's own rule."""
    values, errors = (table[name].sel(index=index.name).to_pandas() for name in ("score", "standard_error"))
    resampled = index.kind == "relative" and index.rule == "best" and not index.one_cluster
    values = values.where(values.index > resampled)  # one cluster is always reproduced
    pick = read(table, values, index.rule, index.greater_is_better, resampled, errors)
    best = "highest" if index.greater_is_better else "lowest"
    return Curve(values, best if index.rule == "best" else _IN_WORDS.get(index.rule, index.rule), pick)


def hartigan(table: xr.Dataset, at: Partitions) -> Curve:
    """The greatest fall of (W(k) / W(k + 1) - 1)(n - k - 1) (Hartigan, 1975)."""
    within = _within(table, at)
    values = (within / within.shift(-1) - 1) * (table.sizes["point"] - within.index - 1)
    return Curve(values, "greatest fall", read(table, -values.diff()))


def krzanowski_lai(table: xr.Dataset, at: Partitions) -> Curve:
    """The fall of k^(2/d) W on reaching k over its fall on leaving k (Krzanowski and Lai, 1988)."""
    within, whole = _within(table, at), at(1)
    assert whole is not None
    falls = (within * within.index ** (2 / whole.points.d)).diff().abs()
    return Curve(ratios := falls / falls.shift(-1), "highest", read(table, ratios))


def duda_hart(table: xr.Dataset, at: Partitions) -> Curve:
    """The first k whose next split leaves Je(2) / Je(1) above the critical value (Duda and Hart, 1973)."""
    splits = {k: _split(coarse, fine) for k in table["k"].to_numpy() if (coarse := at(k)) and (fine := at(k + 1))}
    ratios, limits = pd.DataFrame(splits, ["ratio", "limit"], dtype=float).T.pipe(lambda t: (t["ratio"], t["limit"]))
    stops = (ratios >= limits).reindex(_reached(table)).dropna().astype(float)
    stops.iloc[-1:] = 1.0
    return Curve(ratios, "first weak split", read(table, stops))


ACROSS_K = {rule.__name__: rule for rule in (hartigan, krzanowski_lai, duda_hart)}


def read(
    table: xr.Dataset,
    values: pd.Series,
    rule: str = "best",
    greater_is_better: bool = True,
    resampled: bool = False,
    errors: pd.Series | None = None,
) -> Pick:
    """Pick among the k that the algorithm reached, and remark on a pick that the range may have cut short."""
    reached = _reached(table)
    values = values.reindex(reached)
    if (values := values[np.isfinite(values)]).empty:
        raise Undefined("it has no value at any k that the algorithm reached", Status.TOO_FEW_POINTS)
    ks, margins = values.index.to_numpy(), None if errors is None else errors[values.index].to_numpy()
    k = int(pick_k(values.to_numpy(), ks, rule, greater_is_better, resampled=resampled, errors=margins))
    if not k:
        too_few = ": that takes three values of k" * (len(ks) < 3)
        return Pick(None, NO_KNEE + too_few if rule == "knee" else f"never reaches {STRONG}")
    if k == 1 or k == reached[-1] < table["k"][-1]:  # the data's limit, not the range's
        return Pick(k)
    if rule == "clear_peak":
        return Pick(k, EDGE if k == ks[-1] or k == ks[0] > 2 else RISING * bool(values.idxmax() == ks[-1]))
    return Pick(k, EDGE * (k in (ks[0], ks[-1])))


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


def _reached(table: xr.Dataset) -> list[int]:
    """A k at which the algorithm found fewer clusters is not one to recommend."""
    ks = table["k"].to_numpy()
    return ks[table["found_k"].to_numpy() == ks].tolist() or ks.tolist()


def _within(table: xr.Dataset, at: Partitions) -> pd.Series:
    """Return W at consecutive k: those of the table and their neighbours, and NaN between."""
    ks = sorted({k + step for k in table["k"].to_numpy().tolist() for step in (-1, 0, 1)})
    known = pd.Series({k: dispersion(partition) for k in ks if (partition := at(k))})
    return known.reindex(range(known.index[0], known.index[-1] + 1))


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
