"""Sweeps of k, and of the parameter of an algorithm that takes no k."""

import math
from collections.abc import Mapping
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from cvicube.analysis.k_rules import EDGE, Pick
from cvicube.report import style
from cvicube.report.figures.panels import grid_of
from cvicube.report.plain import EXPECTED_ARI


def answer(
    curve: pd.DataFrame, votes: pd.Series, k: int | None, undecided: list[int], title: str, ax: Axes | None = None
) -> Figure:
    """Draw the first column against k, and below it how many other indices pick each k.

    Bars go from the column `low` to `high`, and the name of the columns says what they are.
    """
    figure, grid = grid_of(2, 1, (7.0, 4.6), ax, height_ratios=[3, 1])
    top = style.axes(figure.add_subplot(grid[0]))
    bottom, values = style.axes(figure.add_subplot(grid[1], sharex=top)), curve.iloc[:, 0]
    if curve["low"].notna().any():
        top.vlines(curve.index, curve["low"], curve["high"], style.BLUE, lw=3, alpha=0.3, label=curve.columns.name)
    top.plot(values, color=style.BLUE, marker="o", ms=4, lw=1.2)
    bottom.bar(votes.index, votes, 0.6, color=style.SKY)
    for each, panel in product(undecided or ([k] if k else []), (top, bottom)):
        panel.axvspan(each - 0.5, each + 0.5, color=style.FAINT, lw=0, zorder=0)
    if k and k in values.index:
        top.plot(k, values[k], "o", ms=12, mfc="none", mec=style.RED, mew=1.8, label="the pick")
    if top.get_legend_handles_labels()[0]:
        top.legend(
            frameon=False, fontsize=style.SMALL, ncols=2, markerscale=0.7, loc="lower right", bbox_to_anchor=(1, 1)
        )
    ks = [*curve.index, *votes.index, k or 1]
    top.set(ylabel=style.plain(values.name), xlim=(min(ks) - 0.6, max(ks) + 0.6))
    top.set_title(style.plain(title), fontsize=11, loc="left")
    top.tick_params(labelbottom=False)
    top.margins(y=0.1)
    if values.name == EXPECTED_ARI:
        top.set_ylim(-0.05, 1.05)
    bottom.set(xlabel="number of clusters, k", ylabel="other indices\nthat pick it")
    bottom.xaxis.set_major_locator(MaxNLocator(18, integer=True))
    bottom.yaxis.set_major_locator(MaxNLocator(3, integer=True))
    return figure


def curves(
    values: pd.DataFrame, errors: pd.DataFrame, picks: Mapping[str, Pick], headline: int | None, ax: Axes | None = None
) -> Figure:
    """Draw a panel for each column against k. A ring marks its own pick, and a grey band the headline k."""
    count = len(values.columns)
    columns = count if count <= 3 else math.ceil(math.sqrt(count))
    rows = math.ceil(count / columns)
    size = style.SIZE if count == 1 else (2.7 * columns, 2.0 * rows + 0.3)
    figure, grid = grid_of(rows, columns, size, ax)
    for position, name in enumerate(values.columns, 1):
        ax, (k, remark) = style.axes(figure.add_subplot(grid[position - 1])), picks[name]
        curve = values[name].where(np.isfinite(values[name]))
        if headline and headline in curve.index:
            ax.axvline(headline, color=style.FAINT, lw=8, zorder=0)
        ax.errorbar(curve.index, curve, errors.get(name), color=style.BLUE, marker="o", ms=3, lw=1.2)
        if k and k in curve.index:
            ax.plot(k, curve[k], "o", ms=10, mfc="none", mec=style.RED, mew=1.5)
        answer = f"k = {k}{', at the edge' * (remark == EDGE)}" if k else remark.partition(":")[0]
        ax.set_title(f"{style.short(name)}\n{answer}", fontsize=style.SMALL + 1)
        ax.set_xlim(curve.index[0] - 0.5, curve.index[-1] + 0.5)
        ax.margins(y=0.12)
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        if position > count - columns:
            ax.set_xlabel("k")
    return figure


def cluster_counts(counts: pd.Series, stable: tuple[float, float] | None, ax: Axes | None = None) -> Axes:
    """Draw the number of clusters against the parameter that indexes `counts`, with the stable range shaded."""
    ax = style.axes(ax)
    ax.plot(counts.index, counts, drawstyle="steps-mid", color=style.BLUE, marker="o", ms=3)
    if stable:
        ax.axvspan(*stable, color=style.FAINT, zorder=0)
    steps = np.diff(counts.index)
    if counts.index[0] > 0 and steps[-1] > 2.5 * steps[0]:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        ax.xaxis.set_minor_formatter(NullFormatter())
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    title = f"k = {counts[stable[0]]} over the widest range" if stable else "no stable range"
    ax.set(xlabel=style.plain(counts.index.name), ylabel="clusters", title=title, ylim=(0, None))
    return ax
