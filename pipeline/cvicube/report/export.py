"""A cube as a tidy table, with a row for each value."""

import json
import math
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import xarray as xr
from pyarrow import csv, parquet

from cvicube.analysis.cubes import checked, select
from cvicube.analysis.reasons import status_in_words
from cvicube.core.status import Status
from cvicube.files.writing import inert
from cvicube.study import DIMS
from cvicube.study.blocks import TIMES

SUFFIXES = (".parquet", ".csv")
BLOCK_VALUES = 2**19
_COLUMNS = ("score", "status", "error", "true_k", "found_k", "asked_k", "family", "kind", "greater_is_better")


def export(cube: xr.Dataset, path: str | Path) -> int:
    """Write a cube as Parquet or CSV, a block at a time, so that it need not fit in memory.

    Parameters
    ----------
    cube : xarray.Dataset
        A study's results, finished or not.
    path : str or pathlib.Path
        A name that ends in .parquet or .csv. The file appears only once it is whole.

    Returns
    -------
    int
        The number of rows. Each holds the five dimensions, `score`, `status`, `error`, `true_k`, `found_k`, what the
        cube knows of the algorithm and the index, the swept factors and the times. What is unknown is empty.

    Examples
    --------
    >>> import tempfile, cvicube
    >>> cube = cvicube.run(cvicube.Study("model1", "ward", ["silhouette", "dunn"], realizations=3))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     export(cube, f"{folder}/values.parquet")
    6
    """
    path = Path(path)
    if path.suffix.lower() not in SUFFIXES:
        raise ValueError(f"{path}: the name must end in {' or '.join(SUFFIXES)}")
    cube = select(checked(cube), **dict.fromkeys(DIMS))
    is_csv, partial = path.suffix.lower() == ".csv", path.with_name(f".{path.name}.partial")
    columns = _columns(cube, is_csv)
    tables = (_table(block.compute(), columns) for block in _blocks(cube[[n for n in columns if n in cube.data_vars]]))
    first = next(tables)
    try:
        with (csv.CSVWriter if is_csv else parquet.ParquetWriter)(partial, first.schema) as writer:
            writer.write_table(first)
            for table in tables:
                writer.write_table(table)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    return cube["score"].size


def _columns(cube: xr.Dataset, is_csv: bool) -> dict[str, dict[str, str] | None]:
    """Return the columns, with how each text is written. In CSV, a name is never run as a spreadsheet formula."""
    factors = json.loads(cube.attrs.get("factors", "{}"))
    names = [name for name in dict.fromkeys([*DIMS, *_COLUMNS, *factors, *TIMES]) if name in cube.variables]
    texts = {name: pd.unique(cube[name].to_numpy().ravel()) for name in names if cube[name].dtype.kind in "OUT"}
    return {
        name: {text: str(inert(text) if is_csv else text) for text in texts[name] if text} if name in texts else None
        for name in names
    }


def _blocks(cube: xr.Dataset) -> Iterator[xr.Dataset]:
    """Yield parts of about `BLOCK_VALUES` values, in order."""
    sizes = [cube.sizes[dim] for dim in DIMS]
    steps = [max(BLOCK_VALUES // math.prod(sizes[axis + 1 :]), 1) for axis in range(3)]
    for starts in product(*(range(0, size, step) for size, step in zip(sizes, steps, strict=False))):
        yield cube.isel(
            {dim: slice(start, start + step) for dim, start, step in zip(DIMS, starts, steps, strict=False)}
        )


def _table(block: xr.Dataset, columns: dict[str, dict[str, str] | None]) -> pa.Table:
    sizes = {dim: block.sizes[dim] for dim in DIMS}

    def flat(variable: xr.Variable) -> np.ndarray:
        return variable.set_dims(sizes).transpose(*DIMS).to_numpy().ravel()

    def column(name: str, texts: dict[str, str] | None) -> pa.Array:
        variable = block[name].variable.to_base_variable()
        if name == "status":
            return pa.DictionaryArray.from_arrays(flat(variable).astype(np.int8), list(map(status_in_words, Status)))
        if texts is not None:
            codes = pd.Index(list(texts)).get_indexer(variable.to_numpy().ravel()).astype(np.int32)
            codes = flat(xr.Variable(variable.dims, codes.reshape(variable.shape)))
            return pa.DictionaryArray.from_arrays(codes, pa.array(texts.values(), pa.string()), mask=codes < 0)
        values = flat(variable)
        return (
            pa.array(values, mask=values == 0) if name in ("true_k", "found_k") else pa.array(values, from_pandas=True)
        )

    return pa.table({name: column(name, texts) for name, texts in columns.items()})
