"""Figures of several panels."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import GridSpecBase


def grid_of(
    rows: int, columns: int, size: tuple[float, float], ax: Axes | None = None, **settings: Any
) -> tuple[Figure, GridSpecBase]:
    """Return a figure and a grid on it, which takes the place of `ax` or fills a new pyplot figure."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=size, layout="constrained").add_subplot()
    figure, place = ax.get_figure(root=True), ax.get_subplotspec()
    if figure is None or place is None:
        raise ValueError("ax must be a subplot, as this figure has several panels")
    ax.remove()
    return figure, place.subgridspec(rows, columns, **settings)
