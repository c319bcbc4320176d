"""The consensus matrix, its distribution at each k, and how k was judged."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from cvicube.core.arrays import Floats, Ints
from cvicube.report import style


def heatmap(matrix: Floats, labels: Ints, title: str, ax: Axes | None = None, among: str = "resamples") -> Axes:
    """Draw a consensus matrix whose points are in the order of their labels, with each cluster framed."""
    ax = style.axes(ax, size=(5.0, 4.2))
    image = ax.imshow(matrix, cmap="Blues", vmin=0, vmax=1, extent=(0, len(labels), len(labels), 0))
    names, starts, sizes = np.unique(labels, return_index=True, return_counts=True)
    for start, stop in zip(starts, starts + sizes, strict=True):
        ax.plot([start, stop, stop, start, start], [start, start, stop, stop, start], color=style.ORANGE, lw=0.8)
    named = (sizes > len(labels) / 30) & (len(names) > 1)
    for set_ticks in (ax.set_xticks, ax.set_yticks):
        set_ticks((starts + sizes / 2)[named], map(str, names[named]))
    ax.tick_params(length=0)
    ax.spines[:].set(visible=True, color=style.GREY)
    ax.set(xlabel="points, by cluster" if len(names) > 1 else "points", title=title)
    bar = ax.figure.colorbar(image, ax.inset_axes((1.03, 0, 0.04, 1)), label=f"share of {among} together")
    bar.ax.tick_params(labelsize=style.SMALL)
    return ax


def cdfs(cdf: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw the CDF of the pairs' consensus for each k. Its rise over the shaded span is the PAC."""
    ax = style.axes(ax)
    ax.axvspan(0.1, 0.9, color=style.FAINT, alpha=0.5, lw=0, label="ambiguous")
    colours = colormaps[style.SEQUENTIAL](np.linspace(0, 0.9, cdf.shape[1]))
    for place, (k, colour) in enumerate(zip(cdf, colours, strict=True)):
        label = f"k = {k}" if place % (1 + cdf.shape[1] // 14) == 0 else None
        ax.plot(cdf.index, cdf[k], drawstyle="steps-post", color=colour, lw=1.3, label=label)
    ax.set(xlabel="consensus", ylabel="share of pairs at or below it", xlim=(0, 1.005), ylim=(0, 1.02))
    style.legend(ax)
    return ax


def against_references(data: pd.Series, references: pd.DataFrame, chosen: int | None, ax: Axes | None = None) -> Axes:
    """Draw the data's instability at each k over that of each reference, which is a row of `references`."""
    ax = _by_k(style.axes(ax), data.index, chosen)
    for place, (_, curve) in enumerate(references.iterrows()):
        ax.plot(curve, ".-", color=style.GREY, alpha=0.35, lw=0.7, ms=3, label=None if place else "references")
    ax.plot(data, "o-", color=style.BLUE, ms=4, clip_on=False, label="data")
    ax.set(ylabel="instability", ylim=(0, None))
    style.legend(ax)
    return ax


def curves(table: pd.DataFrame, chosen: int | None, ax: Axes | None = None) -> Axes:
    """Draw each column against k."""
    ax = _by_k(style.axes(ax), table.index, chosen)
    for name, look in zip(table, style.series(table.shape[1]), strict=True):
        ax.plot(table[name], ms=4, clip_on=False, label=name, **look)
    ax.set(ylabel=" and ".join(table), ylim=(min(0, table.min(axis=None)), None))
    style.legend(ax)
    return ax


def _by_k(ax: Axes, ks: pd.Index, chosen: int | None) -> Axes:
    if chosen:
        ax.axvline(chosen, color=style.FAINT, lw=8, zorder=0, label="chosen")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="k", xlim=(ks[0] - 0.5, ks[-1] + 0.5))
    return ax
