"""The verdict on each cluster, and the features that mark them."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cvicube.report import style

_MAX_NAMED = 40  # clusters on an axis


def verdicts(clusters: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw a row for each cluster of a diagnosis, with those that merge side by side on one band."""
    ax = style.axes(ax, size=(6.5, float(np.clip(1.4 + 0.25 * len(clusters), 2.4, 9))))
    groups = pd.factorize(clusters["merged"])[0]
    clusters, sizes = clusters.iloc[np.argsort(groups, kind="stable")], np.bincount(groups)
    rows = np.arange(len(clusters))
    for place, (end, size) in enumerate(zip(sizes.cumsum()[sizes > 1], sizes[sizes > 1], strict=True)):
        ax.axhspan(end - size - 0.4, end - 0.6, color=style.FAINT, lw=0, label=None if place else "merged")
    for name, look in zip(["silhouette", "stability"], style.series(2), strict=True):
        if clusters[name].notna().any() or name == "silhouette":
            ax.plot(clusters[name], rows, ls="", ms=6, clip_on=False, label=name, **look)
    named = rows[:: 1 + len(rows) // (_MAX_NAMED + 1)]
    shown = clusters.iloc[named]
    ax.set_yticks(named, [f"{style.short(name)} ({size:,})" for name, size in shown["size"].items()])
    ax.set(xlim=(min(0, clusters["silhouette"].fillna(0).min() - 0.05), 1.03), ylim=(len(rows) - 0.5, -0.5))
    ax.set(xlabel="mean silhouette width, and mean Jaccard similarity", ylabel="cluster (points)")
    ax.grid(axis="y", color=style.GREY, lw=0.4, ls=":")
    right = ax.secondary_yaxis("right")
    right.set_ticks(named, list(map(style.short, shown["verdict"])), fontsize=style.SMALL)
    for label, verdict in zip(right.get_yticklabels(), shown["verdict"], strict=True):
        label.set_fontweight("bold" if verdict == "holds" else "normal")
    ax.legend(frameon=False, fontsize=style.SMALL, ncols=3, loc="lower left", bbox_to_anchor=(0, 1))
    return ax


def marker_effects(effects: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw effects by cluster and feature, on a scale that is even about zero."""
    ax, limit = style.axes(ax), np.abs(effects.to_numpy()).max()
    image = ax.imshow(effects, cmap=f"{style.DIVERGING}_r", vmin=-limit, vmax=limit, aspect="auto")
    for axis, names in (ax.yaxis, effects.index), (ax.xaxis, effects.columns):
        step = 1 + len(names) // (_MAX_NAMED + 1)
        axis.set_ticks(range(0, len(names), step), list(map(style.short, names[::step])))
    ax.tick_params(axis="x", rotation=90)
    ax.set(xlabel="feature", ylabel="cluster")
    ax.figure.colorbar(image, ax=ax, label="effect, in standard deviations").ax.tick_params(labelsize=style.SMALL)
    return ax
