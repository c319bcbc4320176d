"""The index behind the column "FOM" in table 6 of Brun et al. (2007). It serves no other table."""

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.indices import internal


@internal(greater_is_better=False, rule="knee")
def fom_in_sample(X: Floats, labels: Ints) -> float:
    """The mean over the features of their spread within the clusters, with no feature left out of the clustering."""
    centroids = np.array([X[labels == cluster].mean(axis=0) for cluster in range(labels.max() + 1)])
    return float((X - centroids[labels]).std(axis=0).mean())
