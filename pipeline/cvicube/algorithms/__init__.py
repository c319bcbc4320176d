"""Clustering algorithms."""

from cvicube.algorithms.base import Algorithm
from cvicube.algorithms.catalogue import ALGORITHMS, FROM_SCIKIT_LEARN, algorithm, expand
from cvicube.algorithms.fit import Fit

__all__ = ["ALGORITHMS", "FROM_SCIKIT_LEARN", "Algorithm", "Fit", "algorithm", "expand"]
