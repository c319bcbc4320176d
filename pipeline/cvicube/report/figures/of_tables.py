"""The figure that goes with a table."""

from collections.abc import Callable
from functools import partial

import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from cvicube.analysis.cubes import is_external
from cvicube.analysis.rankings import best_first
from cvicube.report import style
from cvicube.report.figures.answers import by_factor, heatmap_size, ranking, ranking_size
from cvicube.report.figures.ranks import critical_difference, diagram_size
from cvicube.report.tables import split

MAX_PANELS = 16


def figure_of(result: xr.Dataset) -> Figure:
    """Draw `mean_ranks` as diagrams, and a summary as a ranking or by its last factor, with a panel for each table."""
    if "index" not in result.dims:
        raise ValueError("the mean error has no figure here; see figures.error_against_variance")
    by = [str(dim) for dim in result["value"].dims[:-1]]
    draw: Callable[[xr.Dataset, Axes], Axes]
    size: Callable[[xr.Dataset], tuple[float, float]]
    if "mean_rank" in result:
        draw, size = critical_difference, diagram_size
    else:
        external = is_external(result).to_numpy()
        result = best_first(result if external.all() else result.isel(index=~external))
        norm = Normalize(result["value"].min().item(), result["value"].max().item())
        draw, size = (partial(by_factor, norm=norm), heatmap_size) if by else (ranking, ranking_size)
        by = by[:-1]
    parts = [(names, part) for names, part in split(result, by) if part["value"].count()]
    if not 0 < len(parts) <= MAX_PANELS:
        raise ValueError(f"the figure would have {len(parts)} panels; it takes from 1 to {MAX_PANELS}")
    widths, heights = zip(*(size(part) for _, part in parts), strict=True)
    figure = Figure(figsize=(max(widths), sum(heights) + 0.3 * len(parts) * bool(by)), layout="constrained")
    panels = figure.subplots(len(parts), squeeze=False, height_ratios=heights).flat
    for (names, part), ax in zip(parts, panels, strict=True):
        draw(part, ax).set_title(style.plain(names))
    return figure
