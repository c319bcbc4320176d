import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import confusion_matrix
from sklearn.neighbors import NearestCentroid

from cvicube.core.status import Status
from cvicube.indices import internal
from cvicube.study import Block, Study, draw, evaluate
from cvicube.study.blocks import TIMES

PAPER = Study.preset("brun2007")


def everything(study, model=0, sigma2=0, realizations=(0, 1)):
    return evaluate(study, Block(model, sigma2, realizations, range(len(study.algorithms)), range(len(study.indices))))


@given(model=st.integers(0, 5), sigma2=st.integers(0, 4), algorithm=st.integers(0, 11), index=st.integers(0, 38))
def test_a_cell_is_the_same_alone_and_inside_a_larger_study(model, sigma2, algorithm, index):
    alone = Study(PAPER.models[model], PAPER.algorithms[algorithm], PAPER.indices[index], PAPER.sigma2[sigma2])
    small, large = everything(alone, realizations=[7]), everything(PAPER, model, sigma2, [6, 7])
    assert small.score[0, 0, 0].tobytes() == large.score[1, algorithm, index].tobytes()
    assert small.error[0, 0] == large.error[1, algorithm]


def test_cells_are_the_same_in_batches_of_any_size(monkeypatch):
    together = everything(PAPER, 2, 1, range(8, 14))
    monkeypatch.setattr("cvicube.study.engine._BATCH_VALUES", 1)
    for name, values in everything(PAPER, 2, 1, range(8, 14)).arrays.items():
        seen = np.isnan if name in TIMES else np.asarray
        np.testing.assert_array_equal(seen(values), seen(together.arrays[name]))


def test_a_model_may_fill_one_array_for_every_realization():
    X = np.empty((40, 2))

    def refilled(sigma2, rng):
        return rng.standard_normal(out=X), np.arange(40) % 2

    study = Study(refilled, "km", "silhouette")
    alone = [everything(study, realizations=[r]).score.item() for r in range(3)]
    assert everything(study, realizations=range(3)).score.ravel().tolist() == alone


def test_the_seed_changes_the_draw():
    assert not np.array_equal(everything(PAPER, 0, 2).error, everything(PAPER.replace(seed=1), 0, 2).error)


def test_stability_is_the_literal_procedure():
    study = Study("model5", "complete", "stability_centroid", sigma2=81)
    halves, errors = draw(study, 0, 0, 0)[0].halves(10), []
    for v in range(10):
        train, test = halves[v].X, halves[10 + v].X
        taught, found = (fcluster(linkage(X, "complete"), 4, "maxclust") for X in (train, test))
        table = confusion_matrix(NearestCentroid().fit(train, taught).predict(test), found)
        errors.append(1 - table[linear_sum_assignment(-table)].sum() / len(test))
    assert everything(study).score[0, 0, 0] == pytest.approx(np.mean(errors))


def test_normalised_stability_is_near_one_for_random_labels():
    study = Study(
        "model1", lambda X, k, rng: rng.integers(k, size=len(X)), {"use": "stability_knn", "normalized": True}
    )
    assert everything(study).score == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("preset", ["brun2007", "brun2007-printed"])
def test_a_value_is_a_number_exactly_when_its_status_is_ok(preset):
    results = everything(Study.preset(preset))
    assert np.array_equal(np.isfinite(results.score), results.status == Status.OK)
    assert set(np.unique(results.status)) == {Status.OK, Status.ZERO_DISTANCE}
    assert not results.failures


def test_whatever_raises_is_marked_and_the_rest_goes_on():
    def broken_model(sigma2, rng):
        return np.full((5, 2), np.nan), np.zeros(5)

    def broken_algorithm(X, k):
        raise RuntimeError("no luck")

    def lump(X):
        return np.zeros(len(X))

    @internal(greater_is_better=True)
    def broken_index(p):
        raise KeyError("typo")

    study = Study(["model1", broken_model], ["km", broken_algorithm, lump], ["silhouette", broken_index, "rand"])
    results = everything(study)
    ok, failed, one = Status.OK, Status.FAILED, Status.ONE_CLUSTER
    assert results.status[1].tolist() == [[ok, failed, ok], [failed] * 3, [one, one, ok]]
    np.testing.assert_array_equal(results.error[1], [0, np.nan, 0.5])
    assert results.failures == {
        "index broken_index: KeyError: 'typo'": (0, 0),
        "algorithm broken_algorithm: RuntimeError: no luck": (0, 1),
    }
    assert (everything(study, model=1).status == failed).all()
