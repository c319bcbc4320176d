"""The ranker of `advise`: the features of a clustering, and the trained networks that judge candidates by them."""

from cvicube.algorithms.panel.members import CANDIDATES, candidates
from cvicube.analysis.ranker.cubes import with_ranker
from cvicube.analysis.ranker.features import FEATURES
from cvicube.analysis.ranker.trained import Ranker, shipped

__all__ = ["CANDIDATES", "FEATURES", "Ranker", "candidates", "shipped", "with_ranker"]
