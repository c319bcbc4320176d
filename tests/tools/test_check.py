"""`check` passes what is sound, and names the law that a faulty plug-in breaks."""

import threading

import numpy as np
import pytest
from sklearn.cluster import DBSCAN, KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score

import cvicube
from cvicube.indices import INDICES

UNSEEDED, LOCK = np.random.default_rng(), threading.Lock()


def within(X, labels):
    return sum(X[labels == c].var(axis=0).sum() * np.sum(labels == c) for c in set(labels))


def two_blobs(sigma2, rng):
    classes = np.arange(40) % 2
    return 5 * classes[:, None] + rng.normal(0, sigma2**0.5, (40, 2)), classes


def by_kmeans(X, k, seed):
    return KMeans(k, random_state=seed).fit_predict(X)


def faults(checked):
    return {name for name, finding in checked.findings.items() if finding.fault}


def test_every_built_in_index_obeys_every_law():
    found = {name: broken for name in INDICES if (broken := faults(cvicube.check(name)))}
    assert found == {"dbcv": {"row_order"}}  # as in its authors' code, whose spanning tree starts from the first row


@pytest.mark.parametrize(
    ("use", "role"),
    [
        (within, "index"),
        (silhouette_score, "index"),
        (adjusted_rand_score, "index"),
        (two_blobs, "model"),
        ("moons", "model"),
        (by_kmeans, "algorithm"),
        (KMeans(), "algorithm"),
        ("em", "algorithm"),
    ],
)
def test_sound_plug_ins_pass_in_their_role(use, role):
    checked = cvicube.check(use)
    assert checked.passed
    assert str(checked).startswith(f"The {role} ")


@pytest.mark.parametrize(
    ("use", "law"),
    [
        (cvicube.index(within, greater_is_better=True), "direction"),
        (lambda X, labels: 1.0, "direction"),
        (lambda X, labels: within(X, labels) + UNSEEDED.random(), "index_is_repeatable"),
        (lambda X, labels: within(X[:100], labels[:100]), "row_order"),
        (lambda X, labels: within(X[:, :2], labels), "column_order"),
        (lambda X, labels: within(X[labels > 0], labels[labels > 0]), "label_numbering"),
        (
            lambda X, labels: within(X, labels) + 0 * sum(X[labels == c][1, 0] for c in set(labels)),
            "awkward_partitions",
        ),
        (lambda p: p.silhouette_widths.sort() or p.silhouette_widths[30], "index_changes_nothing"),
        (lambda X, labels: LOCK.locked() + within(X, labels), "reaches_workers"),
        (lambda sigma2, rng: two_blobs(sigma2, UNSEEDED), "model_is_repeatable"),
        (lambda sigma2, rng: two_blobs(sigma2, np.random.default_rng(0)), "realizations_differ"),
        (lambda sigma2, rng: (np.zeros((3, 2)), [0, 1]), "model_is_repeatable"),
        (lambda X, k: UNSEEDED.integers(k, size=len(X)), "algorithm_is_repeatable"),
        (lambda X, k: by_kmeans(X, k + 1, 0), "number_of_clusters"),
    ],
)
def test_a_fault_is_named(use, law):
    checked = cvicube.check(use)
    assert not checked
    assert law in faults(checked)
    assert f"FAIL  {checked.findings[law].law}" in str(checked)


@pytest.mark.parametrize(
    ("use", "law"),
    [
        (cvicube.index(silhouette_score, metric="cosine"), "translation"),
        (lambda sigma2, rng: two_blobs(1, rng), "noise_level"),
        (DBSCAN(eps=100), "finds_blobs"),
    ],
)
def test_what_a_sound_method_may_lack_is_only_a_note(use, law):
    checked = cvicube.check(use)
    assert checked
    assert faults(checked) == {law}
