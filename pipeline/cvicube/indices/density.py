"""DBCV, which judges clusters of any shape by their density."""

import numpy as np

from cvicube.core.provenance import revised
from cvicube.core.status import Status, Undefined
from cvicube.geometry import Partition
from cvicube.geometry.density import sparseness_and_separation
from cvicube.indices.base import internal


@internal(greater_is_better=True, cost="graphs")
@revised(2)
def dbcv(p: Partition) -> float:
    """Density within clusters against density between them, from -1 to 1 (Moulavi et al., 2014).

    A cluster of one point counts as noise, and scores 0.
    """
    if np.count_nonzero(p.sizes > 1) < 2:
        raise Undefined("it needs two clusters of more than one point", Status.TOO_FEW_POINTS)
    sparseness, separation = sparseness_and_separation(p)
    validity = (separation - sparseness) / np.maximum(separation, sparseness)
    return np.where(p.sizes > 1, p.sizes * validity, 0.0).sum() / p.n
