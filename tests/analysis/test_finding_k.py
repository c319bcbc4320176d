"""Questions about k, on real studies."""

import dask
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score, silhouette_score

import cvicube
from cvicube.analysis import picked_k, ranking, regret, summary
from cvicube.analysis.cubes import select_indices
from cvicube.report.tables import results, tables
from cvicube.study import draw
from synthetic_cubes import unfinished

KS = list(range(1, 8))
RULED = ["silhouette", "davies_bouldin", "trace_w", "modified_hubert_normalized", "connectivity"]
BLOBS = {"use": "blobs", "n": 80, "sweep": {"k": [3, 4], "overlap": [0.0001, 0.05]}}


@pytest.fixture(scope="module")
def study():
    return cvicube.Study(BLOBS, {"use": "ward", "k": KS}, [*RULED, "adjusted_rand"], realizations=5)


@pytest.fixture(scope="module")
def cube(study):
    return cvicube.run(study)


def points_of(study, model, realization):
    splits, truth = draw(study, model, 0, realization)
    return splits.points.X, truth


def test_each_index_picks_the_k_that_choose_k_does(study, cube):
    picks = picked_k(cube).squeeze()
    assert (picks == 0).any()
    for model in range(4):
        choice = cvicube.choose_k(points_of(study, model, 0)[0], "ward", KS, indices=RULED, headline="silhouette")
        expected = {name: choice.picks[name].k or 0 for name in RULED}
        assert picks[model, 0].sel(index=RULED).to_series().to_dict() == expected


def test_success_and_regret_equal_a_script_on_scikit_learn(study, cube):
    found, shortfall = np.zeros((2, 4, 5))
    for model, realization in np.ndindex(4, 5):
        X, truth = points_of(study, model, realization)
        partitions = [AgglomerativeClustering(k).fit_predict(X) for k in KS[1:]]
        pick = np.argmax([silhouette_score(X, labels) for labels in partitions])
        agreement = [adjusted_rand_score(truth, labels) for labels in partitions]
        found[model, realization] = KS[1 + pick] == truth.max() + 1
        shortfall[model, realization] = max(agreement) - agreement[pick]
    success = summary(cube, "k", by="overlap").sel(index="silhouette")
    np.testing.assert_allclose(success.value, found.reshape(2, 2, 5).mean(axis=(0, 2)))
    np.testing.assert_allclose(success.baseline, 1 / 7)
    np.testing.assert_allclose(
        regret(cube, target="adjusted_rand").sel(index="silhouette")[:, 0], shortfall, atol=1e-12
    )


def test_by_algorithm_a_pick_is_made_within_each_sweep():
    algorithms = [{"use": "ward", "k": [2, 3, 4]}, {"use": "single", "k": [2, 3, 4]}, "fcm"]
    cube = cvicube.run(cvicube.Study(BLOBS, algorithms, ["silhouette", "dunn"], realizations=2))
    for question in ("regret", "choice"):
        apart = summary(cube, question, "algorithm")
        assert list(apart.algorithm) == ["ward", "single"]
        for name in ("ward", "single"):
            alone = summary(cube.sel(algorithm=cube.family == name), question)
            np.testing.assert_allclose(apart.value.sel(algorithm=name), alone.value)
        np.testing.assert_allclose(summary(cube, question, "family").value.sel(family=["ward", "single"]), apart.value)


def test_an_index_with_a_trend_is_not_worse_than_random(cube):
    ranked = ranking(cube.isel(model=cube.overlap < 0.01)).sel(index=["trace_w", "modified_hubert_normalized"])
    assert (ranked.value < ranked.baseline / 2).all()


def test_a_table_of_regret_says_how_often_a_curve_had_no_knee(cube):
    share = (picked_k(cube).sel(index="trace_w") == 0).mean().item()
    (table,) = tables(results(select_indices(cube, ["silhouette", "trace_w"]), "regret"))
    assert share > 0 and table.notes[-1].endswith(f"count as a guess: trace_w ({share:.0%}).")


def test_the_gap_stops_within_one_standard_error():
    models = {"use": "blobs", "n": 60, "overlap": 0.001, "sweep": {"k": [1, 3]}}
    cube = cvicube.run(cvicube.Study(models, {"use": "ward", "k": KS[:5]}, ["gap", "dunn"], realizations=3))
    gaps, errors = (cube.score.sel(index=name).to_numpy().reshape(6, 5) for name in ("gap", "gap_se"))
    expected = [next((k for k in KS[:4] if g[k - 1] >= g[k] - s[k]), 5) for g, s in zip(gaps, errors, strict=True)]
    assert list(picked_k(select_indices(cube, ["gap"])).to_numpy().ravel()) == expected
    assert 1 in expected and list(ranking(cube, "k")["index"]) == ["gap", "dunn"]


def test_a_sweep_of_another_parameter_is_read_by_the_clusters_that_it_finds():
    algorithm = {"use": "dbscan", "sweep": {"eps": [0.8, 3, 4, 100]}}
    cube = cvicube.run(cvicube.Study("model5", algorithm, "silhouette", realizations=2))
    assert summary(cube, "k").value.item() == 1


@pytest.mark.parametrize(("question", "budget"), [("k", 20_000), ("regret", 20_000), ("regret", 4_000), ("k", 1_000)])
def test_a_lazy_cube_gives_the_same_whatever_fits_in_memory(cube, question, budget):
    with dask.config.set({"array.chunk-size": budget}):
        lazy = summary(cube.chunk(model=2, realization=3), question, "k")
    xr.testing.assert_allclose(lazy, summary(cube, question, "k"))


def test_a_sweep_with_a_pending_candidate_is_left_out(cube):
    partial = summary(unfinished(cube, model=0, algorithm=2), "k")
    xr.testing.assert_allclose(partial.value, summary(cube.isel(model=[1, 2, 3]), "k").value)


def test_the_table_of_k_is_the_default_and_accounts_for_every_pick(cube):
    (table,) = tables(results(cube.sel(algorithm=cube.asked_k < 4)))
    shares = table.text.loc[RULED].astype(float)
    assert list(shares) == ["success", "too few", "too many", "no pick"] and (shares >= 0).all(axis=None)
    assert "In 50.0% of the cases no candidate has the true k" in " ".join(table.notes)


def test_a_study_without_a_sweep_says_what_it_lacks(cube):
    with pytest.raises(ValueError, match="give an algorithm several"):
        summary(cube.isel(algorithm=[2]), "k")
    with pytest.raises(ValueError, match="run the study again"):
        summary(cube.assign(true_k=0 * cube.true_k), "k")


def test_a_plug_in_gives_its_own_reason():
    @cvicube.internal(greater_is_better=True)
    def narrow(X, labels):
        if X.shape[1] > 3:
            raise cvicube.Undefined("too many features")
        return silhouette_score(X, labels)

    models = {"use": "blobs", "n": 40, "overlap": 0.1, "sweep": {"d": [2, 8]}}
    cube = cvicube.run(cvicube.Study(models, {"use": "ward", "k": [2, 3, 4]}, [narrow, "silhouette"], realizations=3))
    for question in ("k", "regret", "level"):
        (table,) = tables(results(cube, question, by="d"))
        assert "Undefined: too many features (1)." in table.notes
        assert pd.isna(table.values.loc["narrow", "d=8"])
        assert ranking(cube, question)["rank"].sel(index="silhouette") == 1
