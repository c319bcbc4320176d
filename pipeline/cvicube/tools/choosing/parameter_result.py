"""The result of a sweep of one parameter, and how it reads."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from cvicube.core.arrays import Ints
from cvicube.core.caching import cached
from cvicube.report import plain
from cvicube.tools.choosing.result import ADVISE
from cvicube.tools.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

WIDEST_RANGE = "widest_range"


@dataclass(frozen=True, eq=False, repr=False)
class StableRange(Result):
    """What `stable_range` returns: every step of a sweep with its scores, and the one that is picked.

    Attributes
    ----------
    value, k, labels
        The parameter's picked value, and the clusters there. If there are none, `k` is 1 and `value` is None.
    low, high
        The ends of the range around that value over which the number of clusters holds.
    scores : DataFrame
        By the parameter's value: the number of `clusters`, and each index.
    counts : Series
        The number of clusters alone.
    tree : DataFrame
        How the clusters split: a row for the points that a `cluster` at one step has from a `parent` at the step
        before, with their number and their `share` of the cluster.
    candidates : xarray.Dataset
        The table behind all this, with each step's labels.
    """

    candidates: xr.Dataset
    algorithm: str
    headline: str
    scores: pd.DataFrame
    step: int | None  # the position of the pick

    @property
    def parameter(self) -> str:
        return str(self.scores.index.name)

    @property
    def counts(self) -> pd.Series:
        return self.scores["clusters"]

    @property
    def value(self) -> Any:
        return None if self.step is None else self._values[self.step]

    @property
    def low(self) -> Any:
        return None if self.step is None else self._values[self._run[0]]

    @property
    def high(self) -> Any:
        return None if self.step is None else self._values[self._run[-1]]

    @property
    def k(self) -> int:
        return 1 if self.step is None else int(self.counts.iloc[self.step])

    @property
    def labels(self) -> Ints:
        return np.zeros(self.request.points.n, np.int64) if self.step is None else self.labels_at(self.value)

    def labels_at(self, value: Any) -> Ints:
        """Return each row's cluster at one of the swept values."""
        spellings = list(map(_spelt, self._values))
        if value not in self._values and _spelt(value) not in spellings:
            raise ValueError(f"{self.parameter} = {value!r} was not swept; choose from {', '.join(spellings[:50])}")
        step = self._values.index(value) if value in self._values else spellings.index(_spelt(value))
        return self.candidates["labels"][step].to_numpy().copy()

    @cached
    def tree(self) -> pd.DataFrame:
        labels, steps, edges = self.candidates["labels"].to_numpy(), range(len(self.scores)), []
        for before, step in pairwise(steps if self.counts.iloc[0] <= self.counts.iloc[-1] else steps[::-1]):
            both = pd.DataFrame({"cluster": labels[step], "parent": labels[before]}).value_counts(sort=False)
            part = both.sort_index().rename("points").reset_index()
            part["share"] = part["points"] / np.bincount(labels[step])[part["cluster"]]
            edges.append(part.set_axis(self.scores.index[[step] * len(part)]))
        return pd.concat(edges)

    @property
    def verdict(self) -> str:
        name, values = self.parameter, list(map(_spelt, self._values))
        is_numeric = self.scores.index.dtype.kind in "if"
        if self.step is None:
            swept = f"with {name} from {values[0]} to {values[-1]}, {self.algorithm} finds"
            found = {WIDEST_RANGE: "no stable number of clusters above 1", ADVISE: "nothing that shows real clusters"}
            return f"k = 1: {swept} {found.get(self.headline, f'nothing that {self.headline} can score')}."
        value, span = values[self.step], f"{name} from {values[self._run[0]]} to {values[self._run[-1]]}"
        if self.headline == WIDEST_RANGE:
            said = f"k = {self.k}: {self.algorithm} finds that many with {span}, the widest stable range. "
            said += f"The labels are those at {name} = {value}."
        else:
            judge = "the ranker of advise" if self.headline == ADVISE else self.headline
            said = f"k = {self.k}: {self.algorithm} with {name} = {value}, the best of {len(values)} steps by {judge}."
            said += f" It finds that many with {span}." * (is_numeric and len(self._run) > 1)
        at_edge = {0, len(values) - 1} & set(self._run if self.headline == WIDEST_RANGE else [self.step])
        edge = " That reaches the edge of the sweep, so try values beyond it."
        return f"{said}{edge * bool(at_edge and is_numeric)} {plain.describe_sizes(self.labels)}"

    @property
    def method(self) -> str:
        rule = {WIDEST_RANGE: "the widest range with one number of clusters", ADVISE: "the ranker of advise"}
        values = ", ".join(map(_spelt, self._values))
        return (
            f"They were clustered by {self.algorithm} with {self.parameter} = {values}, and the value was chosen by "
            f"{rule.get(self.headline, self.headline)}."
        )

    def to_frame(self, value: Any = None) -> pd.DataFrame:
        """Return each row's `cluster`, by its id, at the picked value or at another."""
        return pd.DataFrame(
            {"cluster": self.labels if value is None else self.labels_at(value)}, self.request.points.ids
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        table = self.scores.rename(index=_spelt)
        table[""] = ["picked" * (step == self.step) for step in range(len(table))]
        if self.headline != WIDEST_RANGE:
            return {"Steps": table}
        runs = [run for _, run in table.groupby((self.counts.diff() != 0).cumsum().to_numpy())]
        spans = pd.Index([" to ".join(dict.fromkeys(run.index[[0, -1]])) for run in runs], name=self.parameter)
        middles = pd.concat([run.iloc[[(len(run) - 1) // 2]] for run in runs]).set_axis(spans)
        middles.insert(1, "values", list(map(len, runs)))
        return {"Ranges, with the scores at their middle": middles}

    def facts(self) -> dict[str, Any]:
        sweep = {"values": self._values, "counts": self.counts.to_numpy()}
        return self._attributes("k", "algorithm", "headline", "parameter", "low", "high", "value", "scores") | sweep

    def plot(self, ax: "Axes | None" = None) -> "Axes | Figure":
        """Draw the clusters along the sweep, with the pick shaded.

        For the widest range that is their number, and otherwise it is `plot_tree`.
        """
        from cvicube.report.figures.choosing import cluster_counts

        if self.headline != WIDEST_RANGE:
            return self.plot_tree(ax)
        return cluster_counts(self.counts, None if self.step is None else (self.low, self.high), ax)

    def plot_tree(self, ax: "Axes | None" = None) -> "Figure":
        """Draw how the clusters split from step to step, beside each step's score."""
        from cvicube.report.figures.splits import tree

        column = {ADVISE: "expected_ari", WIDEST_RANGE: self.scores.columns[:2][-1]}.get(self.headline, self.headline)
        scores = (
            self.scores[column].rename(index=_spelt).rename(plain.EXPECTED_ARI if self.headline == ADVISE else column)
        )
        return tree(self.candidates["labels"].to_numpy(), scores, self.step, ax)

    def figures(self) -> dict[str, Callable[["Axes"], object]]:
        splits = {"How the clusters split from step to step.": self.plot_tree}
        return super().figures() | (splits if self.headline == WIDEST_RANGE else {})

    @cached
    def _values(self) -> list[Any]:
        return self.scores.index.tolist()

    @cached
    def _run(self) -> Ints:
        """The positions around the pick that have its number of clusters."""
        runs = (self.counts.diff() != 0).cumsum().to_numpy()
        return np.flatnonzero(runs == runs[self.step])


def _spelt(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
