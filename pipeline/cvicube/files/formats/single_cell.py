"""AnnData, as an object or an h5ad file, and 10x Genomics' HDF5 files. Only the matrix that is used is read."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import IO, Any

import numpy as np
import pandas as pd

from cvicube.core.names import one_of, some
from cvicube.files.formats.arrays import annotated
from cvicube.files.matrix import Matrix
from cvicube.files.sheet import Hints, Sheet, column_names

CELLS_BY_GENES = ("cells", "genes")
EMBEDDING = "X_pca"


def is_anndata(data: Any) -> bool:
    return all(hasattr(type(data), name) for name in ("obs", "var", "obsm", "layers"))


def read_anndata(data: Any, hints: Hints) -> Sheet:
    def load(part: Any) -> Any:
        return part.to_memory() if hasattr(part, "to_memory") else part  # a backed object leaves X on disk

    parts = {name: getattr(data, name) for name in ("obs", "var", "obsm", "obsp", "layers", "uns", "X")}
    raw = None if data.raw is None else {"X": data.raw.X, "var": data.raw.var}
    return replace(_annotated_matrix("the AnnData", parts | {"raw": raw}, load, hints), in_memory=True)


def read_h5ad(source: str, file: IO[bytes], hints: Hints) -> Sheet:
    import h5py

    with h5py.File(file) as store:
        return _annotated_matrix(source, store, _element, hints)


def read_h5(source: str, file: IO[bytes], hints: Hints) -> Sheet:
    """Cell Ranger keeps genes by cells, column by column, in the group `matrix` or, before version 3, the genome's."""
    import h5py
    from scipy.sparse import csr_array

    with h5py.File(file) as store:
        if "obs" in store:
            return _annotated_matrix(source, store, _element, hints)
        groups = [group for group in store.values() if isinstance(group, h5py.Group) and "barcodes" in group]
        if len(groups) != 1:
            raise ValueError(f"{source} is in a format that is not read: HDF5 that is neither h5ad nor one 10x matrix")
        group = groups[0]
        values = csr_array(_compressed(group), shape=tuple(group["shape"][()][::-1]))
        genes = _element(group["features/name" if "features" in group else "gene_names"])
        kinds = _element(group["features/feature_type"]) if "features" in group else None
        return cells_by_genes(source, values, _element(group["barcodes"]), genes, kinds)


def cells_by_genes(source: str, values: Any, barcodes: Iterable[str], genes: Iterable[str], kinds: Any) -> Sheet:
    """Return 10x counts. Antibodies and guides are counted on another scale, so they are left out beside genes."""
    matrix = Matrix.of(values, features=pd.Index(column_names(genes)))
    expressed = np.asarray(kinds) == "Gene Expression"
    is_mixed = expressed.any() and not expressed.all()
    cells = pd.DataFrame(index=pd.Index(barcodes, name="barcode"))
    sheet = annotated(source, matrix.columns(expressed) if is_mixed else matrix, cells)
    if is_mixed:
        sheet.notes.append(f"Only gene expression is read, and not {some(np.unique(np.asarray(kinds)[~expressed]))}.")
    return replace(sheet, axes=CELLS_BY_GENES)


def _annotated_matrix(source: str, parts: Mapping[str, Any], load: Callable[[Any], Any], hints: Hints) -> Sheet:
    """`parts` is laid out as an h5ad file is, and `load` brings one of them into memory."""
    cells = load(parts["obs"])
    if not isinstance(cells, pd.DataFrame):
        raise ValueError(f"{source} was written by anndata before 0.7; open it there and write it again")
    if hints.labels_only:
        return Sheet.of(source, cells)
    raw = parts.get("raw") or {}
    offered = {"X": (parts.get("X"), parts["var"]), "raw": (raw.get("X"), raw.get("var"))}
    offered |= {name: (layer, parts["var"]) for name, layer in parts.get("layers", {}).items() if name}
    offered |= {name: (embedding, None) for name, embedding in parts.get("obsm", {}).items()}
    offered = {name: pair for name, pair in offered.items() if pair[0] is not None}
    use = hints.use or (EMBEDDING if EMBEDDING in offered and not hints.genes_wanted else "X")
    try:
        use = one_of("matrix", use, offered)
    except ValueError:
        raise ValueError(f"{source} has no matrix {use!r}; `use=` chooses among {some(offered, 20)}") from None

    matrix, described = offered[use]
    values, genes = load(matrix), None if described is None else load(described)
    if genes is not None:
        features = column_names(genes.index)
    elif isinstance(values, pd.DataFrame):
        features, values = column_names(values.columns), values.to_numpy()
    else:
        features = [f"{use.removeprefix('X_')}{j + 1}" for j in range(values.shape[-1])]
    sheet = annotated(source, Matrix.of(values, features=pd.Index(features)), cells)
    if genes is not None:
        sheet.axes, sheet.column_labels = CELLS_BY_GENES, genes.set_axis(features)
    if len(offered) > 1:
        sheet.notes.append(f"The features are those of {use}; `use=` chooses among {some(offered)}.")
    sheet.steps, sheet.is_embedding = [f"used {use}"] * (use != "X"), genes is None
    if "connectivities" in parts.get("obsp", {}) and use == _space_of_graph(parts, load, offered):
        sheet.graph = Matrix.of(load(parts["obsp"]["connectivities"])).values
    return sheet


def _space_of_graph(parts: Mapping[str, Any], load: Callable[[Any], Any], offered: Mapping[str, Any]) -> str:
    """Return the matrix in which the neighbours were found. Scanpy records it unless it is the default."""
    recorded = parts.get("uns", {}).get("neighbors", {}).get("params", {}).get("use_rep")
    name = None if recorded is None else load(recorded)
    return name if isinstance(name, str) else EMBEDDING if EMBEDDING in offered else "X"


def _element(node: Any) -> Any:
    """Read an array, sparse matrix, column or table as anndata's on-disk format describes it."""
    import h5py

    kind = node.attrs.get("encoding-type", "")
    if isinstance(node, h5py.Dataset):
        values = node.asstr("utf-8")[()] if h5py.check_string_dtype(node.dtype) else node[()]
        if "categories" in node.attrs:  # anndata 0.7 refers to them
            return _categorical(values, node.file[node.attrs["categories"]])
        return values
    if kind in ("csr_matrix", "csc_matrix"):
        from scipy.sparse import csc_array, csr_array

        return (csr_array if kind == "csr_matrix" else csc_array)(_compressed(node), shape=tuple(node.attrs["shape"]))
    if kind == "categorical":
        return _categorical(node["codes"][()], node["categories"], node.attrs["ordered"])
    if kind.startswith("nullable"):
        return pd.Series(pd.array(_element(node["values"]))).mask(node["mask"][()]).array
    if kind == "dataframe":
        name = node.attrs["_index"]
        index = pd.Index(np.asarray(_element(node[name])), name=None if name == "_index" else name)
        return pd.DataFrame({column: _element(node[column]) for column in node.attrs["column-order"]}, index)
    raise ValueError(f"{node.name} is stored as {kind or 'a plain group'}, which is not read")


def _categorical(codes: np.ndarray, categories: Any, ordered: bool = False) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, _element(categories), bool(categories.attrs.get("ordered", ordered)))


def _compressed(group: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return group["data"].astype(float)[()], group["indices"][()], group["indptr"][()]
