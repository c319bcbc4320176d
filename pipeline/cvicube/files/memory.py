"""DataFrames and AnnData objects, which follow the same rules as files."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cvicube.files import cells
from cvicube.files.building import build_table
from cvicube.files.features import Columns
from cvicube.files.formats.single_cell import is_anndata, read_anndata
from cvicube.files.joins import find_join, keys_of
from cvicube.files.labels import LabelTable
from cvicube.files.names import suggests_a_role
from cvicube.files.requests import Choices
from cvicube.files.sheet import Hints, Names, Sheet, column_names
from cvicube.files.steps import Steps
from cvicube.files.summaries import has_summaries
from cvicube.files.table import Table, fingerprint

_FLOAT = np.dtype(float)


def sheet_of(data: Any, hints: Hints) -> Sheet:
    if is_anndata(data):
        return read_anndata(data, hints)
    if hints.use not in (None, "X"):
        raise ValueError("`use=` chooses among the matrices of an AnnData, and the data is a DataFrame")
    if data.empty:
        raise ValueError(f"the DataFrame holds no data: its shape is {data.shape}")
    has_header = not data.columns.equals(pd.RangeIndex(data.shape[1]))
    return Sheet.of("the DataFrame", data, in_memory=True, has_header=has_header, decimal=None)


def take_table(
    data: Any,
    named: Sequence[str],
    given: Sequence[pd.Series],
    keys: Sequence[str],
    metric: Any,
    use: str | None,
    columns: Names | None,
) -> Table:
    """Return the table beside the labels in the columns `named` and those `given`, which were joined by `keys`."""
    sheet = sheet_of(data, Hints(use=use, genes_wanted=columns is not None))
    id_column = None if sheet.id_column or columns is not None else keys[0] if len(set(keys)) == 1 else None
    # A gap in labels is refused where they are used, as the column may be a covariate.
    loose = [name for name in named if name in sheet.frame and _may_be_covariate(sheet.frame[name])]
    labels = [name for name in named if name not in loose]
    choices = Choices(labels, (), loose, columns, [name for name in keys if name != id_column], id_column, metric)
    return build_table(sheet, choices, Steps(), given)


def _may_be_covariate(column: pd.Series) -> bool:
    return column.hasnans or (column.dtype.kind == "f" and (column % 1 != 0).any())


def is_settled(data: Any, metric: Any) -> bool:
    """Whether every column is known to be a feature: in `Table.data`, a sparse frame or a square of distances."""
    if not isinstance(data, pd.DataFrame) or data.empty:
        return False
    if metric == "precomputed" and data.index.equals(data.columns):
        return True
    if "features" in data.attrs and data.attrs["features"] == fingerprint(data.columns):
        return True
    return all(isinstance(dtype, pd.SparseDtype) for dtype in data.dtypes)


def is_plain(data: Any, labels: Sequence[Any]) -> bool:
    """Whether no rule has anything to decide, as for fractions under ordinary names. This saves milliseconds a call."""
    if not isinstance(data, pd.DataFrame) or data.empty or len(data) == data.shape[1] or set(data.dtypes) != {_FLOAT}:
        return False
    indexed = [one for one in labels if isinstance(one, pd.Series | pd.DataFrame)]
    if any(one.ndim > 1 or one.name in data or not one.index.equals(data.index) for one in indexed):
        return False
    values, spelt = data.to_numpy(), column_names(data.columns)
    if not (np.isfinite(values).all() and (values[:20] % 1 > 0).any(axis=0).all()):
        return False
    return not (any(map(suggests_a_role, spelt)) or has_summaries(data.index, values))


def own_column(frame: pd.DataFrame, labels: pd.Series) -> str | None:
    """Return the column that the labels were taken from. `frame["age"] > 50` has a feature's name, not its groups."""
    if labels.name is None or labels.name not in frame or frame[labels.name].ndim > 1:
        return None
    return cells.name(labels.name) if (pd.factorize(labels)[0] == pd.factorize(frame[labels.name])[0]).all() else None


def join_frames(frame: pd.DataFrame, labels: Any) -> tuple[Any, list[str]] | None:
    """If labels share a key with the frame, return them in its order without the key, and the frame's ids in it."""
    if not isinstance(labels, pd.DataFrame | pd.Series) or frame.empty or labels.empty:
        return None
    index = labels.index
    is_numbered = index.name is None and index.dtype.kind in "iu"  # by the frame's rows, or by its own
    is_numbered &= index.equals(pd.RangeIndex(len(index))) or frame.index.isin(index).all()
    if labels.ndim == 1 and (index.equals(frame.index) or is_numbered):
        return None
    theirs = Sheet.of("the table of labels", pd.DataFrame(labels.reset_index(drop=True) if is_numbered else labels))
    theirs.in_memory = True
    ours = sheet_of(frame, Hints())
    columns, own_ids = Columns(ours, (), None, None, transpose=False), ours.id_column
    join = find_join(keys_of(ours.frame, columns.ids, ours.has_header, theirs), theirs, None)
    if join is None or (join.ours.name, join.theirs.name) == (own_ids, theirs.id_column):
        return None  # two indexes are aligned as pandas does it
    joined = labels.iloc[LabelTable(theirs, join).joined_rows(np.arange(len(frame)))].set_axis(frame.index)
    if labels.ndim == 2:
        joined = joined.loc[:, ~theirs.frame.columns[: labels.shape[1]].isin(join.theirs.columns)]
    columns.take_key(join, theirs)
    return joined, [name for name in join.ours.columns if columns.reasons.get(name) == "ids" and name != own_ids]
