import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import NearestCentroid, NearestNeighbors

from cvicube.geometry import Points, Splits, classifiers
from point_sets import blobs


def literal_perceptron(train, taught, test):
    scale = np.sqrt(train.var(axis=0).mean())
    train, test = (np.column_stack([(X - train.mean(axis=0)) / scale, np.ones(len(X))]) for X in (train, test))
    weights = np.zeros((taught.max() + 1, train.shape[1]))
    for c, w in enumerate(weights):
        history = []
        while len(history) < 100 and (not history or (history[-1] and len(history) - np.argmin(history) <= 5)):
            history.append(0)
            for x, sign in zip(train, np.where(taught == c, 1, -1), strict=True):
                if sign * (w @ x) <= 0:
                    w += sign * x
                    history[-1] += 1
    return (test @ weights.T).argmax(axis=1)


def literal_knn(train, taught, test, metric="euclidean"):
    votes = taught[NearestNeighbors(n_neighbors=3, metric=metric).fit(train).kneighbors(test)[1]]
    return [max(row, key=list(row).count) for row in votes]


ORACLES = {
    classifiers.lda: lambda train, taught, test: LinearDiscriminantAnalysis().fit(train, taught).predict(test),
    classifiers.centroid: lambda train, taught, test: NearestCentroid().fit(train, taught).predict(test),
    classifiers.perceptron: literal_perceptron,
    classifiers.knn: literal_knn,
}


@pytest.mark.parametrize("classify", ORACLES)
@pytest.mark.parametrize(("d", "k", "halvings"), [(1, 2, 2), (2, 4, 3), (7, 3, 2), (4, 2, 17), (19, 2, 1)])
def test_guesses_match_the_oracle(classify, d, k, halvings):
    X, truth = blobs(123, d, k, spread=1.5)
    halves = Splits(Points(X), 0).halves(halvings)
    labels = truth[halves.rows]
    guesses = classify(halves, labels, k)
    for v in range(halvings):
        expected = ORACLES[classify](halves[v].X, labels[v], halves[halvings + v].X)
        # scikit-learn pools with n - k as the divisor, which can move a point at the very boundary.
        assert np.sum(guesses[v] != expected) <= (classify is classifiers.lda)


def test_neighbours_follow_the_metric():
    X, truth = blobs(spread=1)
    halves = Splits(Points(X, "cityblock"), 0).halves(1)
    expected = literal_knn(halves[0].X, truth[halves.rows[0]], halves[1].X, "cityblock")
    assert classifiers.knn(halves, truth[halves.rows], 3)[0].tolist() == expected


@pytest.mark.parametrize("classify", ORACLES)
def test_one_cluster_trains_a_constant(classify):
    halves = Splits(Points(blobs()[0]), 0).halves(2)
    labels = np.zeros_like(halves.rows)
    labels[1:, 0] = 1
    assert not classify(halves, labels, 2)[0].any()


def test_halves_are_disjoint_and_differ():
    rows = Splits(Points(blobs(21)[0]), 0).halves(4).rows
    assert all(len({*rows[v], *rows[4 + v]}) == 20 for v in range(4))
    assert len({frozenset(row) for row in rows}) == 8
