import pickle

import cloudpickle
import numpy as np
import pytest

from cvicube.geometry import Partition, Points, Sample
from cvicube.geometry.strips import spreading
from cvicube.indices import INDICES, measure
from cvicube.indices.estimates import can_estimate, estimate
from point_sets import blobs

ESTIMABLE = [one for one in INDICES.values() if can_estimate(one)]


def overlapping(n, metric="euclidean"):
    X, labels = blobs(n, 3, 4, spread=1)
    labels[:40] = 4
    return Partition(Points(X, metric), labels)


def test_a_sample_of_all_rows_is_exact():
    p = overlapping(300)
    scores, errors = estimate(ESTIMABLE, p)
    np.testing.assert_allclose(scores.values, measure(ESTIMABLE, p).values)
    np.testing.assert_allclose([errors[i] for i in range(len(ESTIMABLE))], 0, atol=1e-11)


def test_sampled_rows_come_from_every_cluster_and_have_exact_values():
    p = overlapping(1500, "cityblock")
    sample = Sample(p, size=200)
    assert np.bincount(p.labels[sample.rows]).min() == 30
    np.testing.assert_allclose(sample.silhouette_widths, p.silhouette_widths[sample.rows])
    assert np.array_equal(sample.nearest_cluster, p.nearest_cluster[sample.rows])
    assert np.array_equal(sample.neighbours(100).rows, p.neighbours(100).rows[sample.rows])


def test_standard_errors_are_the_size_of_the_errors():
    p = overlapping(4000)
    exact, runs = measure(ESTIMABLE, p).values, [estimate(ESTIMABLE, p, seed) for seed in range(12)]
    z = np.array([np.subtract(scores.values, exact) / list(errors.values()) for scores, errors in runs])
    assert np.abs(z).max() < 4.5
    assert np.sqrt(np.mean(z**2)) == pytest.approx(1, abs=0.3)


def test_a_rare_event_that_the_sample_missed_is_not_called_exact():
    labels = np.arange(20_000) % 2
    X = np.random.default_rng(0).normal(size=(20_000, 2)) + 100 * labels[:, None]
    X[0], indices = (108, 108), [INDICES["connectivity"], INDICES["wcnn"]]
    exact, missed = measure(indices, p := Partition(Points(X), labels)).values, 0
    for scores, errors in (estimate(indices, p, seed) for seed in range(4)):
        missed += scores.values == [0, 1]
        assert (np.abs(np.subtract(scores.values, exact)) < 3 * np.array([errors[0], errors[1]])).all()
    assert missed


def test_a_silhouette_without_pairs_is_not_estimated():
    p, indices = overlapping(2500, "cosine"), [INDICES["silhouette"], INDICES["wcnn"]]
    scores, errors = estimate(indices, p)
    assert (scores.values[0], list(errors)) == (measure(indices[:1], p).values[0], [1])


def test_a_pass_that_is_sent_away_in_parts_gives_the_same_values(monkeypatch):
    monkeypatch.setattr("cvicube.geometry.strips._PART_COST", 1e6)
    indices, calls = [INDICES[name] for name in ("silhouette", "dunn", "wcnn")], []

    def elsewhere(function, items):
        calls.append(len(items))
        return list(map(pickle.loads(cloudpickle.dumps(function)), items))

    with spreading(elsewhere):
        values = measure(indices, overlapping(1300)).values
    assert len(calls) == 2
    assert values == measure(indices, overlapping(1300)).values
