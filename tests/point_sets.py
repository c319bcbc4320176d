"""Inputs that several test files share."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from cvicube.algorithms import algorithm
from cvicube.geometry import Agreement, Points, Resampling, Splits, encode
from cvicube.indices import INDICES, measure

seeds = st.integers(0, 2**32)


def blobs(n=120, d=3, k=3, spread=4.0, seed=0):
    rng = np.random.default_rng(seed)
    truth = np.arange(n) % k
    return rng.normal(size=(n, d)) + rng.normal(0, spread, (k, d))[truth], truth


def fit(use, X, k, seed=0, points_metric="euclidean", **params):
    return algorithm(use, **params).fit(Splits(Points(X, points_metric), seed).whole, k)


def every_index(X, labels, truth, metric="euclidean"):
    """Return each index that has a value. Average linkage clusters again, whatever gave the labels."""
    labels, linkage = encode(labels), algorithm("average")
    resampling = Resampling(Splits(Points(X, metric), 0), labels, lambda v: linkage.fit(v, labels.max() + 1).labels)
    scores = measure([*INDICES.values()], resampling.partition, Agreement(encode(truth), labels), resampling)
    return pd.Series(scores.values, INDICES).dropna()


def same_partition(a, b):
    return np.array_equal(encode(a), encode(b))
