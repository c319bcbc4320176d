"""NumPy's, SciPy's and Parquet's files."""

import io
from typing import IO

import numpy as np
import pandas as pd

from cvicube.core.names import some
from cvicube.files.matrix import Matrix
from cvicube.files.sheet import Hints, Sheet


def read_numpy(source: str, file: IO[bytes], hints: Hints) -> Sheet:
    """One array, a sparse matrix, or an archive of a matrix and vectors of labels."""
    content = file.read()
    loaded = np.load(io.BytesIO(content), allow_pickle=False)
    arrays = {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    if "format" in arrays and "shape" in arrays:
        from scipy.sparse import load_npz

        return annotated(source, Matrix.of(load_npz(io.BytesIO(content))))
    matrices = [name for name, array in arrays.items() if array.ndim == 2 or len(arrays) == 1]
    if len(matrices) != 1 or arrays[matrices[0]].ndim not in (1, 2):
        shapes = some(f"{name} {array.shape}".strip() for name, array in arrays.items())
        raise ValueError(f"{source} must hold one matrix of points by features, but holds {shapes}")
    values = arrays.pop(matrices[0])
    vectors = {name: array for name, array in arrays.items() if array.shape == (len(values),)}
    if vectors and not hints.labels_only:  # the labels have their own arrays, so the matrix holds none
        return annotated(source, Matrix.of(values), pd.DataFrame(vectors))
    frame = pd.DataFrame(values.astype(values.dtype.newbyteorder("=") if values.dtype != bool else int))
    if not values.dtype.names:
        frame.columns += 1
    return Sheet.of(source, frame.join(pd.DataFrame(vectors)), has_header=bool(values.dtype.names))


def read_parquet(source: str, file: IO[bytes], hints: Hints) -> Sheet:
    return Sheet.of(source, pd.read_parquet(file))


def annotated(source: str, matrix: Matrix, annotations: pd.DataFrame | None = None) -> Sheet:
    """Return a sheet of measurements, with what else is known of each row kept apart from them."""
    annotations = pd.DataFrame(index=range(len(matrix.ids))) if annotations is None else annotations
    if len(annotations) != len(matrix.ids):
        raise ValueError(f"{source} has {len(matrix.ids):,} rows of values, but describes {len(annotations):,}")
    sheet = Sheet.of(source, annotations, matrix=matrix)
    sheet.annotations = list(sheet.frame.columns)
    return sheet
