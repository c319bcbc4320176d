"""Validity indices. Each module declares a family of them."""

from cvicube.indices import (  # noqa: F401
    agreement,
    biological,
    centroids,
    chance,
    columns,
    correlation,
    density,
    dunn,
    entropy,
    fuzzy,
    gap,
    graphs,
    information,
    neighbourhoods,
    neighbours,
    pairwise,
    reproducibility,
    scatter,
    stability,
    sums_of_squares,
)
from cvicube.indices.base import INDICES, Index, external, internal, relative
from cvicube.indices.catalogue import annotated, index
from cvicube.indices.scoring import Scores, Subjects, measure, measure_each

__all__ = [
    "INDICES",
    "Index",
    "Scores",
    "Subjects",
    "annotated",
    "external",
    "index",
    "internal",
    "measure",
    "measure_each",
    "relative",
]
