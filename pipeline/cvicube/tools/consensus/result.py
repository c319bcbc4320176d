"""What `consensus` returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from cvicube.analysis.consensus import judging
from cvicube.analysis.consensus.partition import Classes, ConsensusTree
from cvicube.analysis.consensus.scheme import Scheme
from cvicube.analysis.structure.merging import ONE_POPULATION
from cvicube.core.arrays import Floats, Ints
from cvicube.core.caching import cached
from cvicube.core.sampling import even_rows
from cvicube.geometry.consensus import STEPS
from cvicube.geometry.points import MAX_MATRIX_POINTS
from cvicube.report import plain
from cvicube.tools.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DRAWN = 800  # points in a heatmap
_FIRM = 0.2  # the greatest instability of clusters that are called stable


@dataclass(frozen=True, eq=False, repr=False)
class Consensus(Result):
    """The clusters that resamples agree on, and the consensus at each k.

    Attributes
    ----------
    k : int
        The number of clusters, which may be 1. Outliers do not count as clusters.
    labels : ndarray
        A label for each point, in the order of the input.
    pvalue : float
        How often a single population looks as stable at its own best k. NaN without references.
    pac, delta_area : Series
        By k, the share of pairs with a consensus in (0.1, 0.9], and the relative gain in the area under the CDF.
    cdf : DataFrame
        The share of pairs at or below each consensus from 0 to 1, with a column for each k.
    table : DataFrame
        By k: the clusters that are not outliers, `pac`, `delta_area`, `instability`, and the test's `rcsi` and `p`.
    """

    scheme: Scheme
    trees: dict[int, ConsensusTree]
    steadiness: judging.Steadiness
    judgement: judging.Judgement | None

    references: ClassVar[tuple[str, ...]] = (
        "John C, Watson D. M3C: Monte Carlo Reference-based Consensus Clustering. Bioconductor package.",
        "Monti S, Tamayo P, Mesirov J, Golub T (2003). Consensus clustering: a resampling-based method for class "
        "discovery and visualization of gene expression microarray data. Machine Learning 52, 91-118.",
    )

    @property
    def labels(self) -> Ints:
        return self._classes.labels

    @property
    def k(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def pvalue(self) -> float:
        return float(self.judgement.pvalues.min()) if self.judgement else np.nan

    @cached
    def cdf(self) -> pd.DataFrame:
        curves = {k: tree.among_anchors.cdf for k, tree in self.trees.items()}
        return pd.DataFrame(curves, pd.Index(np.arange(STEPS + 1) / STEPS, name="consensus")).rename_axis(columns="k")

    @cached
    def pac(self) -> pd.Series:
        return pd.Series([tree.among_anchors.pac for tree in self.trees.values()], self._ks, name="pac")

    @cached
    def delta_area(self) -> pd.Series:
        areas = pd.Series([tree.among_anchors.area for tree in self.trees.values()], self._ks, name="delta_area")
        return areas.pct_change().fillna(areas)

    @cached
    def table(self) -> pd.DataFrame:
        columns = {"clusters": self.steadiness.clusters, "pac": self.pac, "delta_area": self.delta_area}
        tested = {"rcsi": self.judgement.rcsi, "p": self.judgement.pvalues} if self.judgement else {}
        return pd.DataFrame(columns | {"instability": self.steadiness.instability} | tested, self._ks)

    def matrix(self, k: int | None = None) -> Floats:
        """Return the n x n consensus at k, in the order of the input. Without k, it is the one behind `labels`."""
        rows = np.arange(n := self._n)
        if n > MAX_MATRIX_POINTS:
            raise ValueError(f"the matrix takes at most {MAX_MATRIX_POINTS:,} points, not {n:,}; use item_consensus")
        return np.ones((n, n)) if self._is_one(k) else self._tree(k).counts.between(rows, rows)

    def labels_at(self, k: int) -> Ints:
        """Return the consensus classes at k, as ConsensusClusterPlus cuts them: outliers stay classes of their own."""
        return np.zeros(self._n, np.int64) if k == 1 else self._tree(k).cut(k)

    def item_consensus(self, k: int | None = None) -> pd.DataFrame:
        """Return each point's mean consensus with each cluster: of `labels`, or of `labels_at(k)`."""
        means = self._item_consensus if k is None else self._means(k, self.labels_at(k))
        return pd.DataFrame(means, self.request.points.ids).rename_axis(columns="cluster")

    def cluster_consensus(self, k: int | None = None) -> pd.Series:
        """Return the mean consensus of the pairs within each cluster: of `labels`, or of `labels_at(k)`."""
        labels = self.labels if k is None else self.labels_at(k)
        own = pd.Series(self.item_consensus(k).to_numpy()[np.arange(len(labels)), labels], name="consensus")
        return own.groupby(labels).mean().rename_axis("cluster")

    @property
    def verdict(self) -> str:
        at, name = self._chosen, self.scheme.algorithm.name
        others = f"{self.request.options['references']} single populations with the data's covariance"
        if self.judgement and self.pvalue <= judging.LEVEL and not self.judgement.passed.any():
            return (
                f"k = 1: the structure verdict finds one population (p = {self.judgement.structure:.2g}). Clusters of "
                f"{name} are more stable than in Gaussian ones (p = {self.pvalue:.2g}), as in any flat or skewed cloud."
            )
        if self.k == 1 and (at or self.pvalue <= judging.LEVEL or self.steadiness.clusters.max() < 2):
            return f"k = 1: {name} finds no two clusters that are more than outliers. Another algorithm may find more."
        if at is None:
            said = f"k = 1: at no k are the clusters of {name} more stable than in {others} (p = {self.pvalue:.2g})."
            if self.judgement and self.judgement.structure <= judging.LEVEL:
                said += (
                    f" The structure verdict does find several (p = {self.judgement.structure:.2g}), so another "
                    "algorithm or scaling may show them; advise tries many."
                )
            return said
        row = self.table.loc[at]
        tested = f"more stable than in {others} (p = {row['p']:.2g})" if "p" in row else "the most stable, but untested"
        sentences = [f"k = {self.k}: these clusters of {name} are {tested}, with a PAC of {self.pac[at]:.3f}."]
        sentences.append(plain.describe_sizes(self.labels))
        if outliers := self._classes.outliers.sum():
            sentences.append(f"Outliers are not counted as clusters: {outliers:,} joined the nearest one.")
        if at != self.k:
            sentences.append(f"The consensus is that of the runs at k = {at}.")
        if row["instability"] > _FIRM:
            sentences.append("Resamples often disagree on them, so the borders, and k itself, are uncertain.")
        if len(self._ks) > 1 and at == self._ks[-1]:
            sentences.append("That is the largest k that was tried, so there may be more.")
        return " ".join(sentences)

    @property
    def method(self) -> str:
        scheme, references = self.scheme, self.request.options["references"]
        features = f" and {scheme.feature_share:.0%} of the features" * (scheme.feature_share < 1)
        ks = f" at k = {plain.in_words(self._ks)}" * scheme.algorithm.takes_k
        tested = (
            f" among those whose {judging.RESAMPLES} half-samples agreed better, at p ≤ {judging.LEVEL}, than in "
            f"{references} Gaussian references with the data's covariance (after John and Watson's M3C), or 1 if "
            f"a test for more than one population of any shape gave p > {ONE_POPULATION}"
        )
        return (
            f"Consensus clustering (Monti et al., 2003) ran {scheme.algorithm.name}{ks} on {scheme.resamples:,} "
            f"resamples of {scheme.share:.0%} of the points{features}. The number of clusters was the most stable one"
            f"{tested * bool(references)}. Labels come from average linkage on "
            "the consensus matrix."
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        clusters = pd.DataFrame({"size": np.bincount(self.labels)}).join(self.cluster_consensus())
        return {"By k": self.table} | ({"Consensus by cluster": clusters.rename_axis("cluster")} if self.k > 1 else {})

    def facts(self) -> dict[str, Any]:
        own = {"algorithm": self.scheme.algorithm.name, "cluster_consensus": self.cluster_consensus()}
        return self._attributes("k", "pvalue", "table", "labels") | own

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each point, by its id: its `cluster`, its `consensus` with it, and if it is an `outlier`."""
        own = self._item_consensus[np.arange(self._n), self.labels]
        return super().to_frame().assign(consensus=own, outlier=self._classes.outliers)

    def plot(self, k: int | None = None, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the consensus matrix: the share of resamples in which each two points were clustered together.

        Without `k`, it is the one behind `labels` or, if that is one cluster, the one that came nearest to more.
        """
        from cvicube.report.figures.consensus import heatmap

        rejected = k is None and self.k == 1
        k = int(self.table["instability"].idxmin()) if rejected else k
        tree, labels = self._tree(k), self.labels if k is None else self.labels_at(k)
        rows = tree.ordered(labels)
        rows = rows[even_rows(len(rows), _DRAWN)]
        title = f"Consensus at k = {k or self._chosen}" + ", which is not supported" * rejected
        title += f"\n{len(rows):,} of {self._n:,} points" * (len(rows) < self._n)
        return heatmap(tree.counts.between(rows, rows), labels[rows], title, ax)

    def figures(self) -> dict[str, Callable[["Axes"], object]]:
        from cvicube.report.figures import consensus as draw

        figures = super().figures()
        if self.judgement:
            halves = pd.DataFrame(self.judgement.halves.instability, columns=self._ks)
            caption = "Instability of half-samples: 0 if they always agree, and 1 if they agree only by chance."
            figures[caption] = lambda ax: draw.against_references(halves.iloc[0], halves.iloc[1:], self._chosen, ax)
        shares = self.table[["pac", "delta_area"]].set_axis(["PAC", "delta area"], axis=1)
        return figures | {
            "The pairs' consensus. Where a curve is flat, few are ambiguous.": lambda ax: draw.cdfs(self.cdf, ax),
            "The share of ambiguous pairs (PAC), and the relative gain in the area under the CDF.": lambda ax: (
                draw.curves(shares, self._chosen, ax)
            ),
        }

    @property
    def _n(self) -> int:
        return self.request.points.n

    @cached
    def _ks(self) -> pd.Index:
        return pd.Index(list(self.trees), name="k")

    @cached
    def _chosen(self) -> int | None:
        """The k of the runs that gave the answer."""
        passed = self.judgement.passed if self.judgement else np.ones(len(self._ks), bool)
        best = self.steadiness.best(passed)
        return None if best is None else int(self._ks[best])

    @cached
    def _classes(self) -> Classes:
        if self._chosen is None:
            return Classes(self.labels_at(1), np.zeros(self._n, bool))
        clusters = int(self.table["clusters"][self._chosen])
        return self.trees[self._chosen].without_outliers(self._chosen, clusters, self.request.points)

    @cached
    def _item_consensus(self) -> Floats:
        return self._means(None, self.labels)

    def _means(self, k: int | None, labels: Ints) -> Floats:
        if self._is_one(k):
            return np.ones((self._n, 1))
        tree = self._tree(k)
        return tree.counts.with_clusters(tree.anchors, labels[tree.anchors])

    def _is_one(self, k: int | None) -> bool:
        return (self.k if k is None else k) == 1

    def _tree(self, k: int | None) -> ConsensusTree:
        if (k := self._chosen if k is None else k) not in self.trees:
            raise ValueError(f"k = {k!r} was not tried; there is a consensus at k = {plain.in_words(self._ks)}")
        return self.trees[k]
