"""Which clustering to trust on one data set."""

from cvicube.tools.advice.advising import advise
from cvicube.tools.advice.result import Advice, Clustering

__all__ = ["Advice", "Clustering", "advise"]
