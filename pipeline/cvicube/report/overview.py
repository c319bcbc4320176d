"""One clustering of one data set, as every report shows it: where the clusters lie, and how well each point fits."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from cvicube.core.arrays import Ints
from cvicube.core.seeds import rng_for
from cvicube.geometry import Partition, Points
from cvicube.geometry.embedding import classical_scaling
from cvicube.report import style

MAX_DRAWN = 2_000  # points
MAX_NAMED = 30  # clusters in a legend or on an axis
SILHOUETTES = (
    "Rousseeuw PJ (1987). Silhouettes: a graphical aid to the interpretation and validation of cluster analysis. "
    "Computational and Applied Mathematics 20, 53-65."
)


class Overview:
    """The figures and table of a clustering, from a sample of its points. Those labelled -1 are noise, and left out."""

    def __init__(self, labels: ArrayLike, space: Callable[[Ints], tuple[Points, str]], seed: int) -> None:
        every = pd.Series(np.asarray(labels))
        placed = every[~every.isin([-1, "-1"])]
        drawn = placed.iloc[np.sort(rng_for(seed, "drawn").permutation(len(placed))[:MAX_DRAWN])]
        codes, self.names = pd.factorize(drawn, sort=True)
        points, where = space(drawn.index.to_numpy())
        self.partition, self.sizes = Partition(points, codes.astype(np.int64)), placed.groupby(placed).size()
        self.scope = f" {where}".rstrip() + f", for {points.n:,} of the {len(every):,} points" * (points.n < len(every))
        self.has_silhouettes = 1 < self.partition.k < self.partition.n

    def figures(self) -> dict[str, Callable[[Axes], object]]:
        figures: dict[str, Callable[[Axes], object]] = {
            f"The {'clusters' if self.partition.k > 1 else 'data'}{self.scope}.": self.scatter
        }
        caption = f"Silhouette widths{self.scope}. A point below 0 lies closer to another cluster than to its own."
        return figures | ({caption: self.silhouettes} if self.has_silhouettes else {})

    def table(self) -> pd.DataFrame:
        """Return each cluster's size and mean silhouette, and the cluster that is nearest to most of its points."""
        p = self.partition
        nearest = [str(self.names[np.bincount(p.nearest_cluster[rows]).argmax()]) for rows in p.members]
        about = pd.DataFrame({"silhouette": p.cluster_silhouettes, "nearest": nearest}, self.names)
        return self.sizes.to_frame("size").join(about).rename_axis("cluster")

    def scatter(self, ax: Axes) -> Axes:
        """Draw the clusters on their two features, or else on the two axes that best keep the distances."""
        ax, partition, points = style.axes(ax), self.partition, self.partition.points
        if points.has_coordinates and points.metric == "euclidean" and points.d <= 2:
            X = points.X
            titles = [name if isinstance(name, str) else f"feature {i}" for i, name in enumerate(points.features, 1)]
        else:
            X = classical_scaling(points, 2)
            titles = [f"principal coordinate {i}" for i in range(1, X.shape[1] + 1)]
            if points.metric == "euclidean":
                shares = X.var(axis=0) * points.n / points.total_ss
                titles = [f"PC{i} ({share:.0%} of the variance)" for i, share in enumerate(shares, 1)]
        if X.shape[1] == 1:
            X, titles = np.c_[X, np.arange(points.n)], [*titles, "row"]
        else:
            ax.set_aspect("equal", "datalim")
        size = 6 if points.n <= 200 else 3.5
        for name, rows, look in zip(self.names, partition.members, style.series(partition.k), strict=True):
            ax.plot(*X[rows].T, ls="", ms=size, mew=0, alpha=0.8, label=f" {style.short(name)}", **look)
        ax.set(xlabel=style.short(titles[0]), ylabel=style.short(titles[1]))
        if 1 < partition.k <= MAX_NAMED:
            place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "ncols": 1 + partition.k // 17}
            ax.legend(title="cluster", frameon=False, fontsize=style.SMALL, markerscale=7 / size, **place)
        return ax

    def silhouettes(self, ax: Axes) -> Axes:
        """Draw each point's silhouette width, cluster by cluster, on the whole scale from -1 to 1."""
        ax, partition, widths = style.axes(ax), self.partition, self.partition.silhouette_widths
        ends = np.cumsum(partition.sizes + max(0.5, 0.012 * partition.n))
        for rows, end, look in zip(partition.members, ends, style.series(partition.k), strict=True):
            edges = end - np.arange(len(rows) + 1)[::-1]
            ax.stairs(np.sort(widths[rows])[::-1], edges, orientation="horizontal", fill=True, color=look["color"])
        ax.axvline(0, color=style.GREY, lw=0.8)
        ax.axvline(widths.mean(), color=style.INK, lw=1, ls="--", label=f"mean of all points, {widths.mean():.2f}")
        step = 1 + partition.k // (MAX_NAMED + 1)
        ax.set_yticks((ends - partition.sizes / 2)[::step], list(map(style.short, self.names))[::step])
        ax.set(xlim=(-1, 1), ylim=(ends[-1], 0), xlabel="silhouette width", ylabel="cluster")
        ax.legend(frameon=False, fontsize=style.SMALL, loc="upper left")
        return ax
