"""Indices that take a cluster's size to be the longest edge of a graph on its points."""

from cvicube.geometry import Partition
from cvicube.geometry.graphs import Graph, longest_edges
from cvicube.indices.base import internal
from cvicube.indices.centroids import centroid_gaps, least_centroid_distance, mean_worst_overlap


@internal(greater_is_better=True, cost="graphs")
def dunn_mst(p: Partition) -> float:
    """The least distance of two centroids over the longest edge of a cluster's spanning tree (Pal and Biswas, 1997)."""
    return _dunn(p, "mst")


@internal(greater_is_better=True, cost="graphs")
def dunn_rng(p: Partition) -> float:
    """As `dunn_mst`, with each cluster's relative neighbourhood graph (Pal and Biswas, 1997)."""
    return _dunn(p, "rng")


@internal(greater_is_better=True, cost="graphs")
def dunn_gabriel(p: Partition) -> float:
    """As `dunn_mst`, with each cluster's Gabriel graph (Pal and Biswas, 1997)."""
    return _dunn(p, "gabriel")


@internal(greater_is_better=False, cost="graphs")
def davies_bouldin_mst(p: Partition) -> float:
    """Davies-Bouldin with the longest edge of its spanning tree as a cluster's spread (Pal and Biswas, 1997)."""
    return _davies_bouldin(p, "mst")


@internal(greater_is_better=False, cost="graphs")
def davies_bouldin_rng(p: Partition) -> float:
    """As `davies_bouldin_mst`, with each cluster's relative neighbourhood graph (Pal and Biswas, 1997)."""
    return _davies_bouldin(p, "rng")


@internal(greater_is_better=False, cost="graphs")
def davies_bouldin_gabriel(p: Partition) -> float:
    """As `davies_bouldin_mst`, with each cluster's Gabriel graph (Pal and Biswas, 1997)."""
    return _davies_bouldin(p, "gabriel")


@internal(greater_is_better=False, needs="distances", rule="knee", one_cluster=True, cost="graphs")
def widest_gap(p: Partition) -> float:
    """The widest gap inside a cluster: the longest edge of any cluster's spanning tree (Hennig, 2019)."""
    return p.shared(longest_edges, "mst").max()


def _dunn(p: Partition, graph: Graph) -> float:
    return least_centroid_distance(p) / p.shared(longest_edges, graph).max()


def _davies_bouldin(p: Partition, graph: Graph) -> float:
    return mean_worst_overlap(p.shared(centroid_gaps), p.shared(longest_edges, graph))
