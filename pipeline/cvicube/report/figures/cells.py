"""A cube's scores and errors as they are. A model or algorithm left out is pooled, or gets its own line."""

import matplotlib as mpl
import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from cvicube.analysis import mean_error
from cvicube.analysis.cubes import mean, select
from cvicube.report import style

NOISE = "σ²"
MAX_POINTS = 20_000


def index_against_error(
    cube: xr.Dataset, index: str, model: str | None = None, algorithm: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw a point for each cell, coloured by noise level (the paper's figures 4, 8a, 9 and 10)."""
    ax = style.axes(ax)
    levels = _cells(cube, index, model, algorithm).groupby("sigma2")
    colors = mpl.colormaps[style.SEQUENTIAL](np.linspace(0, 0.9, len(levels)))
    for (level, cells), color in zip(levels, colors, strict=True):
        ax.scatter("error", "score", data=cells, s=9, color=color, lw=0, alpha=0.7, label=f"{level:g}", rasterized=True)
    ax.set(xlabel="error", ylabel=style.short(index), title=_title(model, algorithm))
    if len(levels) > 1:
        style.legend(ax, NOISE)
    return ax


def density_surface(
    cube: xr.Dataset, index: str, model: str | None = None, algorithm: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw where the cells of `index_against_error` lie (figure 7): a surface on 3-D axes, contours on flat ones."""
    from scipy.ndimage import gaussian_filter

    ax = style.axes(ax, projection="3d")
    cells = _cells(cube, index, model, algorithm)
    counts, *edges = np.histogram2d(cells["error"], cells["score"], bins=40)
    grid = np.meshgrid(*((edge[1:] + edge[:-1]) / 2 for edge in edges), indexing="ij")
    density = gaussian_filter(counts, 1.2)
    if ax.name == "3d":
        ax.plot_surface(*grid, density, cmap=style.SEQUENTIAL, lw=0)  # type: ignore[attr-defined]
        ax.set(zlabel="cells")
    else:
        ax.figure.colorbar(ax.contourf(*grid, density, cmap=style.SEQUENTIAL), ax=ax, label="cells")
    ax.set(xlabel="error", ylabel=style.short(index), title=_title(model, algorithm))
    return ax


def error_against_variance(cube: xr.Dataset, model: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw each algorithm's mean error at each noise level, with its interval (figures 6 and 8c)."""
    ax = style.axes(ax)
    errors = mean_error(select(cube, model=model, algorithm=None), ["sigma2", "algorithm"]).sortby("sigma2")
    for name, color in _lines(ax, errors["value"]).items():
        band = errors.sel(algorithm=name)
        ax.fill_between(band["sigma2"], band["low"], band["high"], color=color, alpha=0.15, lw=0)
    ax.set(ylabel="mean error", title=_title(model))
    return ax


def index_against_variance(cube: xr.Dataset, index: str, model: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw an index's mean for each algorithm at each noise level (figures 7 and 8b)."""
    ax = style.axes(ax)
    score = select(cube, model=model, algorithm=None, index=index)["score"]
    _lines(ax, mean(score, [str(dim) for dim in score.dims if dim not in ("sigma2", "algorithm")]).sortby("sigma2"))
    ax.set(ylabel=f"mean {style.short(index)}", title=_title(model))
    return ax


def _lines(ax: Axes, values: xr.DataArray) -> dict[str, str]:
    """Draw a line for each algorithm, and return their colours."""
    table = values.transpose("sigma2", "algorithm").to_pandas()
    looks = dict(zip(table.columns, style.series(table.shape[1]), strict=True))
    for name, look in looks.items():
        ax.plot(table.index, table[name], label=style.short(name), ms=4, lw=1.2, **look)
    ax.set_xlabel(NOISE)
    style.legend(ax)
    return {name: look["color"] for name, look in looks.items()}


def _cells(cube: xr.Dataset, index: str, model: str | None, algorithm: str | None) -> pd.DataFrame:
    """Return the defined cells, from as many of the first realizations as a figure can show."""
    part = select(cube, model=model, algorithm=algorithm, index=index)
    each = part["error"].size // part.sizes["realization"]
    part = part[["score", "error"]].head(realization=max(MAX_POINTS // each, 1))
    return part.to_dataframe().reset_index().dropna(subset=["score", "error"])


def _title(*names: str | None) -> str:
    return ", ".join(style.short(name) for name in names if name)
