"""AnnData objects and files, 10x folders, and the steps for counts, on which sparse stays sparse."""

import gzip
import tracemalloc

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import mmwrite
from sklearn.metrics import silhouette_score

from cvicube import read_table, score

N, RNG = 60, np.random.default_rng(0)
TYPES = np.arange(N) % 3
COUNTS = sparse.csr_array(RNG.poisson(RNG.lognormal(-1, 1, (3, 40))[TYPES]).astype(np.float32))
EMBEDDING = RNG.normal(size=(N, 2)) + 4 * TYPES[:, None]
BARCODES = [f"cell{i}" for i in range(N)]

# anndata 0.12 writes no strings of pandas 3's own type.
pytestmark = pytest.mark.filterwarnings("ignore:.*(infer_string|chained_assignment)")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("cells") / "cells.h5ad"
    with pd.option_context("future.infer_string", False):
        cells = pd.DataFrame({"leiden": pd.Categorical(TYPES.astype(str)), "depth": COUNTS.sum(axis=1)}, BARCODES)
        layers = {"dense": COUNTS.toarray(), "by_gene": COUNTS.tocsc()}
        anndata.AnnData(COUNTS, cells, obsm={"X_pca": EMBEDDING}, layers=layers).write_h5ad(path)
    return path


@pytest.mark.parametrize("use", [None, "X", "dense", "by_gene"])
def test_an_object_and_its_file_score_the_matrix_that_is_used(saved, use):
    expected = silhouette_score(EMBEDDING if use is None else COUNTS.toarray().astype(float), TYPES)
    table = read_table(saved, labels="leiden", use=use)
    assert sparse.issparse(table.values) == (use in ("X", "by_gene"))
    assert score(table, "leiden", indices="silhouette").item() == pytest.approx(expected)
    for cells in (anndata.read_h5ad(saved), anndata.read_h5ad(saved, backed="r")):
        for labels in ("leiden", cells.obs["leiden"][::-1], TYPES):
            scores = score(cells, labels, indices="silhouette", use=use)
            assert scores.item() == pytest.approx(expected)
        assert score(cells, "leiden", indices="dunn", use=use).attrs["sizes"] == dict.fromkeys("012", 20)
        assert f"those of {use or 'X_pca'};" in scores.attrs["notes"][0]


def test_an_unknown_matrix_is_refused_with_the_choices(saved):
    with pytest.raises(ValueError, match=r"no matrix 'X_umap'; `use=` chooses among X, .*X_pca"):
        read_table(saved, use="X_umap")


def test_10x_folders_and_files_have_the_cells_as_points(tmp_path):
    kinds = ["Gene Expression"] * 38 + ["Antibody Capture"] * 2
    with gzip.open(tmp_path / "matrix.mtx.gz", "wb") as file:
        mmwrite(file, COUNTS.T.astype(int))
    pd.Series(BARCODES).to_csv(tmp_path / "barcodes.tsv.gz", index=False, header=False)
    genes = pd.DataFrame({"name": [f"g{j}" for j in range(40)], "kind": kinds})
    genes.to_csv(tmp_path / "features.tsv.gz", sep="\t", header=False)
    with h5py.File(tmp_path / "cells.h5", "w") as file:
        parts = {part: getattr(COUNTS, part) for part in ("data", "indices", "indptr")} | {"shape": [40, N]}
        parts |= {"barcodes": BARCODES, "features/name": genes["name"].tolist(), "features/feature_type": kinds}
        file.create_group("matrix").update(parts)
    pd.DataFrame({"Barcode": BARCODES, "Cluster": TYPES})[::-1].to_csv(found := tmp_path / "found.csv", index=False)
    for path in (tmp_path, tmp_path / "cells.h5"):
        table = read_table(path, labels=found)
        assert np.array_equal(table.values.toarray(), COUNTS[:, :38].toarray())
        assert table.labels[str(found)].to_dict() == dict(zip(BARCODES, TYPES, strict=True))


@pytest.mark.parametrize("use", [None, "dense"])
@pytest.mark.parametrize("standardize", [False, True])
def test_the_steps_for_counts_follow_their_formulas(saved, use, standardize):
    counts = COUNTS.toarray().astype(float)
    logs = np.log2(counts / counts.sum(axis=1, keepdims=True) * np.median(counts.sum(axis=1)) + 1)
    logs = logs[:, np.argsort(-logs.var(axis=0))[:20]]
    U, S, _ = np.linalg.svd((logs - logs.mean(axis=0)) / (logs.std(axis=0) if standardize else 1))
    table = read_table(saved, use=use, normalize=True, log2=True, top_variable=20, standardize=standardize, pca=3)
    np.testing.assert_allclose(np.abs(table.values), np.abs(U[:, :3] * S[:3]), atol=1e-8)


def test_a_large_sparse_matrix_is_centred_where_the_metric_needs_it(saved, monkeypatch):
    monkeypatch.setattr("cvicube.files.steps._MOST_CENTRED", 0)
    for metric in ("euclidean", "cosine"):
        tables = [read_table(saved, use=use, standardize=True, metric=metric) for use in ("X", "dense")]
        assert sparse.issparse(tables[0].values) == (metric == "euclidean")
        from_sparse, from_dense = (score(one, TYPES, indices="silhouette", metric=metric).item() for one in tables)
        assert from_sparse == pytest.approx(from_dense)


def test_a_sparse_matrix_is_prepared_and_scored_without_being_filled(tmp_path):
    counts = sparse.random_array((600, 50_000), density=0.002, format="csr", rng=0)
    sparse.save_npz(tmp_path / "counts.npz", counts)
    options = {"normalize": True, "log2": True, "standardize": True}
    score(COUNTS, TYPES)  # compiled first
    tracemalloc.start()
    scores = score(read_table(tmp_path / "counts.npz", **options), np.arange(600) % 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert scores[["silhouette", "calinski_harabasz", "connectivity"]].notna().all()
    assert peak < 600 * 50_000 * 8 / 3


GENES = [f"g{j}" for j in range(40)]
LISTS = {
    "in a subfolder": ("hg19/matrix.mtx", "hg19/{}.tsv", {"header": False, "index": False}),
    "GEO's prefix": ("GSE1_counts.mtx", "GSE1_{}.tsv.gz", {"header": False, "index": False}),
    "a dot and txt": ("cells_x_genes.mtx", "cells_x_genes.{}.txt", {"header": False, "index": False}),
    "pandas' to_csv": ("counts.mtx", "{}.csv", {}),
    "R's write.table": ("matrix.mtx", "{}.tsv", {"header": ["x"], "index_label": False, "sep": " ", "quoting": 1}),
}


@pytest.mark.parametrize(("matrix", "lists", "options"), LISTS.values(), ids=LISTS)
@pytest.mark.parametrize("counts", [COUNTS, COUNTS.T], ids=["cells by genes", "genes by cells"])
def test_barcodes_and_genes_are_found_as_people_save_them(tmp_path, matrix, lists, options, counts):
    (tmp_path / matrix).parent.mkdir(exist_ok=True)
    mmwrite(tmp_path / matrix, counts)
    for kind, names in {"barcodes": BARCODES, "genes": GENES}.items():
        pd.Series(names).to_csv(tmp_path / lists.format(kind), **options)
    table = read_table(tmp_path)
    assert (list(table.ids), list(table.features)) == (BARCODES, GENES)
    assert np.array_equal(table.values.toarray(), COUNTS.toarray())
    pd.Series([*BARCODES, "extra"]).to_csv(tmp_path / lists.format("barcodes"), **options)
    with pytest.raises(ValueError, match="name 40 features and 61 barcodes"):
        read_table(tmp_path)


def test_cells_without_a_label_are_dropped_only_when_asked(saved, tmp_path):
    pd.Series(TYPES, BARCODES, name="cluster")[:9:-1].to_csv(found := tmp_path / "found.csv")
    with pytest.raises(ValueError, match=r'no label for 10 rows: cell0, .*`missing="drop-rows"`'):
        read_table(saved, labels=found)
    table = read_table(saved, labels=found, missing="drop-rows")
    assert np.array_equal(table.values, EMBEDDING[10:])
    assert table.labels[str(found)].tolist() == TYPES[10:].tolist()
    assert table.steps[-1].startswith("Dropped 10 rows with missing labels")
