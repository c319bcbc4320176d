"""`read_table`, the one reader behind every command."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from cvicube.files.building import build_table
from cvicube.files.distances import read_square
from cvicube.files.formats import read_sheet
from cvicube.files.formats.single_cell import is_anndata
from cvicube.files.memory import sheet_of
from cvicube.files.requests import Choices
from cvicube.files.sheet import Hints, Names
from cvicube.files.steps import Steps
from cvicube.files.table import Table

Sources = Sequence[str | Path] | str | Path


def read_table(
    path: str | Path | pd.DataFrame | Any,
    *,
    labels: Sources = (),
    labelings: Sources = (),
    covariates: Sources = (),
    memberships: str | Path | None = None,
    metric: Any = None,
    distances: bool = False,
    use: str | None = None,
    columns: Names | None = None,
    ignore: Names | None = None,
    categories: Names | None = None,
    ordered: Mapping[str, Sequence[str]] | None = None,
    transpose: bool = False,
    missing: str | None = None,
    normalize: bool = False,
    log2: bool = False,
    top_variable: int | None = None,
    standardize: bool = False,
    pca: int | None = None,
    id_column: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Table:
    """Read points and their labels, and prepare the features.

    Ids, text, labels and other clusterings are not features unless `columns` names them. The options from `use` to
    `pca` take effect in that order. Bad input raises a ValueError that names the place and the cause.

    Parameters
    ----------
    path : str, Path, DataFrame or AnnData
        Delimited text, Excel, ARFF, NumPy, Parquet, GCT, CDT, a GEO series matrix, h5ad, Matrix Market, or a 10x
        folder or HDF5 file. A table in memory is prepared in the same way.
    labels : str, Path or a list of them
        Each is a column, a file, or ``FILE:COLUMN``.
    labelings : str, Path or a list of them
        Like `labels`, but a file of several labelings gives them all.
    covariates : str, Path or a list of them
        Like `labels`, but numbers stay numbers and there may be gaps.
    memberships : str or Path, optional
        A file of each point's share in each cluster, which is matched to the points as a file of labels is.
    metric : str, optional
        The distance that will be used. With "gower", categories are features and gaps stay. With "precomputed", the
        file is a square matrix of distances.
    distances : bool
        The same as ``metric="precomputed"``.
    use : str, optional
        An AnnData's "X", "raw", layer or embedding. By default "X_pca", if it is there and the steps need no genes.
    columns, ignore : str or list of str, optional
        The features, or the columns to leave out: names, positions from 1, or ranges ``first:last``.
    categories : str or list of str, optional
        Columns of numbers that are codes of categories, under Gower's distance.
    ordered : dict, optional
        The levels of each ordered category, from the lowest, under Gower's distance.
    transpose : bool
        Whether the file's columns are the points.
    missing : {"drop-rows", "drop-columns"}, optional
        What to drop for a missing value, which is otherwise refused. Rows are dropped for a missing label too.
    normalize : bool
        Scale each row of counts to the median library size.
    log2 : bool
        Take log2(x + 1).
    top_variable : int, optional
        Keep so many features, those of greatest variance.
    standardize : bool
        Scale each feature to mean 0 and variance 1.
    pca : int, optional
        Keep so many principal components.
    id_column, header, decimal, sheet : optional
        The column of ids, whether there is a header, the decimal mark and the worksheet, if the file leaves them open.
    encoding : str, optional
        That of any text file that is not UTF-8, such as "cp1252" or "utf-16".

    Returns
    -------
    Table
        Give it to any tool as it is, or take its `data` as a DataFrame.

    Examples
    --------
    >>> frame = pd.DataFrame({"id": [7, 3, 9], "reads": [0, 1, 7], "site": ["a", "a", "b"]})
    >>> table = read_table(frame, labels="site", log2=True)
    >>> table.data["reads"].to_dict(), table.labels["site"].tolist()
    ({'7': 0.0, '3': 1.0, '9': 3.0}, ['a', 'a', 'b'])
    """
    metric = "precomputed" if distances else metric.lower() if isinstance(metric, str) else metric
    steps = Steps(transpose, missing, normalize, log2, top_variable, standardize, pca)
    if decimal not in (None, ".", ","):
        raise ValueError(f"the decimal mark must be '.' or ',', not {decimal!r}")
    if metric == "precomputed" and steps:
        raise ValueError("the steps from `transpose=True` to `pca=` do not apply to distances")
    one, several, beside = map(_as_list, (labels, labelings, covariates))
    choices = Choices(
        one, several, beside, columns, ignore, id_column, metric, categories, ordered, encoding, memberships
    )
    ignored = [ignore, *ignore.split(",")] if isinstance(ignore, str) else map(str, ignore or ())
    spelt = [*one, *several, id_column or "", *ignored]
    for_genes = bool(replace(steps, missing=None)) or columns is not None or ignore is not None
    hints = Hints(header, decimal, sheet, encoding, use, spelt, genes_wanted=for_genes)
    if is_anndata(path) or isinstance(path, pd.DataFrame):
        page = sheet_of(path, hints)
        page.in_memory = False
    else:
        page = (read_square if metric == "precomputed" else read_sheet)(Path(path).expanduser(), hints)
    return build_table(page, choices, steps)


def _as_list(sources: Sources) -> list[str]:
    return [str(one) for one in ([sources] if isinstance(sources, str | Path) else sources)]
