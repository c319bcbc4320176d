"""Indices of memberships, of annotations and of neighbourhoods."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.spatial.distance import cdist, pdist
from scipy.special import softmax
from sklearn.metrics import silhouette_samples

import cvicube
from cvicube.algorithms import algorithm
from cvicube.geometry import Partition, Points, Splits, encode
from cvicube.geometry.memberships import as_memberships
from cvicube.indices import annotated, index, measure
from cvicube.study import fit_and_score
from point_sets import blobs
from r_values import R

GENES = [f"g{i + 1}" for i in range(36)]
TICKS = pd.DataFrame(R["classes"] == 1, GENES, [f"class {f}" for f in "abcde"])
MEMBERS = {name: list(TICKS.index[TICKS[name]]) for name in TICKS}
PAIRS = [(gene, name) for name, genes in MEMBERS.items() for gene in genes]


def fuzzy(name, **params):
    partition = Partition(Points(R["X"]), encode(R["memberships"].argmax(axis=1)))
    return measure([index(name, **params)], partition, memberships=R["memberships"]).values[0]


def biological(annotation, k=3, ids=GENES):
    splits = Splits(Points(R["X"], ids=ids), 0)
    return fit_and_score(splits, algorithm("complete"), k, annotated([index("bhi"), index("bsi")], annotation))[1]


def test_fuzzy_indices_equal_e1071s():
    ours = fuzzy("partition_coefficient"), fuzzy("partition_entropy"), fuzzy("fuzzy_xie_beni") / 36
    assert ours == pytest.approx(R["e1071"], rel=1e-6)  # e1071 divides its Xie-Beni by n twice


@pytest.mark.parametrize("b", [1.3, 2])
def test_fuzzy_indices_equal_their_formulas(b):
    X, U = R["X"], R["memberships"]
    centres = np.array([np.average(X, axis=0, weights=u**b) for u in U.T])
    squares = cdist(X, centres, "sqeuclidean")
    outward = np.square(centres - X.mean(axis=0)).sum(axis=1)
    assert fuzzy("fukuyama_sugeno", b=b) == pytest.approx((U**b * (squares - outward)).sum())
    assert fuzzy("fuzzy_xie_beni", b=b) == pytest.approx((U**b * squares).sum() / 36 / pdist(centres).min() ** 2)
    leads = np.diff(np.sort(U))[:, -1] ** b
    widths = silhouette_samples(X, U.argmax(axis=1))
    assert fuzzy("fuzzy_silhouette", alpha=b) == pytest.approx(np.average(widths, weights=leads))


def test_algorithms_with_equal_labels_keep_their_own_memberships():
    model = cvicube.model("gaussians", means=[0, 9], d=2, sizes=30)
    study = cvicube.Study(model, ["fuzzy_cmeans", "em", "kmeans"], ["partition_coefficient"], realizations=1)
    soft, firm, hard = cvicube.run(study)["score"].values.ravel()
    assert soft < 0.99 < firm and np.isnan(hard)


def test_memberships_may_be_rounded_or_in_per_cent():
    np.testing.assert_allclose(as_memberships([[33, 33, 33], [0, 50, 50]], 2), [[1 / 3] * 3, [0, 0.5, 0.5]])


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([[0.5, 0.5], [0.9, 0.4]], "row 2 sums to 1.3"),
        ([[1.5, -0.5], [1, 0]], "row 1 has a negative"),
        ([[1, 0], [np.nan, 1]], "row 2 has a negative or missing"),
        ([[1, 0]], "a row for each of 2 points"),
        ([["a", "b"], [1, 0]], "must all be numbers"),
    ],
)
def test_bad_memberships_are_refused(given, cause):
    with pytest.raises(ValueError, match=cause):
        as_memberships(given, 2)


@pytest.mark.parametrize("k", [2, 3])
@pytest.mark.parametrize("given", [MEMBERS, TICKS, pd.DataFrame(PAIRS), pd.DataFrame(PAIRS).set_index(0)[1]])
def test_biological_indices_equal_clvalids(given, k):
    assert biological(given, k).values == pytest.approx(R["clvalid"][:, k - 2])


SAVED = {
    "clvalid.csv": "\n".join(",".join([name, *genes, "absent", ""]) for name, genes in MEMBERS.items()),
    "headed.csv": "Category;Genes\r\n" + "\r\n".join(";".join([name, *genes]) for name, genes in MEMBERS.items()),
    "sets.gmt": "\n".join("\t".join([name, "g1", *genes]) for name, genes in MEMBERS.items()),
    "long.tsv": "\ufeffprobe\tfunction\n" + "\n".join(f"{gene} \t{name}" for gene, name in PAIRS * 2) + "\ng2\tNA",
    "reversed.csv": "\n".join(f'"{name}, x",{gene}' for gene, name in PAIRS),
    "ticks.csv": TICKS.to_csv(),
    "r.txt": TICKS.astype(int).to_csv(sep=" ", index_label=False),
}


@pytest.mark.parametrize("name", SAVED)
def test_an_annotation_gives_the_same_however_it_was_saved(name, tmp_path):
    (tmp_path / name).write_bytes(SAVED[name].encode())
    assert biological(tmp_path / name).values == pytest.approx(R["clvalid"][:, 1])


def test_rows_without_names_are_annotated_by_position():
    assert biological(R["classes"], ids=None).values == pytest.approx(R["clvalid"][:, 1])


def test_an_annotation_is_part_of_the_definition_and_must_name_the_rows(tmp_path):
    assert index("bhi", annotation=MEMBERS).definition() != index("bhi", annotation={"a": GENES}).definition()
    assert "names none of the rows: 'g1'" in str(biological({"a": ["x", "y"]}).problems[0])
    with pytest.raises(ValueError, match="cannot read"):
        index("bhi", annotation=tmp_path / "absent.csv")


@pytest.mark.parametrize("n", [60, 1_100])
def test_lisi_and_purity_equal_their_formulas(n):
    X, labels = blobs(n=n, spread=1)
    labels[:10] = 0
    distances, inverses = cdist(X, X), []
    for row in distances:
        near = row.argsort()[1:90]
        rate = brentq(lambda r, d=row[near]: -(w := softmax(-r * d)) @ np.log(w + 1e-300) - np.log(30), 0, 1e3)
        inverses.append(1 / np.square(np.bincount(labels[near], softmax(-rate * row[near]))).sum())
    inside = (distances <= np.median(np.sort(distances)[:, 50])) / np.bincount(labels)[labels]
    purity = (inside * (labels == labels[:, None])).sum(axis=1) / inside.sum(axis=1)
    found = cvicube.score(X, labels, indices=["lisi", "neighbourhood_purity"])
    assert found.tolist() == pytest.approx([np.mean(inverses), purity.mean()])
