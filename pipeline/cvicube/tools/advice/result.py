"""What `advise` returns, and how it reads."""

import math
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from cvicube.algorithms.panel.extension import extend, placed
from cvicube.algorithms.panel.members import PANEL
from cvicube.algorithms.panel.spaces import IN_WORDS, space
from cvicube.analysis.consensus.partition import ConsensusTree
from cvicube.analysis.structure import Verdict
from cvicube.core.arrays import Ints
from cvicube.core.counts import whole_number
from cvicube.core.sampling import even_rows
from cvicube.geometry import Points
from cvicube.geometry.consensus import CoClustering
from cvicube.report import plain
from cvicube.tools.advice.clustering import Clustering
from cvicube.tools.advice.shortlist import undecided
from cvicube.tools.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_IN_CONSENSUS, _DRAWN = 30, 800  # candidates and points
_NO_CLUSTERS_FROM = 0.4


@dataclass(frozen=True, eq=False, repr=False)
class Advice(Result):
    """The recommended clustering, and what else a person should know before using it.

    Attributes
    ----------
    labels : ndarray
        One label a row, in the order of the data. All are 0 if there is no evidence of clusters.
    k : int
        The number of clusters, which is 1 unless `has_clusters`.
    expected_ari, interval
        The adjusted Rand index that the labels are expected to have with the true classes, and an 80% interval.
    pick : Clustering
        The same, with a `name` that every tool and study takes as an algorithm.
    undecided : list of int
        The numbers of clusters that are about as good as each other. It is empty when the pick has no such rival.
    coarser, finer : Clustering or None
        A grouping that nests with the pick, and whose clusters are parted by gaps too.
    runners_up : list of Clustering
        Up to three more that differ from the pick and from each other, led by those two.
    ranking : DataFrame
        Every candidate, best first. Those that found the same clustering share a rank.
    best_by_k : DataFrame
        The first of those at each k.
    structure : Verdict
        The `pvalue` and `evidence` of there being more than one population, as `null_test` gives them.
    unfamiliar : bool
        Whether the data is unlike anything in training.
    """

    labelings: Ints  # by candidate and ranked row
    structure: Verdict
    pick: Clustering
    runners_up: list[Clustering]
    unfamiliar: bool
    ranking: pd.DataFrame
    rows: Ints  # that were ranked

    references: ClassVar[tuple[str, ...]] = (
        "Brun M, Sima C, Hua J, Lowey J, Carroll B, Suh E, Dougherty ER (2007). Model-based evaluation of clustering "
        "validation measures. Pattern Recognition 40, 807-824.",
    )

    @property
    def labels(self) -> Ints:
        return self.pick.labels

    @property
    def k(self) -> int:
        return self.pick.k

    @property
    def has_clusters(self) -> bool:
        return self.k > 1

    @property
    def no_clusters(self) -> float:
        """The odds against clusters, from 0 to 1. From 0.4 the answer is that there are none."""
        odds = _NO_CLUSTERS_FROM / (1 - _NO_CLUSTERS_FROM) * math.exp(min(-self.structure.margin, 30))
        return odds / (1 + odds)

    @property
    def expected_ari(self) -> float:
        return self.pick.expected_ari

    @property
    def interval(self) -> tuple[float, float]:
        return self.pick.interval

    @property
    def undecided(self) -> list[int]:
        return undecided(self.ranking) if self.has_clusters else []

    @property
    def coarser(self) -> Clustering | None:
        return next((one for one in self.runners_up if one.role == "coarser"), None)

    @property
    def finer(self) -> Clustering | None:
        return next((one for one in self.runners_up if one.role == "finer"), None)

    @property
    def best_by_k(self) -> pd.DataFrame:
        return self.ranking.drop_duplicates("k").set_index("k").sort_index()

    def labels_at(self, k: int) -> Ints:
        """Return each row's label in the best candidate with k clusters."""
        if whole_number("k", k, 1) in (1, self.k):
            return self.labels.copy() if k > 1 else np.zeros_like(self.labels)
        if k not in self.best_by_k.index:
            raise ValueError(f"no candidate has k = {k}; there are some at k = {plain.in_words(self.best_by_k.index)}")
        name, row, own = self.best_by_k.loc[k, ["name", "row", "own"]]
        where = space(self._sample, "given" if own else PANEL[name][1])
        return extend(self.request.points, self.rows, self.labelings[row], where)

    @property
    def verdict(self) -> str:
        if not self.has_clusters:
            return (
                f"No evidence of clusters (p = {self.structure.pvalue:.2g}). {self.structure.evidence} There may still "
                "be some that are too faint, small or few to see."
            )
        return f"Recommended: {self.k} clusters, by {self.pick.name}. {self.assessment}"

    @property
    def assessment(self) -> str:
        """Where the pick was made, how good it is, what else is as good, and the evidence of clusters at all."""
        (low, high), where = self.interval, IN_WORDS.get(self.pick.space)
        expected = (
            f"Expected agreement with the truth (adjusted Rand index): {self.expected_ari:.2f}, with an 80% interval "
            f"of {low:z.2f} to {high:.2f}."
        )
        made = [f"It sees the data {where}."] if where else []
        rivals = [f"k is undecided: {plain.in_words(self.undecided)} are about as good."] if self.undecided else []
        levels = [f"A {one.role} grouping into {one.k} is real too." for one in (self.coarser, self.finer) if one]
        clustered = f"One population is unlikely (p = {self.structure.pvalue:.2g})."
        return " ".join([*made, expected, *rivals, *levels, clustered, self.structure.evidence])

    @property
    def method(self) -> str:
        ks = self.ranking["k"]
        tested = "The hypothesis of one population was tested against simulated single populations of many kinds"
        ranked = (
            f" {self.ranking.index.max():,} clusterings with {ks.min()} to {ks.max()} clusters were ranked by neural "
            "networks that had learned, from simulated and labelled real data, to predict agreement with the true "
            f"classes, in the manner of Brun et al. (2007). The best was {self.pick.name}."
        )
        return f"{tested} (p = {self.structure.pvalue:.2g})." + ranked * self.has_clusters

    def tables(self) -> dict[str, pd.DataFrame]:
        def row(role: str, name: str, k: int, expected: float, low: float, high: float, sizes: str = "") -> tuple:
            return role, name, k, f"{expected:z.2f}", f"{low:z.2f} to {high:.2f}", sizes

        rows = []
        for one in [self.pick] * self.has_clusters + self.runners_up:
            sizes = textwrap.shorten(" ".join(map(str, one.sizes)), 40, placeholder=" ...")
            sizes += " (lopsided)" * one.lopsided
            rows.append(row(one.role, one.name, one.k, one.expected_ari, *one.interval, sizes))
        rows += [row(f"yours, rank {rank}", *own) for rank, *own in self._own.drop(columns="score").itertuples()]
        titles = ["", "candidate", "k", "ARI", "80% interval", "sizes"]
        return {"Candidates": pd.DataFrame(rows, None, titles).set_index("")}

    def facts(self) -> dict[str, Any]:
        about = self._attributes("has_clusters", "no_clusters", "undecided", "unfamiliar", "labels")
        others = {"runners_up": [one.to_dict() for one in self.runners_up], "own": self._own}
        return self.pick.to_dict() | about | {"pvalue": self.structure.pvalue} | others

    def plot(self, *, ax: "Axes | None" = None) -> "Figure":
        """Draw the pick and the runners-up on the data, and the best expected agreement at each k."""
        from cvicube.report.figures.advice import Panel, advice

        sample = self._sample
        is_flat = sample.has_coordinates and sample.d <= 2

        def panel(one: Clustering) -> Panel:
            drawn = sample if is_flat else space(sample, one.space).points
            expected = f"expected ARI {one.expected_ari:z.2f} ({one.interval[0]:z.2f} to {one.interval[1]:.2f})"
            title = f"k = {one.k}\n{one.name}\n{expected}" if one.k > 1 else "no evidence of clusters"
            return Panel(f"{one.role.capitalize()}: {title}", drawn.X[:, :2], one.labels[self.rows], not is_flat)

        return advice([panel(one) for one in (self.pick, *self.runners_up)], self.best_by_k, self.k, ax)

    def figures(self) -> dict[str, Callable[["Axes"], object]]:
        caption = "How often the best candidates put each two points together. The frames are the pick's clusters."
        return super().figures() | {caption: self._draw_consensus}

    def space(self, rows: Ints) -> tuple[Points, str]:
        return placed(self.request.points, self.pick.space).subset(rows), IN_WORDS.get(self.pick.space, "")

    def _draw_consensus(self, ax: "Axes") -> "Axes":
        from cvicube.report.figures.consensus import heatmap

        best = self.ranking["row"][~self.ranking.index.duplicated()].to_numpy()[:_IN_CONSENSUS]
        drawn = even_rows(len(self.rows), _DRAWN)
        counts, labels = CoClustering(self.labelings[best][:, drawn]), self.labels[self.rows[drawn]]
        order = ConsensusTree(counts, np.arange(len(drawn))).ordered(labels)
        title = f"Consensus of the best {len(best)} candidates"
        return heatmap(counts.between(order, order), labels[order], title, ax, among="candidates")

    @property
    def _sample(self) -> Points:
        return self.request.points.subset(self.rows)

    @property
    def _own(self) -> pd.DataFrame:
        return self.ranking[self.ranking["own"]].drop_duplicates("name").drop(columns=["row", "own"])
