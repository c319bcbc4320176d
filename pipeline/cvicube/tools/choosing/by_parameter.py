"""`stable_range`: a sweep of one parameter, for algorithms that find their own number of clusters."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from cvicube import algorithms
from cvicube.algorithms import Algorithm
from cvicube.algorithms.morphology import MAX_CELLS, morphology
from cvicube.analysis.k_rules import widest_run
from cvicube.analysis.table import all_fitted, tabulate
from cvicube.core.arrays import Ints
from cvicube.core.seeds import RandomState
from cvicube.geometry import Points, Splits
from cvicube.report.plain import describe_sizes
from cvicube.tools.contract import Request
from cvicube.tools.result import Result

if TYPE_CHECKING:
    from distributed import Client
    from matplotlib.axes import Axes

STEPS = 40  # in a default sweep


@dataclass(frozen=True, eq=False, repr=False)
class StableRange(Result):
    """The widest range of a parameter over which the number of clusters holds, and the clusters at its middle.

    If no range is stable, `k` is 1 and `low`, `high` and `value` are None.
    """

    candidates: xr.Dataset
    algorithm: str
    counts: pd.Series  # the number of clusters, by the parameter's value
    labels: Ints
    low: Any = None
    high: Any = None
    value: Any = None

    @property
    def k(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def parameter(self) -> str:
        return str(self.counts.index.name)

    @property
    def verdict(self) -> str:
        name, values = self.parameter, self.counts.index
        if self.value is None:
            swept = f"{name} from {values[0]:.4g} to {values[-1]:.4g}"
            return f"k = 1: with {swept}, {self.algorithm} finds no stable number of clusters above 1."
        said = (
            f"k = {self.k}: {self.algorithm} finds that many with {name} from {self.low:.4g} to {self.high:.4g}, "
            f"the widest stable range. The labels are those at {name} = {self.value:.4g}. {describe_sizes(self.labels)}"
        )
        if self.low == values[0] or self.high == values[-1]:
            said += " The range reaches the edge of the sweep, so it may go on beyond it."
        return said

    def tables(self) -> dict[str, pd.DataFrame]:
        runs = [run for _, run in self.counts.groupby((self.counts.diff() != 0).cumsum())]
        spans = [" to ".join(dict.fromkeys(f"{value:.4g}" for value in run.index[[0, -1]])) for run in runs]
        rows = [(run.iloc[0], len(run)) for run in runs]
        return {"Ranges": pd.DataFrame(rows, pd.Index(spans, name=self.parameter), ["clusters", "values"])}

    def facts(self) -> dict[str, Any]:
        sweep = {"values": self.counts.index, "counts": self.counts.to_numpy()}
        return self._attributes("k", "algorithm", "parameter", "low", "high", "value") | sweep

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the number of clusters against the parameter, with the stable range shaded."""
        from cvicube.report.figures.choosing import cluster_counts

        return cluster_counts(self.counts, None if self.value is None else (self.low, self.high), ax)


def stable_range(
    X: Any,
    algorithm: Any = "morphology",
    sweep: Mapping[str, Iterable[float]] | None = None,
    random_state: RandomState = 0,
    *,
    metric: Any = "euclidean",
    client: "Client | None" = None,
) -> StableRange:
    """Sweep a parameter, as in `sweep={"eps": [0.1, 0.2, ...]}`, and take the widest range with a constant count.

    A range's width is the number of swept values in it. "morphology" and "dbscan" have default sweeps.
    """
    request = Request("stable_range", locals())
    clusterer, data = request.algorithm(algorithm), request.data()
    if clusterer.takes_k:
        raise ValueError(f"{clusterer.name} is told its number of clusters, so sweep k with choose_k")
    name, values = _checked(sweep or _default_sweep(clusterer, data))
    table = all_fitted(tabulate(data, algorithms.expand(clusterer, sweep={name: values}), [], client, name))
    counts = pd.Series(table["found_k"], pd.Index(values, name=name), name="clusters")
    if (run := widest_run(counts)) is None:
        return StableRange(request, table, clusterer.name, counts, np.zeros(data.points.n, np.int64))
    middle = run[(len(run) - 1) // 2]
    if note := table["note"][middle].item():
        request.notes.append(f"At {name} = {values[middle]:.4g}, {note}.")
    ends = values[run[0]], values[run[-1]], values[middle]
    return StableRange(request, table, clusterer.name, counts, table["labels"][middle].to_numpy(), *ends)


def _checked(sweep: Any) -> tuple[str, list[Any]]:
    if isinstance(sweep, Mapping) and len(sweep) == 1:
        ((name, given),) = sweep.items()
        values = np.unique(list(given) if np.iterable(given) else [])
        if values.dtype.kind in "iuf" and np.isfinite(values).all() and len(values) >= 5:
            return name, values.tolist()
    raise ValueError("a sweep is one parameter and at least 5 numbers for it, as in {'eps': [0.1, 0.2, 0.3, 0.4, 0.5]}")


def _default_sweep(clusterer: Algorithm, data: Splits) -> dict[str, Any]:
    points = data.points
    if clusterer.function is morphology:
        d = int(np.count_nonzero(np.ptp(points.X, axis=0)))
        # From the coarsest grid that opening can leave anything of, to one with several cells for each point.
        finest = max(10, min((8 * points.n) ** (1 / d), MAX_CELLS ** (1 / points.d) - 1))
        return {"resolution": np.linspace(4, finest, STEPS).astype(int)}
    estimator = getattr(clusterer.function, "wrapped", None)
    if type(estimator).__name__ == "DBSCAN":
        return {"eps": _radii(points, data, (estimator.get_params() | clusterer.params)["min_samples"])}  # type: ignore[union-attr]
    raise ValueError(f"say which parameter of {clusterer.name} to sweep, and over which values")


def _radii(points: Points, data: Splits, min_samples: int) -> Any:
    """Return radii from that at which half the points are dense to that at which all are in one cluster."""
    cores = points.neighbours(max(min_samples - 1, 1)).distances[:, -1]
    trees = algorithms.algorithm("single").fit(data.whole, 1).trees
    assert trees is not None
    links = trees.heights[trees.heights > 0]
    least = max(float(np.median(cores)), links.min() / 2)
    return np.geomspace(least, 1.1 * max(links.max(), least), STEPS)
