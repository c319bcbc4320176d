"""Which clustering to trust on one data set."""

from cvicube.algorithms.panel.extension import SAMPLE
from cvicube.tools.advice.advising import MAX_K, MIN_POINTS, advise
from cvicube.tools.advice.clustering import Clustering
from cvicube.tools.advice.result import Advice

__all__ = ["MAX_K", "MIN_POINTS", "SAMPLE", "Advice", "Clustering", "advise"]
