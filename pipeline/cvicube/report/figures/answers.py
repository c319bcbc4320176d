"""What the analysis found."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.ticker import MaxNLocator

from cvicube.analysis import QUESTIONS, summary
from cvicube.analysis.cubes import label, mean, select, select_indices
from cvicube.analysis.paper import is_stability
from cvicube.report import style


def tau_heatmap(tau: xr.DataArray, ax: Axes | None = None) -> Axes:
    """Draw a tau that spans `index` and one other dimension. Undefined values are grey."""
    if tau.ndim != 2 or "index" not in tau.dims:
        raise ValueError(f"tau spans {', '.join(map(str, tau.dims))}; select or average to leave index and one other")
    return _heatmap(tau, ax, "Kendall's tau", "{x:.2f}", cmap=style.DIVERGING, vmin=-1, vmax=1)


def ranking(ranked: xr.Dataset, ax: Axes | None = None) -> Axes:
    """Draw `analysis.ranking`, or a summary, from top to bottom: each value, its interval and the baseline."""
    if ranked["value"].dims != ("index",):
        raise ValueError(f"the ranking spans {', '.join(map(str, ranked['value'].dims))}; select all but index")
    question, table = QUESTIONS[ranked.attrs["question"]], ranked.to_dataframe()
    ax = style.axes(ax, ranking_size(ranked))
    rows = np.arange(len(table))
    better, worse = table["gain_low"] > 0, table["gain_high"] < 0
    for name, chosen, color, marker in [
        ("better", better, style.BLUE, "o"),
        ("unclear", ~better & ~worse, style.GREY, "s"),
        ("worse", worse, style.RED, "X"),
    ]:
        if (part := table[chosen]).empty:
            continue
        ax.hlines(rows[chosen], part["low"], part["high"], color=color, lw=1.5)
        ax.plot(part["value"], rows[chosen], marker, color=color, ms=4.5, mew=0, label=name)
    for row in rows[table["value"].isna()]:
        ax.text(0.02, row, "undefined", transform=ax.get_yaxis_transform(), va="center", fontsize=style.SMALL)
    steps = np.add.outer(rows, [-0.5, 0.5]).ravel()
    ax.plot(table["baseline"].repeat(2), steps, "--", color=style.INK, lw=1, label=question.baseline)
    ax.set_yticks(rows, map(style.short, table.index))
    ax.set_ylim(len(rows) - 0.5, -0.5)
    ax.set_xlabel(_measure(ranked))
    ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    if ranked.attrs["question"] == "k":
        ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    ax.grid(axis="y", color=style.FAINT, lw=0.5)
    spacing = {"columnspacing": 0.7, "handletextpad": 0.2, "handlelength": 1.4, "borderaxespad": 0}
    ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, frameon=False, fontsize=style.SMALL, **spacing)
    return ax


def by_factor(result: xr.Dataset, ax: Axes | None = None, norm: Normalize | None = None) -> Axes:
    """Draw a summary by one factor: a row for each index, and a column for each level. Darker is better.

    Panels that are given the same `norm` share their scale of colours.
    """
    if result["value"].ndim != 2:
        raise ValueError(f"the summary spans {', '.join(map(str, result['value'].dims))}; leave index and one factor")
    colors = style.SEQUENTIAL + "_r" * result.attrs["greater_is_better"]
    shown = "{x:.0%}" if result.attrs["question"] == "k" else "{x:.2f}"
    ax = _heatmap(result["value"], ax, _measure(result, "\n"), shown, cmap=colors, norm=norm)
    ax.set_xlabel(style.plain(next(dim for dim in result["value"].dims if dim != "index")))
    return ax


def heatmap_size(values: xr.Dataset | xr.DataArray) -> tuple[float, float]:
    rows, columns = values.sizes["index"], max(size for dim, size in values.sizes.items() if dim != "index")
    return 3.2 + 0.42 * columns, max(1.2 + 0.22 * rows, 3)


def _heatmap(values: xr.DataArray, ax: Axes | None, measure: str, shown: str, **colors: Any) -> Axes:
    table = values.transpose("index", ...).to_pandas()
    rows, columns = table.shape
    ax = style.axes(ax, heatmap_size(values))
    image = ax.imshow(table, aspect="auto", **colors)
    for (row, column), value in np.ndenumerate(table.to_numpy()):
        is_dark = not np.isnan(value) and np.dot(image.to_rgba(value)[:3], (0.3, 0.6, 0.1)) < 0.5
        text, color = "n/a" if np.isnan(value) else shown.format(x=value), "white" if is_dark else style.INK
        ax.text(column, row, text, color=color, ha="center", va="center", fontsize=style.SMALL - 1)
    names = [style.short(label(name)) for name in table.columns]
    if max(map(len, names)) > 5:
        ax.set_xticks(range(columns), names, rotation=45, ha="right", rotation_mode="anchor")
    else:
        ax.set_xticks(range(columns), names)
    ax.set_yticks(range(rows), map(style.short, table.index))
    ax.set_facecolor(style.FAINT)
    bar = ax.figure.colorbar(image, ax=ax, format=shown, shrink=0.6)
    bar.set_label(measure, fontsize=style.SMALL)
    bar.ax.tick_params(labelsize=style.SMALL)
    return ax


def _measure(result: xr.Dataset, joint: str = " ") -> str:
    better = "higher" if result.attrs["greater_is_better"] else "lower"
    return style.plain(f"{result.attrs['measure']}{joint}({better} is better)")


def ranking_size(ranked: xr.Dataset) -> tuple[float, float]:
    return 4.6, 1.1 + 0.17 * ranked.sizes["index"]


def regret(cube: xr.Dataset, indices: Sequence[str], ax: Axes | None = None) -> Axes:
    """Draw, model by model, the regret of each index's pick with its interval, over a bar for a random pick."""
    result = summary(select_indices(select(cube, model=None), indices), "regret", by="model")
    models = np.arange(result.sizes["model"])
    ax = style.axes(ax, (6.4, 3.6))
    ax.bar(models, mean(result["baseline"], ["index"]), color=style.FAINT, label="random pick")
    offsets = np.linspace(-0.4, 0.4, result.sizes["index"] + 2)[1:-1]
    for name, offset, look in zip(result["index"].to_numpy(), offsets, style.series(len(offsets)), strict=True):
        one = result.sel(index=name)
        ax.vlines(models + offset, one["low"], one["high"], color=look["color"], lw=1.2)
        ax.plot(models + offset, one["value"], ls="", ms=5, label=style.short(name), **look)
    ax.set_xticks(models, map(style.short, result["model"].to_numpy()), rotation=30, ha="right", rotation_mode="anchor")
    ax.set_ylabel("regret: error added by the pick")
    style.legend(ax)
    return ax


def published_against_reproduced(comparison: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw `paper.compare`, with the stability rows, which are the independent check, apart."""
    ax = style.axes(ax, (4.2, 4.2))
    stability = is_stability(comparison)
    ax.fill_between([0, 1], [-0.1, 0.9], [0.1, 1.1], color=style.FAINT, lw=0, label="within 0.1")
    groups = {"fitted rows": comparison[~stability], "stability rows": comparison[stability]}
    for (name, rows), look in zip(groups.items(), style.series(2), strict=True):
        ax.scatter(rows["published"], rows["reproduced"], s=10, lw=0, alpha=0.75, label=name, **look)
    ax.set(xlabel="published |tau|", ylabel="reproduced |tau|", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), aspect="equal")
    ax.legend(frameon=False, fontsize=style.SMALL)
    return ax
