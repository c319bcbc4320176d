"""Data files as models, and partitions that were computed elsewhere."""

import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist, squareform
from sklearn import datasets, metrics

import cvicube
from cvicube.analysis import picked_k
from cvicube.core.status import Status


def draw(use, sigma2=1.0, seed=0, **params):
    return cvicube.model(use, **params).draw(sigma2, np.random.default_rng(seed))


def cube_of(path, algorithms="average", indices="adjusted_rand", **params):
    study = cvicube.Study({"use": "labelled", "path": path, **params}, algorithms, indices, keep_labels=True)
    return cvicube.run(study).squeeze(["sigma2", "realization"])


@pytest.fixture
def sets(tmp_path):
    """Two moons, and three blobs among ten points of the class 0. Return each set's points and classes."""
    moons, halves = datasets.make_moons(1200, noise=0.02, random_state=0)
    blobs, classes = datasets.make_blobs(100, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    made = {"blobs": (blobs, np.r_[[0] * 10, classes[10:] + 1]), "moons": (moons, halves + 1)}
    for name, (X, labels) in made.items():
        pd.DataFrame(X, columns=["x", "y"]).assign(label=labels).to_csv(tmp_path / f"{name}.csv.gz", index=False)
    return made


def test_a_glob_gives_each_file_whole_with_scikit_learns_scores(tmp_path, sets):
    indices = ["silhouette", "calinski_harabasz", "davies_bouldin", "adjusted_rand"]
    cube = cube_of(tmp_path / "*.csv.gz", "single", indices, noise_label=0).squeeze()
    assert cube["true_k"].to_series().to_dict() == {"blobs": 3, "moons": 2}
    assert cube["error"].values.tolist() == [0, 0]
    for name, (X, truth) in sets.items():
        labels = fcluster(linkage(X, "single"), truth.max(), "maxclust")
        internal = metrics.silhouette_score, metrics.calinski_harabasz_score, metrics.davies_bouldin_score
        assert cube["score"].sel(model=name).values == pytest.approx([*(f(X, labels) for f in internal), 1.0])


def test_a_class_need_be_in_only_one_file_to_be_ignored(tmp_path, sets):
    kept = cube_of(tmp_path / "*.csv.gz", ignore_class=0)["truth"] >= 0
    assert kept.sum("point").values.tolist() == [90, 1200]


@pytest.mark.parametrize(
    ("pattern", "params", "message"),
    [
        ("*.csv", {}, "no file matches"),
        ("*.gz", {"partitions": "{name}.*.txt"}, "no file matches partitions"),
        ("*.gz", {"noise_label": "niose"}, "no row has the label 'niose'"),
    ],
)
def test_what_no_file_has_is_refused(tmp_path, sets, pattern, params, message):
    with pytest.raises(ValueError, match=message):
        cube_of(tmp_path / pattern, **params)


@pytest.mark.parametrize("kind", ["columns", "one file", "a file each"])
def test_partitions_from_elsewhere_are_the_candidates(tmp_path, sets, kind):
    X, truth = sets["blobs"]
    found = pd.DataFrame({f"k{k}": fcluster(linkage(X, "ward"), k, "maxclust") for k in (2, 3, 4)})
    path, partitions = tmp_path / "blobs.csv.gz", list(found)
    if kind == "columns":
        pd.read_csv(path).join(found).to_csv(path, index=False)
    elif kind == "one file":
        found.to_csv(tmp_path / "blobs.runs.csv", index=False)
        partitions = "{name}.runs.csv"
    else:
        for name, labels in found.items():
            np.savetxt(tmp_path / f"blobs.{name}.txt", labels, "%d")
        partitions = "{name}.*.txt"
    cube = cube_of(path, [], ["silhouette", "adjusted_rand", "fom"], partitions=partitions, noise_label=0)
    for name, labels in found.items():
        expected = metrics.silhouette_score(X, labels), metrics.adjusted_rand_score(truth[10:], labels[10:])
        assert cube["score"].sel(algorithm=name).values[0, :2] == pytest.approx(expected)
    assert (cube["status"].sel(index="fom") == Status.SKIPPED).all()
    assert picked_k(cube).sel(index="silhouette").item() == 3


def test_a_data_set_may_lack_a_partition(tmp_path, sets):
    np.savetxt(tmp_path / "moons.mine.txt", sets["moons"][1], "%d")
    cube = cube_of(tmp_path / "*.csv.gz", "ward", partitions="{name}.*.txt").sel(algorithm="mine").squeeze()
    assert cube["status"].values.tolist() == [Status.SKIPPED, Status.OK]
    assert not cube.attrs["failures"]


@pytest.mark.parametrize("form", ["cityblock", "precomputed", "sparse", "gower"])
def test_a_file_may_hold_any_form_of_data(tmp_path, form):
    X, truth = datasets.make_blobs(60, 4, centers=3, random_state=1)
    frame, path, params = pd.DataFrame(X, columns=list("abcd")), tmp_path / "data.csv", {"metric": form}
    np.savetxt(tmp_path / "truth.txt", truth, "%d")
    distances = cdist(X, X, "cityblock")
    if form == "sparse":
        io.mmwrite(path := tmp_path / "data.mtx", sparse.coo_array(X := X.clip(0)))
        distances, params = cdist(X, X), {"transpose": False}
    elif form == "gower":
        colours = np.array(["red", "green", "blue"])[(truth + (np.arange(60) % 7 == 0)) % 3]
        frame.assign(colour=colours, d=frame["d"].mask(frame.index == 5)).to_csv(path, index=False)
        parts = np.dstack([np.abs(X[:, None] - X) / np.ptp(X, axis=0), colours[:, None] != colours])
        parts[5, :, 3] = parts[:, 5, 3] = np.nan
        distances = np.nanmean(parts, axis=2)
    else:
        (frame if form == "cityblock" else pd.DataFrame(distances).add_prefix("p")).to_csv(path, index=False)
    cube = cube_of(path, ["average", "pam"], ["silhouette", "stability_normalized"], labels="truth.txt", **params)
    labels = fcluster(linkage(squareform(distances), "average"), 3, "maxclust")
    expected = metrics.silhouette_score(distances, labels, metric="precomputed")
    assert cube["score"].values[0, 0, 0] == pytest.approx(expected)
    assert (cube["status"] == Status.OK).all()
    part = cvicube.model("labelled", path=path, labels="truth.txt", size=30, **params)
    assert (cvicube.run(cvicube.Study(part, "pam", "silhouette", realizations=2))["status"] == Status.OK).all()


@pytest.fixture
def plants(tmp_path):
    rng = np.random.default_rng(0)
    kinds = rng.permutation(["oak"] * 160 + ["ash"] * 39 + ["yew"])
    table = pd.DataFrame({"height": rng.normal(size=200) + 9 * (kinds == "ash"), "mass": rng.normal(0, 100, 200)})
    table.assign(label=kinds).to_csv(tmp_path / "plants.csv", index=False)
    return tmp_path / "plants.csv"


def test_a_file_gives_subsamples_that_keep_every_class(plants):
    table = pd.read_csv(plants)
    X, classes = draw("labelled", 0.0, path=plants, size=51)
    rows = cdist(X, table[["height", "mass"]]).argmin(axis=1)
    assert len(set(rows)) == 51
    assert pytest.approx(table[["height", "mass"]].to_numpy()[rows]) == X
    assert np.array_equal(classes, pd.factorize(table["label"][rows])[0])
    assert sorted(np.bincount(classes)) == [1, 10, 40]
    assert not np.array_equal(X, draw("labelled", 0.0, seed=1, path=plants, size=51)[0])


def test_a_files_noise_is_a_share_of_each_features_variance(plants):
    noise = draw("labelled", 25.0, path=plants, variance=0.01)[0] - draw("labelled", 25.0, path=plants)[0]
    assert len(noise) == 200
    assert noise.std(axis=0) == pytest.approx(0.5 * pd.read_csv(plants).std(numeric_only=True), rel=0.2)


def test_a_class_can_be_ignored_and_a_size_must_fit(plants):
    assert draw("labelled", path=plants, ignore_class="yew")[1].max() == 1
    for params, message in [({"ignore_class": "elm"}, "no row is of the class"), ({"size": 201}, "to 200")]:
        with pytest.raises(ValueError, match=message):
            cvicube.model("labelled", path=plants, **params)


def test_a_files_model_follows_its_content_and_not_its_path(plants):
    first = cvicube.model("labelled", path=plants)
    moved = plants.rename(plants.with_name("moved.csv"))
    assert cvicube.model("labelled", path=moved).definition() == first.definition()
    moved.write_text(moved.read_text().replace("yew", "oak"))
    assert cvicube.model("labelled", path=moved).definition() != first.definition()


def test_a_study_file_finds_its_data_and_then_needs_it_no_more(plants):
    entry = '{ use = "labelled", path = "plants.csv", labels = "kinds.txt", ignore_class = "yew", columns = "height" }'
    plants.with_name("kinds.txt").write_text("\n".join(pd.read_csv(plants)["label"]))
    plants.with_name("s.toml").write_text(
        f'models = [{entry}]\nalgorithms = "ward"\nindices = "rand"\nrealizations = 3'
    )
    study = cvicube.Study.from_file(plants.with_name("s.toml"))
    plants.unlink()
    cube = cvicube.run(study)
    assert cube["model"].values.tolist() == ["plants"]
    assert (cube["error"] == 0).all()


def test_a_files_name_keeps_its_dots_and_does_not_depend_on_the_others(tmp_path):
    for seed, name in enumerate(["a/gap0.1", "a/gap0.2", "a/same", "b/same"]):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        table = pd.DataFrame(np.random.default_rng(seed).normal(size=(12, 2)), columns=["x", "y"])
        table.assign(label=np.arange(12) % 2).to_csv(tmp_path / f"{name}.data.csv", index=False)
        np.savetxt(tmp_path / f"{name}.theirs.txt", np.arange(12) % (2 + seed), "%d")
    entry = {"use": "labelled", "path": tmp_path / "*" / "*.data.csv", "partitions": "{name}.*.txt"}
    found = cvicube.run(cvicube.Study(entry, [], "rand"))["found_k"].sel(algorithm="theirs").squeeze().to_series()
    assert found.to_dict() == {"gap0.1": 2, "gap0.2": 3, "a/same.data.csv": 4, "b/same.data.csv": 5}


def test_a_store_does_not_take_a_renamed_file_for_another_data_set(tmp_path, sets):
    entry, store = {"use": "labelled", "path": tmp_path / "*.csv.gz"}, tmp_path / "out.zarr"
    cvicube.run(cvicube.Study(entry, "ward", "rand"), store)
    (tmp_path / "blobs.csv.gz").rename(tmp_path / "renamed.csv.gz")
    with pytest.raises(ValueError, match="holds the data of 'renamed' as 'blobs'"):
        cvicube.run(cvicube.Study(entry, "ward", "rand"), store)
