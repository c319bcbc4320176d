"""Relative indices: the algorithm is run again on parts of the data."""

import math
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from cvicube.core.seeds import rng_for
from cvicube.core.status import Status, Undefined
from cvicube.geometry import Resampling, classifiers
from cvicube.geometry.agreement import mismatch
from cvicube.indices.base import relative

Repeats = Annotated[int, Ge(1), Le(10_000)]


@relative(greater_is_better=False, rule="knee", cost="features")
def fom(r: Resampling) -> float:
    """The figure of merit: each feature's spread within the clusters found without it, summed (Yeung et al., 2001)."""
    return sum(r.left_out_spreads.tolist())


@relative(greater_is_better=False, rule="knee", cost="features")
def fom_adjusted(r: Resampling) -> float:
    """The figure of merit over sqrt((n - k) / n), which allows for its fall with k (Yeung et al., 2001)."""
    return fom(r) / math.sqrt(1 - r.partition.k / r.partition.n)


@relative(greater_is_better=False)
def stability_lda(r: Resampling, halvings: Repeats = 10, normalized: bool = False) -> float:
    """How badly one half's clusters predict the other's, by linear discriminant analysis (Lange et al., 2004)."""
    return _instability(r, classifiers.lda, halvings, normalized)


@relative(greater_is_better=False)
def stability_perceptron(r: Resampling, halvings: Repeats = 10, normalized: bool = False) -> float:
    """How badly one half's clusters predict the other's, by a perceptron (Lange et al., 2004)."""
    return _instability(r, classifiers.perceptron, halvings, normalized)


@relative(greater_is_better=False)
def stability_centroid(r: Resampling, halvings: Repeats = 10, normalized: bool = False) -> float:
    """How badly one half's clusters predict the other's, by the nearest centroid (Lange et al., 2004)."""
    return _instability(r, classifiers.centroid, halvings, normalized)


@relative(greater_is_better=False, needs="distances")
def stability_knn(r: Resampling, halvings: Repeats = 10, normalized: bool = False) -> float:
    """How badly one half's clusters predict the other's, by the three nearest neighbours (Lange et al., 2004)."""
    return _instability(r, classifiers.knn, halvings, normalized)


@relative(greater_is_better=False, needs="distances")
def stability_normalized(r: Resampling, halvings: Repeats = 10) -> float:
    """`stability_knn` over the error of guessing at random, which makes different k comparable (Lange et al., 2004)."""
    return _instability(r, classifiers.knn, halvings, normalized=True)


def _instability(r: Resampling, classify: classifiers.Classifier, halvings: int, normalized: bool) -> float:
    """`normalized` divides by the error of guessing at random, which makes different k comparable."""
    halves, labels, k = r.halves(halvings)
    error = mismatch(classify(halves, labels, k), labels[halvings:], k, k)
    if not normalized:
        return error
    if k == 1:
        raise Undefined("there is only one cluster", Status.ONE_CLUSTER)
    guesses = rng_for(halves.seed, "guesses", k).integers(k, size=(halvings, halves.n), dtype=np.int64)
    return error / mismatch(guesses, labels[halvings:], k, k)
