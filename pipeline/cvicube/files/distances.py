"""Tables that hold distances in place of features."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from cvicube.core.arrays import is_sparse
from cvicube.files import cells
from cvicube.files.formats import read_sheet
from cvicube.files.matrix import Matrix
from cvicube.files.sheet import Hints, Sheet


def read_square(path: Path, hints: Hints) -> Sheet:
    """Read distances. Their shape and their zero diagonal show whether a first row of numbers is a header."""
    sheet = read_sheet(path, hints)
    if hints.header is None and sheet.unit == "line":
        rows, width = sheet.frame.shape
        if not sheet.has_header and rows == width + 1:
            return read_sheet(path, replace(hints, header=True))
        if sheet.has_header and rows == width - 1 and sheet.frame.columns[0] == "0":
            return read_sheet(path, replace(hints, header=False))
    return sheet


def as_distances(matrix: Matrix, source: str) -> Matrix:
    """Return a square table with its columns in the order of its rows."""
    n, d = matrix.values.shape
    if is_sparse(matrix.values):
        raise ValueError(f"{source} is a sparse matrix, and an absent pair is not a distance of 0")
    if n != d:
        raise ValueError(f"{source} is not a square matrix of distances: it is {n} by {d}")
    ids = matrix.ids
    if isinstance(ids, pd.RangeIndex):
        ids = ids if cells.mostly_numbers(matrix.features) else matrix.features.rename("id")
    elif set(ids) == set(matrix.features) and not ids.equals(matrix.features):
        matrix = matrix.columns(matrix.features.get_indexer(ids))
    return Matrix(matrix.values, ids, ids.rename(None))


def refuse_distances(matrix: Matrix, source: str) -> None:
    """Refuse as coordinates what is symmetric, with a zero diagonal."""
    values = matrix.values
    if is_sparse(values) or not 3 < len(values) == values.shape[1] or values.diagonal().any():
        return
    if values.min() >= 0 and len(np.unique(values)) > 2 and np.allclose(values, values.T):
        as_features = f'`columns="{matrix.features[0]}:{matrix.features[-1]}"`'
        fix = f'give `metric="precomputed"` or, to use them as features, {as_features}'
        raise ValueError(f"{source} looks like a matrix of distances; {fix}")
