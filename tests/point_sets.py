"""Inputs that several test files share."""

import numpy as np
from hypothesis import strategies as st

from cvicube.algorithms import algorithm
from cvicube.geometry import Points, Splits, encode

seeds = st.integers(0, 2**32)


def blobs(n=120, d=3, k=3, spread=4.0, seed=0):
    rng = np.random.default_rng(seed)
    truth = np.arange(n) % k
    return rng.normal(size=(n, d)) + rng.normal(0, spread, (k, d))[truth], truth


def fit(use, X, k, seed=0, points_metric="euclidean", **params):
    return algorithm(use, **params).fit(Splits(Points(X, points_metric), seed).whole, k)


def same_partition(a, b):
    return np.array_equal(encode(a), encode(b))
