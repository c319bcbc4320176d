"""The table of one algorithm at every k. What is slow is computed on a sample, and references one at a time."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from inspect import signature
from itertools import product
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from cvicube.algorithms import Algorithm
from cvicube.algorithms.rotation import compact
from cvicube.analysis.table import all_fitted, index_coords, tabulate
from cvicube.core.arrays import Floats
from cvicube.core.status import Status, Undefined
from cvicube.execution import spread
from cvicube.geometry import Partition, Points, Splits
from cvicube.indices import Index
from cvicube.indices.defaults import cost_of, too_costly
from cvicube.indices.gap import dispersion, gap, gap_and_error, gap_flat, reference_sampler
from cvicube.study.engine import fit_whole

if TYPE_CHECKING:
    from distributed import Client

MAX_PAIRED_POINTS = 30_000


def sweep_k(
    data: Splits,
    sample: Splits,
    algorithm: Algorithm,
    ks: list[int],
    indices: Sequence[Index],
    client: "Client | None" = None,
) -> xr.Dataset:
    """Return the table by k, with each gap's `standard_error`. `sample` is `data`, or the part for what is slow."""
    candidates = [replace(algorithm, k=k, swept=k) for k in ks]
    is_part = sample.points.n < data.points.n
    slow = [one for one in indices if one.kind == "relative" or (is_part and _is_slow(one, data.points, ks))]
    gaps = [one for one in slow if one.function in (gap, gap_flat) and data.points.metric == "euclidean"]
    resampled = [one for one in slow if one not in gaps]
    small = compact(sample, algorithm) if slow else sample

    table = all_fitted(tabulate(data, candidates, [one for one in indices if one not in slow], client))
    parts = [table]
    if resampled:
        stand_in = small if all(one.needs == "distances" for one in resampled) else sample
        parts.append(all_fitted(tabulate(stand_in, candidates, resampled, client, "resampling")))
    shape, place = (len(ks), len(indices)), {one.name: column for column, one in enumerate(indices)}
    cells = {"score": np.full(shape, np.nan), "status": np.full(shape, Status.OK, np.uint8)}
    cells |= {"reason": np.full(shape, "", object), "standard_error": np.full(shape, np.nan)}
    for part, name in product(parts, ["score", "status", "reason"]):
        cells[name][:, [place[one] for one in part.indexes["index"]]] = part[name].to_numpy()
    if gaps:
        # The index would draw its references again for each k. Here each is drawn once, and serves them all.
        labels = [fit_whole(small, one).labels[0] for one in candidates] if is_part else table["labels"].to_numpy()
        observed = np.array([dispersion(Partition(small.points, one)) for one in labels])
        for one in gaps:
            figures = gap_and_error(observed, _references(one, sample, small, candidates, client))
            cells["score"][:, place[one.name]], cells["standard_error"][:, place[one.name]] = figures
    sampled = np.array([is_part and one in slow for one in indices], bool)
    table = table.drop_dims("index").assign_coords(index_coords(indices) | {"sampled": ("index", sampled)})
    table = table.assign({name: (("algorithm", "index"), values) for name, values in cells.items()})
    return table.assign_coords(k=("algorithm", ks)).swap_dims(algorithm="k")


def partitions(table: xr.Dataset, data: Splits, algorithm: Algorithm) -> Callable[[int], Partition | None]:
    """Return a function that gives the partition at any k, from the table or beside it; None if there is no such k."""

    @cache
    def at(k: int) -> Partition | None:
        if k in table.indexes["k"]:
            return Partition(data.points, table["labels"].sel(k=k).to_numpy())
        if not 1 <= k < data.points.n:
            return None
        return Partition(data.points, fit_whole(data, replace(algorithm, k=int(k))).labels[0])

    return at


def _is_slow(index: Index, points: Points, ks: list[int]) -> bool:
    cheap = {"points", "matrices", *(["pairs"] if points.n <= MAX_PAIRED_POINTS else [])}
    return cost_of(index) not in cheap - too_costly(points, sum(ks))


def _references(
    index: Index, sample: Splits, small: Splits, candidates: list[Algorithm], client: "Client | None"
) -> Floats:
    """Return W by reference and candidate."""
    settings = {name: one.default for name, one in signature(index.function).parameters.items()} | dict(index.params)
    box, count = settings.get("box"), settings["references"]

    def compute() -> Floats:
        sampler = reference_sampler(sample if box == "features" else small, box)

        def of_reference(number: int) -> list[float]:
            drawn = compact(sampler(number), candidates[0])
            return [dispersion(Partition(drawn.points, fit_whole(drawn, one).labels[0])) for one in candidates]

        return np.array(spread(of_reference, range(count), client, f"{index.name} references"))

    try:
        return sample.shared(("references by k", box, count), compute)
    except Undefined as reason:
        raise ValueError(f"{candidates[0].name} cannot cluster the references of {index.name}: {reason}") from None
