"""The critical-difference diagram (Demšar, 2006)."""

import math

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from cvicube.core.arrays import Floats
from cvicube.report import style

_BAR = 0.4  # the distance between two bars, in rows of names


def critical_difference(ranks: xr.Dataset, ax: Axes | None = None) -> Axes:
    """Draw the indices along their mean ranks, and join by a bar those that Nemenyi's test does not tell apart.

    Parameters
    ----------
    ranks : xarray.Dataset
        From `analysis.mean_ranks`, over indices alone.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default in a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import cvicube
    >>> from cvicube.analysis import mean_ranks
    >>> study = cvicube.Study("model5", {"use": "ward", "k": [2, 4, 6]}, ["silhouette", "dunn"], realizations=5)
    >>> ax = critical_difference(mean_ranks(cvicube.run(study)))
    """
    if ranks["mean_rank"].dims != ("index",):
        raise ValueError(f"the ranks span {', '.join(map(str, ranks['mean_rank'].dims))}; select all but index")
    if ranks["mean_rank"].isnull().any():
        raise ValueError("there is no data set on which the indices can be ranked")
    means, critical = ranks["mean_rank"].to_series().sort_values(kind="stable"), ranks["critical_difference"].item()
    count, groups = len(means), _groups(ranks)
    ax = style.axes(ax, diagram_size(ranks))
    top, half, margin = 0.7 + _BAR * len(groups), math.ceil(count / 2), 0.03 * (count - 1)
    for place, (name, rank) in enumerate(means.items()):
        is_left = place < half
        row, end = top + (place if is_left else count - 1 - place), 1 - margin if is_left else count + margin
        ax.plot([rank, rank, end], [0, row, row], color=style.GREY, lw=0.7, clip_on=False)
        text = f"{style.short(name)} ({rank:.2f}) " if is_left else f" ({rank:.2f}) {style.short(name)}"
        ax.text(end, row, text, ha="right" if is_left else "left", va="center", fontsize=style.SMALL)
    for row, (first, last) in enumerate(groups, 1):
        ax.plot(
            means.iloc[[first, last]], [_BAR * row] * 2, color=style.BLUE, lw=2.5, solid_capstyle="round", clip_on=False
        )
    bottom = top + half + 0.3
    ax.plot([1, min(1 + critical, count)], [bottom] * 2, color=style.INK, lw=1.2, marker="|", clip_on=False)
    sets = f"{ranks['data_sets'].item():,} data sets"
    ax.text(1, bottom + 0.4, f"critical difference {critical:.2f}, over {sets}", va="top", fontsize=style.SMALL)
    ax.set(xlim=(1, count), ylim=(bottom + 1, 0), yticks=[])
    ax.set_xticks([1, *(tick for tick in MaxNLocator(8, integer=True).tick_values(1, count) if 1 < tick <= count)])
    ax.xaxis.set(ticks_position="top", label_position="top")
    ax.set_xlabel(style.plain(f"mean rank by {ranks.attrs['measure']}"))
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set_visible(True)
    return ax


def diagram_size(ranks: xr.Dataset) -> tuple[float, float]:
    return 7.0, 1.2 + 0.17 * (ranks.sizes["index"] / 2 + _BAR * len(_groups(ranks)))


def _groups(ranks: xr.Dataset) -> list[tuple[int, int]]:
    """Return the first and last place of each longest run of indices that are not shown to differ."""
    means: Floats = np.sort(ranks["mean_rank"].to_numpy())
    if not ranks["pvalue"].item() < ranks.attrs["alpha"]:
        return [(0, len(means) - 1)]
    lasts = (means.searchsorted(means + ranks["critical_difference"].item()) - 1).tolist()
    return [(first, last) for first, last in enumerate(lasts) if last > first and last not in lasts[:first]]
