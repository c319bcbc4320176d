"""Stability by cluster and by point, and the consensus of pairs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cvicube.geometry.bootstrap import Stability
from cvicube.geometry.consensus import CoClustering
from point_sets import fit, seeds
from r_values import R


def test_stability_by_cluster_equals_clusterboots_on_its_resamples():
    found = np.full(R["boot_drawn"].shape, -1)
    for row, drawn in zip(found, R["boot_drawn"] == 1, strict=True):
        row[drawn] = fit("average", R["X"][drawn], 5).labels[0]
    stability = Stability(fit("average", R["X"], 5).labels[0], found)
    ours = stability.by_cluster, (stability.jaccard <= 0.5).sum(axis=0), (stability.jaccard > 0.75).sum(axis=0)
    np.testing.assert_allclose(ours, R["clusterboot"])


def test_a_points_confidence_is_the_share_of_its_companions_from_its_own_cluster():
    found = np.array([[0, 0, 1, 1, 1, 2, -1], [0, -1, 0, 1, 2, 2, -1]])
    confidence = Stability(np.array([0, 0, 0, 1, 1, 2, 2]), found).by_point
    np.testing.assert_allclose(confidence, [1, 1, 0.5, 0.25, 0.25, 0.5, np.nan])


@given(seeds, st.integers(3, 70), st.integers(1, 30))
def test_consensus_equals_its_formula(seed, n, resamples):
    rng = np.random.default_rng(seed)
    found = rng.integers(-1, 3, (resamples, n))
    found[0, :2] = 0
    both = (found >= 0)[:, None] & (found >= 0)[:, :, None]
    matrix = (both & (found[:, None] == found[:, :, None])).sum(axis=0) / np.maximum(both.sum(axis=0), 1)
    pairs, rows = matrix[np.triu(both.any(axis=0), 1)], np.arange(n)
    counts = CoClustering(found)
    assert np.array_equal(counts.between(rows, rows), matrix)
    assert counts.cdf == pytest.approx([np.mean(pairs <= step / 100) for step in range(101)])
    assert counts.pac == pytest.approx(np.mean((pairs > 0.1) & (pairs <= 0.9)))
