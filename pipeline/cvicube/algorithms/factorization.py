"""Clusters from a non-negative matrix factorization."""

import warnings
from typing import Any, Literal

import numpy as np

from cvicube.algorithms.fit import Fit
from cvicube.algorithms.kmeans import Count
from cvicube.core.arrays import Floats, Seeds
from cvicube.geometry import Views, encode
from cvicube.geometry.memberships import put_in_label_order
from cvicube.geometry.points import nothing_to_cluster

_SPLIT = "nmf needs non-negative values, so each feature was split into its positive and its negative part"


def nmf(
    views: Views,
    k: int,
    seeds: Seeds,
    loss: Literal["frobenius", "kullback-leibler"] = "frobenius",
    iterations: Count = 200,
) -> Fit:
    """Non-negative matrix factorization with k factors; a point joins the one that explains most of it (Brunet et
    al., 2004)."""
    if views.points.identical:
        raise nothing_to_cluster()
    signed = views.points.under("euclidean").euclidean.min() < 0
    shares = np.empty((views.count, k, views.n))
    for v, seed in enumerate(seeds.tolist()):
        points = views[v]
        X = np.c_[points.X, -points.X].clip(min=0) if signed else points.values  # which may be sparse
        shares[v] = _shares(X, k, seed, loss, iterations).T
    labels = np.stack([encode(largest) for largest in shares.argmax(axis=1)])
    put_in_label_order(shares, labels)
    return Fit(labels, memberships=shares, note=_SPLIT if signed else None)


def _shares(X: Any, k: int, seed: int, loss: str, iterations: int) -> Floats:
    """Return the share of each point's fitted total that each factor gives. A row of zeros has equal shares."""
    from sklearn.decomposition import non_negative_factorization
    from sklearn.exceptions import ConvergenceWarning

    options = {"beta_loss": loss, "solver": "cd" if loss == "frobenius" else "mu", "max_iter": iterations}
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # labels settle long before factors do
        loadings, factors, _ = non_negative_factorization(X, n_components=k, random_state=seed % 2**32, **options)
    parts = loadings * factors.sum(axis=1) + 1e-300
    return parts / parts.sum(axis=1, keepdims=True)
