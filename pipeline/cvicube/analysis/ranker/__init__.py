"""The ranker of `advise`: its candidates, its features, and the trained networks that judge one by the other."""

from cvicube.analysis.ranker.cubes import with_ranker
from cvicube.analysis.ranker.features import FEATURES
from cvicube.analysis.ranker.panel import CANDIDATES, candidates
from cvicube.analysis.ranker.trained import Ranker, shipped

__all__ = ["CANDIDATES", "FEATURES", "Ranker", "candidates", "shipped", "with_ranker"]
