"""How clusters split along a sweep of a parameter."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from cvicube.core.arrays import Floats, Ints
from cvicube.core.sampling import even_rows
from cvicube.geometry import Agreement
from cvicube.report import style
from cvicube.report.figures.panels import grid_of

MAX_STEPS, MAX_CLUSTERS, MAX_NUMBERED = 20, 60, 25
_FAINTEST = 0.1  # the share of a cluster's points from which an edge is drawn


def tree(labels: Ints, scores: pd.Series, picked: int | None, ax: Axes | None = None) -> Figure:
    """Draw a row of clusters for each step, joined to those that their points came from, and the steps' scores."""
    steps = _steps_drawn(labels.max(axis=1) + 1, picked)
    figure, grid = grid_of(1, 2, (9.0, max(3.6, 1.6 + 0.32 * len(steps))), ax, width_ratios=[4, 1])
    left = style.axes(figure.add_subplot(grid[0]))
    right = style.axes(figure.add_subplot(grid[1], sharey=left))

    first = np.bincount(labels[steps[0]])
    places = [_placed(first, -first)]
    for row, (before, step) in enumerate(pairwise(steps)):
        table = Agreement(labels[before], labels[step]).table
        shares = table / table.sum(axis=0)
        places.append(_placed(table.sum(axis=0), places[-1] @ shares))
        parents, children = np.nonzero(shares >= _FAINTEST)
        lines = [[(places[-2][a], row), (places[-1][b], row + 1)] for a, b in zip(parents, children, strict=True)]
        is_main = parents == table.argmax(axis=0)[children]
        colours, widths = np.where(is_main, style.GREY, style.ORANGE), 0.4 + 1.4 * shares[parents, children]
        left.add_collection(LineCollection(lines, colors=colours.tolist(), linewidths=widths, zorder=1))
    for row, (step, x) in enumerate(zip(steps, places, strict=True)):
        areas = 8 + 420 * np.bincount(labels[step]) / labels.shape[1]
        left.scatter(x, np.full(len(x), row), areas, style.RED if step == picked else style.BLUE, lw=0.5, ec="white")
        for cluster in range(len(x)) if step == picked and len(x) <= MAX_NUMBERED else ():
            at, beside = (x[cluster], row), (areas[cluster] ** 0.5 / 2 + 1, 0)
            left.annotate(str(cluster), at, beside, textcoords="offset points", va="center", fontsize=style.SMALL)

    right.plot(scores.iloc[steps].to_numpy(), range(len(steps)), color=style.BLUE, marker="o", ms=4, lw=1.2)
    if picked is not None and picked in steps:
        for panel in (left, right):
            panel.axhspan(steps.index(picked) - 0.5, steps.index(picked) + 0.5, color=style.FAINT, lw=0, zorder=0)
    ticks = [style.plain(f"{scores.index[step]} (k = {len(x)})") for step, x in zip(steps, places, strict=True)]
    left.set_yticks(range(len(steps)), ticks)
    left.set(xlim=(0, 1), ylim=(len(steps) - 0.4, -0.7), xticks=[], ylabel=style.plain(scores.index.name))
    left.spines["bottom"].set_visible(False)
    right.set_xlabel(style.short(scores.name))
    right.tick_params(labelleft=False)
    right.margins(x=0.15)
    keys = {
        "a cluster; area is its size": Line2D([], [], color=style.BLUE, marker="o", ls=""),
        "most of its points": Line2D([], [], color=style.GREY),
        f"another {_FAINTEST:.0%} or more": Line2D([], [], color=style.ORANGE),
    }
    place: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "ncols": 3}
    left.legend(keys.values(), keys, frameon=False, fontsize=style.SMALL, **place)
    return figure


def _steps_drawn(counts: Ints, picked: int | None) -> list[int]:
    """Return steps that can be read, from the fewest clusters on, and the pick."""
    readable = np.flatnonzero(counts <= max(MAX_CLUSTERS, counts.min()))
    if len(readable) > MAX_STEPS:  # first leave out those that repeat the count before
        readable = readable[np.diff(counts[readable], prepend=0) != 0]
    spread = readable[even_rows(len(readable), MAX_STEPS)].tolist()
    return sorted({*spread, spread[0] if picked is None else picked}, reverse=bool(counts[0] > counts[-1]))


def _placed(sizes: Ints, wanted: Floats | Ints) -> Floats:
    """Return positions from 0 to 1 in the order of `wanted`, with more room for larger clusters."""
    order, room = np.argsort(wanted, kind="stable"), sizes / sizes.sum() + 0.5 / len(sizes)
    places = np.empty(len(sizes))
    places[order] = (np.cumsum(room[order]) - room[order] / 2) / room.sum()
    return places
