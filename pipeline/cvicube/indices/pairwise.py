"""Indices of the distances within and between clusters."""

from cvicube.geometry import Partition
from cvicube.indices.base import internal


@internal(greater_is_better=True, needs="distances")
def silhouette(p: Partition) -> float:
    """The points' mean silhouette width, from -1 to 1 (Rousseeuw, 1987)."""
    return p.total(p.silhouette_widths) / p.n


@internal(greater_is_better=True, needs="distances")
def silhouette_clusters(p: Partition) -> float:
    """The mean over clusters of their mean silhouette width: eq. 8 of Brun et al. (2007)."""
    return sum(p.cluster_silhouettes.tolist()) / p.k


@internal(greater_is_better=False, needs="distances", rule="knee")
def hubert_within(p: Partition) -> float:
    """The summed distance of the pairs within clusters, over the number of all pairs: eq. 9 of Brun et al. (2007)."""
    return p.pair_sums[0] / sum(p.pair_counts)


@internal(greater_is_better=True, needs="distances", rule="knee")
def hubert_between(p: Partition) -> float:
    """The summed distance of the pairs across clusters, over the number of all pairs (Hubert and Schultz, 1976)."""
    return p.pair_sums[1] / sum(p.pair_counts)
