"""Users' own functions as indices."""

import functools
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import metrics

import cvicube
from cvicube.analysis import ranking
from cvicube.indices import INDICES
from point_sets import blobs

X, TRUTH = blobs(spread=1.5)
LABELS = np.where(np.arange(len(X)) < 15, 0, TRUTH)


def spread(X, labels, power=1):
    """Mean deviation from the cluster's median."""
    return np.mean([np.abs(X[labels == c] - np.median(X[labels == c], axis=0)).mean() ** power for c in set(labels)])


@pytest.mark.parametrize(
    ("function", "twin"),
    [
        (metrics.silhouette_score, "silhouette"),
        (metrics.davies_bouldin_score, "davies_bouldin"),
        (metrics.adjusted_rand_score, "adjusted_rand"),
        ("sklearn.metrics:rand_score", "rand"),
    ],
)
def test_scikit_learns_metrics_get_their_kind_and_direction(function, twin):
    made = cvicube.index(function)
    assert (made.kind, made.greater_is_better) == (INDICES[twin].kind, INDICES[twin].greater_is_better)
    theirs, ours = cvicube.score(X, LABELS, TRUTH, [function, twin])
    assert theirs == pytest.approx(ours)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda X, labels: len(set(labels)), "does not tell true labels"),
        (lambda X, labels: X[:, 7].sum(), "raised IndexError"),
    ],
)
def test_a_direction_that_cannot_be_found_must_be_given(function, message):
    with pytest.raises(ValueError, match=f"{message}.*greater_is_better"):
        cvicube.index(function)
    assert cvicube.index(function, greater_is_better=False).greater_is_better is False


def test_parameters_are_checked_and_passed():
    squared = cvicube.index(spread, name="squared", power=2)
    assert (squared.greater_is_better, squared.summary) == (False, spread.__doc__)
    assert cvicube.score(X, LABELS, indices=[spread, squared]).tolist() == [spread(X, LABELS), spread(X, LABELS, 2)]
    with pytest.raises(ValueError, match="did you mean 'power'"):
        cvicube.index(spread, powr=2)
    with pytest.raises(ValueError, match="covariance = 'ful'"):
        cvicube.index("bic", covariance="ful")
    with pytest.raises(ValueError, match="declared with greater_is_better = True"):
        cvicube.index("silhouette", greater_is_better=False)


def test_a_metric_is_passed_on_or_refused_but_never_ignored():
    def widest(distances, labels):
        return distances[labels == labels[:, None]].max()

    scores = cvicube.score(X, LABELS, indices=[metrics.silhouette_score, "silhouette", widest], metric="cityblock")
    assert scores["silhouette_score"] == pytest.approx(scores["silhouette"])
    assert scores["widest"] == pytest.approx(widest(cdist(X, X, "cityblock"), LABELS))
    with pytest.raises(ValueError, match="spread: it takes coordinates and no `metric`"):
        cvicube.score(X, LABELS, indices=spread, metric="cityblock")


def test_a_function_cannot_spoil_the_input_of_the_next():
    @cvicube.internal(greater_is_better=True)
    def vandal(X, labels):
        X[:], labels[:] = 0, 0
        return 1.0

    assert cvicube.score(X, LABELS, indices=[vandal, "dunn"])["dunn"] == cvicube.score(X, LABELS)["dunn"]
    assert "vandal" not in INDICES


def test_a_wrapper_is_not_taken_for_what_it_wraps():
    @functools.wraps(INDICES["silhouette"].function)
    def negated(p):
        return -INDICES["silhouette"].function(p)

    made = cvicube.index(negated, name="negated")
    assert made.greater_is_better is False
    assert cvicube.score(X, LABELS, indices=[made, "silhouette"]).sum() == 0


def test_an_internal_index_cannot_ask_for_the_truth():
    with pytest.raises(ValueError, match="declared internal"):
        cvicube.internal(greater_is_better=True)(lambda truth, labels: 0)


def test_the_definition_follows_the_source():
    assert "np.median" in str(cvicube.index(spread).definition())


def test_a_function_that_raises_is_named():
    with pytest.raises(ValueError, match="lambda raised KeyError"):
        cvicube.score(X, LABELS, indices=cvicube.index(lambda X, labels: {}[0], greater_is_better=True))


def test_the_manuals_index_is_ranked_on_two_workers(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text()
    monkeypatch.chdir(tmp_path)
    for name, code in re.findall(r'```\w+ title="(.+?)"\n(.*?)```', page, re.DOTALL):
        Path(name).write_text(code)
    study = cvicube.Study.from_file("study.toml").replace(realizations=10)
    expected = cvicube.run(study)
    Path("mine.py").unlink()  # a worker has no such file
    with cvicube.local_cluster(2) as client:
        cube = cvicube.run(study, client=client)
    assert cube["score"].sel(index="median_margin").notnull().all()
    assert cube["score"].equals(expected["score"])
    assert {"median_margin", "silhouette"} <= set(ranking(cube, "regret")["index"].values)
