"""What `advise` returns, and how it reads."""

import math
import textwrap
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd
import xarray as xr

from cvicube.analysis.ranker.spaces import space
from cvicube.core.arrays import Ints
from cvicube.report import plain
from cvicube.tools.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Clustering:
    """A candidate: a label for every row, and the adjusted Rand index that it is expected to have with the truth."""

    name: str
    labels: Ints
    expected_ari: float = math.nan
    interval: tuple[float, float] = (math.nan, math.nan)  # 80%
    space: str = "given"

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
        about = {name: getattr(self, name) for name in ("name", "k", "sizes", "lopsided", "expected_ari")}
        return plain.json_types(about | {"interval": self.interval if self.k > 1 else None})


@dataclass(frozen=True, eq=False, repr=False)
class Advice(Result):
    """The recommended clustering, and what else a person should know before using it."""

    candidates: xr.Dataset  # by feature, with the labels of the rows that were ranked
    pick: Clustering
    runners_up: list[Clustering]  # the next best that differ from the pick and from each other
    no_clusters: float  # the ranker's probability that the data has none
    unfamiliar: bool  # whether the data is unlike anything in training
    ranking: pd.DataFrame  # every candidate, best first; those that found the same clustering share a rank
    rows: Ints  # that were ranked

    @property
    def labels(self) -> Ints:
        """One label a row, in the order of the data. All are 0 if there is no evidence of clusters."""
        return self.pick.labels

    @property
    def k(self) -> int:
        return self.pick.k

    @property
    def has_clusters(self) -> bool:
        return self.k > 1

    @property
    def expected_ari(self) -> float:
        """The adjusted Rand index that the labels are expected to have with the true classes; NaN if no clusters."""
        return self.pick.expected_ari

    @property
    def interval(self) -> tuple[float, float]:
        """An 80% interval for that index."""
        return self.pick.interval

    @property
    def verdict(self) -> str:
        if not self.has_clusters:
            return "No evidence of clusters. There may still be some that are too faint, small or few to see."
        low, high = self.interval
        return (
            f"Recommended: {self.k} clusters, by {self.pick.name}. Expected agreement with the truth (adjusted Rand "
            f"index): {self.expected_ari:.2f}, with an 80% interval of {low:.2f} to {high:.2f}."
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        def row(role: str, name: str, k: int, expected: float, low: float, high: float, sizes: str = "") -> tuple:
            return role, name, k, f"{expected:.2f}", f"{low:.2f} to {high:.2f}", sizes

        rows = []
        for one in [self.pick] * self.has_clusters + self.runners_up:
            sizes = (
                textwrap.shorten(" ".join(map(str, one.sizes)), 40, placeholder=" ...") + " (lopsided)" * one.lopsided
            )
            role = "pick" if one is self.pick else "runner-up"
            rows.append(row(role, one.name, one.k, one.expected_ari, *one.interval, sizes))
        rows += [row(f"yours, rank {rank}", *own) for rank, *own in self._own().drop(columns="score").itertuples()]
        return {
            "Candidates": pd.DataFrame(rows, None, ["", "candidate", "k", "ARI", "80% interval", "sizes"]).set_index("")
        }

    def facts(self) -> dict[str, Any]:
        others = {"runners_up": [one.to_dict() for one in self.runners_up], "own": self._own()}
        return self.pick.to_dict() | self._attributes("has_clusters", "no_clusters", "unfamiliar", "labels") | others

    def plot(self, *, ax: "Axes | None" = None) -> "Figure":
        """Draw the pick and the runners-up on the data, and the best expected agreement at each k."""
        from cvicube.report.figures.advice import Panel, advice

        ranked = self.request.points.subset(self.rows)

        def panel(one: Clustering) -> Panel:
            drawn = ranked if ranked.d <= 2 else space(ranked, one.space).points
            expected = "expected ARI {:.2f} ({:.2f} to {:.2f})".format(one.expected_ari, *one.interval)
            title = f"{one.name}, k = {one.k}\n{expected}" if one.k > 1 else "no evidence of clusters"
            return Panel(title, drawn.X[:, :2], one.labels[self.rows], projected=drawn is not ranked)

        best_by_k = self.ranking.drop_duplicates("k").set_index("k").sort_index()
        return advice([panel(one) for one in (self.pick, *self.runners_up)], best_by_k, self.k, ax)

    def _own(self) -> pd.DataFrame:
        return self.ranking[self.ranking["own"]].drop_duplicates("name").drop(columns="own")
