"""Figures of a study. Each function draws on the axes it is given, or on new ones, and returns them."""

from cvicube.report.figures.answers import by_factor, published_against_reproduced, ranking, regret, tau_heatmap
from cvicube.report.figures.cells import (
    density_surface,
    error_against_variance,
    index_against_error,
    index_against_variance,
)
from cvicube.report.figures.ranks import critical_difference
from cvicube.report.figures.samples import points, realization
from cvicube.report.style import save

__all__ = [
    "by_factor",
    "critical_difference",
    "density_surface",
    "error_against_variance",
    "index_against_error",
    "index_against_variance",
    "points",
    "published_against_reproduced",
    "ranking",
    "realization",
    "regret",
    "save",
    "tau_heatmap",
]
