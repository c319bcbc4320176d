"""The advice on one data set."""

from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from cvicube.core.arrays import Floats, Ints
from cvicube.report import style
from cvicube.report.figures.panels import grid_of
from cvicube.report.figures.samples import points

SIZE = (10.0, 6.6)


class Panel(NamedTuple):
    title: str
    X: Floats
    labels: Ints
    projected: bool


def advice(panels: list[Panel], best_by_k: pd.DataFrame, k: int, ax: Axes | None = None) -> Figure:
    """Draw the pick beside the expected ARI of the best candidate at each k, and up to three runners-up below."""
    figure, grid = grid_of(2, 6, SIZE, ax, height_ratios=[4, 3])
    places = [grid[0, :3], grid[1, :2], grid[1, 2:4], grid[1, 4:]]
    for rank, (panel, place) in enumerate(zip(panels, places, strict=False)):
        ax = points(panel.X, panel.labels, figure.add_subplot(place))
        ax.set_title(style.plain(panel.title), size=9 if rank else 11)
        if panel.projected:
            ax.set(xlabel="PC1", ylabel="PC2")

    ax = style.axes(figure.add_subplot(grid[0, 3:]))
    colours = [style.RED if each == k else style.BLUE for each in best_by_k.index]
    ax.vlines(best_by_k.index, best_by_k["low"], best_by_k["high"], colours, lw=3, alpha=0.35)
    ax.scatter(
        best_by_k.index, best_by_k["expected_ari"], c=colours, s=[70 if each == k else 25 for each in best_by_k.index]
    )
    ax.set(xlabel="k", ylabel="expected ARI, with its 80% interval", ylim=(-0.03, 1.03))
    ax.set_title("The best candidate at each k", size=11)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return figure
