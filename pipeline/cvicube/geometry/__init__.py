"""Points, partitions and their statistics: what algorithms and indices are written in terms of."""

from cvicube.geometry.agreement import Agreement
from cvicube.geometry.labels import encode
from cvicube.geometry.memberships import FuzzyPartition
from cvicube.geometry.partition import Partition
from cvicube.geometry.points import Points
from cvicube.geometry.resampling import Resampling, Splits
from cvicube.geometry.sample import Sample
from cvicube.geometry.views import Views

__all__ = ["Agreement", "FuzzyPartition", "Partition", "Points", "Resampling", "Sample", "Splits", "Views", "encode"]
