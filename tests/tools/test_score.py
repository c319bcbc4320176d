"""`score`, `silhouette_widths` and `scorer`, on ordinary and awkward input."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn.base import clone
from sklearn.cluster import DBSCAN, KMeans
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.metrics import adjusted_rand_score, rand_score, silhouette_samples, silhouette_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, scale

import cvicube
from cvicube import score
from cvicube.geometry import Points
from cvicube.indices import INDICES
from cvicube.indices.defaults import DEFAULT_POINTS, too_costly
from point_sets import blobs

A, HALVES = np.array([0.0, 1, 10, 11]), [0, 0, 1, 1]
OF_A = {"silhouette": 0.899749373433584, "davies_bouldin": 0.1, "calinski_harabasz": 200, "dunn": 9}
A_DISTANCES = np.abs(A - A[:, None])
NOISY = np.append(A, [-50, 60]), [*HALVES, -1, -1]


def as_a(scores):
    return scores[list(OF_A)].to_dict() == pytest.approx(OF_A, rel=1e-9)


@pytest.mark.parametrize("X", [A, A + 1e9, (A + 1e4).astype(np.float32), A * 1e-9, A.tolist(), pd.Series(A)])
def test_origin_scale_and_container_change_nothing(X):
    assert as_a(score(X, HALVES))


@pytest.mark.parametrize(
    "labels",
    [list("bbaa"), [0, 0, 7, 7], [True, True, False, False], pd.Categorical(list("xxyy")), [(1, 2), (1, 2), 3, 3]],
)
def test_labels_may_be_of_any_type(labels):
    assert as_a(score(A, labels))


def test_equal_centroids_leave_davies_bouldin_undefined():
    for X in ([-1, 1, -5, 5], [0.1, 0.3, -0.3, 0.7]):
        assert "same centroid" in score(X, HALVES).attrs["undefined"]["davies_bouldin"]


def test_a_cluster_of_one_point_has_width_zero():
    scores = score([0, 1, 10], [0, 0, 1])
    assert scores[["silhouette", "silhouette_clusters"]].tolist() == pytest.approx([0.596296, 0.447222], abs=1e-6)


@pytest.mark.parametrize(
    ("X", "labels", "reason"),
    [
        (A, [0, 0, 0, 0], "only one cluster"),
        (A, [0, 1, 2, 3], "its own cluster"),
        ([5, 5, 5, 5], HALVES, "all points are equal"),
    ],
)
def test_degenerate_input_is_undefined_and_the_rest_goes_on(X, labels, reason):
    scores = score(X, labels, truth=HALVES)
    assert scores[list(OF_A)].isna().all()
    assert reason in scores.attrs["undefined"]["silhouette"]
    assert scores["rand"] > 0


def test_noise_is_left_out_and_its_share_reported():
    scores = score(*NOISY, truth=[*HALVES, 0, 1])
    assert as_a(scores)
    assert (scores.attrs["noise"], scores["rand"]) == pytest.approx((1 / 3, rand_score([*HALVES, 0, 1], NOISY[1])))
    assert as_a(score(NOISY[0], ["a", "a", "b", "b", "-1", "-1"]))
    assert as_a(score(NOISY[0], [1, 1, 2, 2, 0, 0], noise_label=0))
    assert set(score(A, [-1] * 4, indices=list(OF_A)).attrs["undefined"].values()) == {"every point is noise"}


def test_other_ways_to_treat_noise():
    assert score(*NOISY, noise="singletons")["silhouette"] == pytest.approx(0.599833, abs=1e-6)
    assert score(*NOISY, noise="cluster")["silhouette"] == pytest.approx(0.418015, abs=1e-6)
    assert score(*NOISY, noise="nearest").equals(score(NOISY[0], [*HALVES, 0, 1]))


def test_no_labeling_gains_by_calling_points_noise():
    X, truth = blobs(n=150, spread=9)
    labelings = {"timid": np.where(np.arange(150) < 12, truth, -1), "bold": np.where(np.arange(150) < 147, truth, 0)}
    table = score(X, labelings, truth, ["adjusted_rand", "silhouette"])
    for name, labels in labelings.items():
        assert table[name].tolist() == pytest.approx([adjusted_rand_score(truth, labels), silhouette_score(X, labels)])
    assert (table["timid"] < table["bold"]).all()
    common = score(X, labelings, indices="silhouette", noise="omit")
    assert common.iloc[0].tolist() == pytest.approx([silhouette_score(X[:12], truth[:12])] * 2)


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
@pytest.mark.parametrize("noise", [1, 2])
def test_noise_joins_its_nearest_cluster_as_under_the_precomputed_distances(metric, noise):
    X, labels = blobs(n=60, spread=1)
    labels[:noise] = -1
    expected = score(pdist(X, metric), labels, indices="silhouette", metric="precomputed", noise="nearest")
    assert score(X, labels, indices="silhouette", metric=metric, noise="nearest").item() == pytest.approx(
        expected.item()
    )


def test_products_of_pair_counts_may_pass_64_bits():
    i = np.arange(200_000)
    scores = score(None, i % 4, i % 2)
    assert scores[["fowlkes_mallows", "adjusted_rand"]].tolist() == pytest.approx([0.7071032456, 0.49999624995], 1e-9)


def test_a_silhouette_of_100_000_points_in_bounded_memory():
    i = np.arange(100_000)
    tracemalloc.start()
    value = score(10 * (i % 2) + i // 2 % 2, i % 2, indices="silhouette")["silhouette"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert value == pytest.approx(0.94987368419, rel=1e-10)
    assert peak < 500e6


@pytest.mark.parametrize(("name", "limit"), [("gamma", "20,000"), ("dunn_gabriel", "15,000"), ("dbcv", "15,000")])
def test_an_index_of_all_pairs_refuses_before_any_other_runs(name, limit):
    first = cvicube.index(lambda X, labels: pytest.fail("it ran"), greater_is_better=True)
    with pytest.raises(ValueError, match=f"{name}: .*at most {limit} points"):
        score(*blobs(n=40_000, k=2), indices=[first, name])


def test_the_default_set_says_what_it_left_out():
    scores = score(*blobs(n=5_001, d=2))
    assert sorted([*scores.index, *scores.attrs["left_out"]]) == sorted(INDICES)
    assert scores.notna().all()
    for name, reason in {"gamma": "slow", "rand": "true classes"}.items():
        assert reason in scores.attrs["left_out"][name]
    assert scores.attrs["greater_is_better"] == {name: INDICES[name].greater_is_better for name in scores.index}


def test_the_default_set_shrinks_with_size_and_features():
    assert not too_costly(Points(np.zeros((2_000, 50))), 5)
    assert "pairs" not in too_costly(Points(np.zeros((200_000, 10))), 5)
    assert "pairs" in too_costly(Points(np.zeros((200_000, 10)), "canberra"), 5)
    assert too_costly(Points(np.zeros((42, 1_379))), 5) == {"features"}


@pytest.mark.parametrize("distances", [A_DISTANCES.astype(int), A_DISTANCES + 1e-16 * np.eye(4), pdist(A[:, None])])
def test_distances_alone_give_the_pairwise_indices(distances):
    scores = score(distances, HALVES, metric="precomputed")
    assert scores[["silhouette", "dunn"]].tolist() == pytest.approx([OF_A["silhouette"], 9])
    assert "needs coordinates" in scores.attrs["left_out"]["calinski_harabasz"]


@pytest.mark.parametrize("metric", ["cosine", "Manhattan", "mahalanobis", lambda a, b: abs(a - b).max()])
def test_any_metric_gives_what_its_distances_give(metric):
    X, labels = blobs(n=90, spread=1)
    options = {"VI": np.linalg.inv(np.cov(X.T))} if metric == "mahalanobis" else {}
    expected = score(
        cdist(X, X, {"Manhattan": "cityblock"}.get(metric, metric), **options), labels, metric="precomputed"
    )
    scores = score(X, labels, metric=metric)
    assert scores[expected.index].tolist() == pytest.approx(expected.tolist())
    assert "Euclidean" in scores.attrs["left_out"]["davies_bouldin"]


@pytest.mark.parametrize("wide", [True, False])
def test_singular_data_leave_only_the_determinants_undefined(wide):
    X, labels = blobs(n=42, d=1379 if wide else 3)
    X[:, 2] = X[:, 0] + X[:, 1]
    scores = score(X, labels)
    for name in ("det_w", "ksq_det_w", "scott_symons", "trace_wib"):
        assert f"rank {'at most 41' if wide else 2}" in scores.attrs["undefined"][name]
    assert scores[list(OF_A)].notna().all()


@pytest.mark.parametrize("labels", [[0, 0, 1, 1, 2], [0, 0, 0, 0, 1], [0, 0, 0, 1, 1]])
def test_dbcv_of_tiny_clusters(labels):
    scores = score([0, 1, 10, 11, 30], labels, indices="dbcv")
    assert -1 <= scores["dbcv"] <= 1 or "two clusters of more than one point" in scores.attrs["undefined"]["dbcv"]


@pytest.mark.parametrize(
    ("X", "labels", "options", "message"),
    [
        (A_DISTANCES + np.eye(4), HALVES, {"metric": "precomputed"}, "zero diagonal"),
        (sparse.csr_array(A_DISTANCES), HALVES, {"metric": "precomputed"}, "an absent pair is not a distance of 0"),
        ([[1, 2, 3], [3, 2, 1], [5, 5, 5], [1, 3, 2]], HALVES, {"metric": "correlation"}, "row 3 is constant"),
        ([[0, 0], [1, np.nan], [2, 2], [3, 3]], HALVES, {}, "row 2, column 2"),
        (pd.DataFrame({"x": [0, 1, np.inf, 3]}, list("abcd")), HALVES, {}, r"row 3 \(id 'c'\), column 'x'"),
        (A, [0, None, 1, 1], {}, "row 2 has no label"),
        (A, [0, 0, np.nan, 1], {}, "row 3 has no label"),
        (A, [0, 1], {}, "2 labels for 4 points"),
        (A, "abab", {}, "one label a point"),
        (A, {}, {}, "no labelings"),
        (A, [1, "1", 2, 2], {}, "spelt two ways"),
        ("data.csv", HALVES, {}, "read_table"),
        (A, HALVES, {"random_state": "banana"}, "a whole number, a NumPy generator or None"),
        (None, [0, 1], {"truth": HALVES}, "2 labels for 4 points"),
        (None, HALVES, {}, "give the points"),
        (A, HALVES, {"indices": "siluette"}, "did you mean 'silhouette'"),
        (A, HALVES, {"indices": ["dunn", "Dunn"]}, "'dunn' twice"),
        (A, HALVES, {"indices": []}, "empty"),
        (A, HALVES, {"indices": "rand"}, "rand: it needs the true classes"),
        (A, HALVES, {"indices": "pac"}, "needs an algorithm"),
        (A, HALVES, {"noise": "singleton"}, "did you mean 'singletons'"),
    ],
)
def test_bad_input_is_refused_by_name(X, labels, options, message):
    with pytest.raises(ValueError, match=message):
        score(X, labels, **options)


def test_a_series_of_labels_is_joined_by_id():
    X = pd.DataFrame({"x": A}, list("abcd"))
    labels = pd.Series([0, 1, 0, 1], list("acbd"))
    assert as_a(score(X, labels))
    assert score(X, HALVES, truth=labels)["rand"] == 1
    assert as_a(score(X, pd.Series(HALVES)))
    with pytest.raises(ValueError, match="none for the id 'd'"):
        score(X, labels.rename({"d": "e"}))
    with pytest.raises(ValueError, match="different orders"):
        score(pd.DataFrame({"x": A}, [2, 0, 3, 1]), pd.Series(HALVES))


def test_several_labelings_give_a_column_each():
    X, truth = blobs()
    labelings = {"true": truth, "noisy": np.where(X[:, 0] > X[:, 0].mean() + 2, -1, truth), "one": 0 * truth}
    table = score(X, labelings, truth, noise="nearest")
    for name, labels in labelings.items():
        alone = score(X, labels, truth, noise="nearest")
        assert table[name].equals(alone)
        assert [table.attrs[key][name] for key in ("undefined", "noise")] == [
            alone.attrs[key] for key in ("undefined", "noise")
        ]
    stacked = np.array(list(labelings.values()))
    for form in (pd.DataFrame(labelings), list(stacked), stacked, stacked.T):
        assert np.array_equal(score(X, form, truth, noise="nearest"), table, equal_nan=True)


def test_a_result_shares_nothing_with_the_next():
    first = score(A, HALVES, indices="dunn")
    first.index.name, first.attrs["greater_is_better"]["dunn"] = "changed", False
    second = score(A, HALVES, indices="dunn")
    assert (second.index.name, second.attrs["greater_is_better"]) == ("index", {"dunn": True})


def test_resampling_follows_the_seed():
    X, _ = blobs(spread=1)
    labels = KMeans(3, n_init=10, random_state=0).fit_predict(X)
    first, again, other = (score(X, labels, indices="pac", algorithm="kmeans", random_state=s) for s in (1, 1, 2))
    assert first["pac"] == again["pac"] != other["pac"]


def test_a_generator_gives_its_stream():
    X, _ = blobs(spread=0)
    labels, rng = KMeans(2, n_init=10, random_state=0).fit_predict(X), np.random.default_rng(5)
    first, later, again = (
        score(X, labels, indices="pac", algorithm="kmeans", random_state=one).item()
        for one in (rng, rng, np.random.default_rng(5))
    )
    assert first == again != later


def test_refits_speak_only_of_labels_that_the_algorithm_gives():
    (X, truth), (cloud, _), names = blobs(spread=9), blobs(spread=0), ["pac", "prediction_strength"]
    assert score(X, truth, indices=names, algorithm="kmeans").tolist() == [0, 1]
    one_start = KMeans(4, n_init=1, random_state=0).fit_predict(cloud)
    assert score(cloud, one_start, indices=names, algorithm="kmeans").notna().all()
    for labels, algorithm, reason in [
        (np.arange(120) // 40, "kmeans", "not give these"),
        (truth, KMeans(5), "gives 5"),
    ]:
        scores = score(X, labels, indices=names, algorithm=algorithm)
        assert scores.isna().all() and reason in scores.attrs["undefined"]["pac"]
    assert "bsi" in score(X, np.arange(120) // 40, algorithm="kmeans").attrs["left_out"]


def blobs_beside_loud_noise():
    rng, corners = np.random.default_rng(0), 12 * np.eye(4)[np.arange(200) % 4]
    return np.column_stack([corners + rng.normal(size=(200, 4)), 1e4 * rng.normal(size=200)])


def test_a_pipeline_is_judged_where_its_clusterer_worked():
    X, pipeline = blobs_beside_loud_noise(), make_pipeline(StandardScaler(), KMeans(4, n_init=5, random_state=0))
    labels = pipeline.fit_predict(X)
    for one in (pipeline, clone(pipeline)):
        scores = score(X, labels, indices=["silhouette", "pac"], algorithm=one)
        assert scores["silhouette"] == pytest.approx(silhouette_score(scale(X), labels))
        assert scores["pac"] < 0.05 and not scores.attrs["notes"]
    grid, everything = {"kmeans__n_clusters": [2, 4, 8]}, [(range(200), range(200))]
    search = GridSearchCV(pipeline, grid, scoring=cvicube.scorer(), cv=everything).fit(X)
    assert search.best_params_ == {"kmeans__n_clusters": 4}


def test_a_fitted_pipeline_takes_its_own_text_and_gaps():
    frame = pd.DataFrame({"x": [0, 1, np.nan, 9, 10, 11], "kind": list("aaabbb")}, list("uvwxyz"))
    steps = make_column_transformer((SimpleImputer(), ["x"]), (OneHotEncoder(), ["kind"]))
    pipeline = make_pipeline(steps, KMeans(2, random_state=0))
    labels = pd.Series(pipeline.fit_predict(frame), frame.index)
    expected = silhouette_score(steps.transform(frame), labels)
    assert score(frame, labels[::-1], indices="silhouette", algorithm=pipeline).item() == pytest.approx(expected)


def test_many_points_give_marked_estimates_unless_the_index_is_named(monkeypatch):
    monkeypatch.setitem(DEFAULT_POINTS, "pairs", 4_000)
    X, labels = blobs(n=6_000, spread=1)
    scores, exact = score(X, labels), score(X, labels, indices=["silhouette", "connectivity"])
    assert not exact.attrs["standard_errors"] and "slow" in scores.attrs["left_out"]["dunn"]
    assert "estimates" in scores.attrs["notes"][-1]
    for name, value in exact.items():
        assert 0 < abs(scores[name] - value) < 4 * scores.attrs["standard_errors"][name]


def test_silhouette_widths_keep_row_names_and_leave_noise_out():
    X, labels = blobs(spread=1)
    labels[:5] = -1
    widths = cvicube.silhouette_widths(pd.DataFrame(X).rename("p{}".format), labels, "cityblock")
    assert widths["p0":"p4"].isna().all()
    assert widths["p5":].tolist() == pytest.approx(silhouette_samples(X[5:], labels[5:], metric="cityblock"))
    with pytest.raises(ValueError, match="only one cluster"):
        cvicube.silhouette_widths(A, [0] * 4)


@pytest.mark.filterwarnings("ignore:One or more of the test scores are non-finite")
@pytest.mark.parametrize("name", ["silhouette", "davies_bouldin", "adjusted_rand", "bic"])
def test_a_grid_search_finds_k(name):
    X, truth = blobs(n=240, spread=9)
    search = GridSearchCV(
        KMeans(n_init=3, random_state=0), {"n_clusters": [1, 2, 3, 5]}, scoring=cvicube.scorer(name), cv=2
    )
    assert search.fit(X, truth).best_params_ == {"n_clusters": 3}


@pytest.mark.parametrize("name", ["silhouette", "davies_bouldin", "calinski_harabasz"])
def test_the_scorer_does_not_reward_calling_points_noise(name):
    X, _ = blobs(n=300, d=2, spread=12)
    timid, bold = DBSCAN(0.6, min_samples=10), DBSCAN(1.5)
    found = timid.fit_predict(X)
    assert found.max() == bold.fit_predict(X).max() == 2
    assert silhouette_score(X[found >= 0], found[found >= 0]) > silhouette_score(X, bold.labels_)
    assert cvicube.scorer(name)(timid, X) < cvicube.scorer(name)(bold, X)
