"""Resampling indices against literal loops over the very samples that the algorithm was given."""

from itertools import combinations

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist

import cvicube
from point_sets import blobs, fit

X, _ = blobs(n=41, d=2, spread=1.5)
LABELS = fit("complete", X, 3).labels[0]


def run(name, **params):
    """Return the value, and the rows and labels of each sample."""
    samples = []

    def recording(points, k):
        labels = fcluster(linkage(points, "complete"), k, "maxclust")
        samples.append((cdist(points, X).argmin(axis=1), labels))
        return labels

    scores = cvicube.score(X, LABELS, indices=cvicube.index(name, **params), algorithm=recording)
    return scores[name], samples[1:]  # the first call checks that the algorithm gives these labels


def test_prediction_strength():
    found, samples = run("prediction_strength", halvings=6)
    strengths = []
    for (train, taught), (test, labels) in zip(samples[:6], samples[6:], strict=True):
        predicted = cdist(X[test], [X[train][taught == c].mean(axis=0) for c in set(taught)]).argmin(axis=1)
        clusters = [predicted[labels == c] for c in set(labels)]
        strengths.append(min(np.mean([a == b for a, b in combinations(c, 2)]) for c in clusters if len(c) > 1))
    assert 0 < found < 1
    assert found == pytest.approx(np.mean(strengths))


def test_bootstrap_jaccard():
    found, samples = run("bootstrap_jaccard", samples=12)
    best = {c: [] for c in set(LABELS)}
    for rows, labels in samples:
        assert len(set(rows)) < len(rows) == len(X)
        for c in set(LABELS[rows]):
            old = set(rows[LABELS[rows] == c])
            best[c].append(
                max(len(old & new) / len(old | new) for new in (set(rows[labels == b]) for b in set(labels)))
            )
    assert len(samples) == 12
    assert found == pytest.approx(np.mean([np.mean(values) for values in best.values()]))


def test_pac():
    found, samples = run("pac", samples=15, share=0.6)
    together, drawn = np.zeros((2, len(X), len(X)))
    for rows, labels in samples:
        assert len(set(rows)) == 25
        together[np.ix_(rows, rows)] += labels == labels[:, None]
        drawn[np.ix_(rows, rows)] += 1
    pairs = np.triu(drawn, 1) > 0
    consensus = together[pairs] / drawn[pairs]
    assert 0 < found < 1
    assert found == pytest.approx(np.mean(consensus <= 0.9) - np.mean(consensus <= 0.1))


def test_one_cluster_is_not_called_stable():
    scores = cvicube.score(X, 0 * LABELS, indices=["apn", "adm", "pac", "bootstrap_jaccard"], algorithm="ward")
    assert scores.isna().all()
    assert set(scores.attrs["undefined"].values()) == {"there is only one cluster"}
