"""Validity indices. Each module declares a family of them."""

from cvicube.indices import (  # noqa: F401
    agreement,
    centroids,
    chance,
    columns,
    correlation,
    dunn,
    entropy,
    graphs,
    information,
    neighbours,
    pairwise,
    reproducibility,
    scatter,
    stability,
    variance,
)
from cvicube.indices.base import INDICES, Index, external, internal, relative
from cvicube.indices.catalogue import index
from cvicube.indices.scoring import Scores, measure

__all__ = ["INDICES", "Index", "Scores", "external", "index", "internal", "measure", "relative"]
