"""The space in which labels were made. Those of `advise` often come from rescaled or normalised data."""

import numpy as np

from cvicube.algorithms import Algorithm
from cvicube.algorithms.panel.members import PANEL
from cvicube.algorithms.panel.spaces import SPACES, space
from cvicube.analysis.structure.merging import neighbour_count
from cvicube.core.sampling import random_rows
from cvicube.geometry import Partition, Points

_ROWS = 500
_FEW = 0.05  # of the neighbours lie across a border that is plain as it is
_FEWER = 0.75  # times as many


def space_of_labels(partition: Partition, algorithm: Algorithm | None) -> str:
    """Return the algorithm's space or, without one, a space in which clearly fewer neighbours lie across a border."""
    if partition.points.metric != "euclidean":
        return "given"
    if algorithm is not None:
        return PANEL[algorithm.family][1] if algorithm.family in PANEL else "given"
    rows = random_rows(partition.n, _ROWS, "spaces")
    sample, labels = partition.points.subset(rows), partition.labels[rows]

    def across(points: Points) -> float:
        return float(np.mean(labels[points.neighbours(neighbour_count(len(rows))).rows] != labels[:, None]))

    if sample.identical or (as_given := across(sample)) < _FEW:
        return "given"
    shares = {name: across(space(sample, name).points) for name in SPACES}
    best = min(shares, key=shares.__getitem__)
    return best if shares[best] < _FEWER * min(as_given, shares["given"]) else "given"
