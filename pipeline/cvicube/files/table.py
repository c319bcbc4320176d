"""`read_table`: the one reader behind every command."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from cvicube.core.names import look_up, unknown
from cvicube.files import cells, roles, steps
from cvicube.files.formats import read_sheet
from cvicube.files.labels import label_file, read_labels, tidy
from cvicube.files.points import Names, as_distances, choose_features, looks_like_distances, read_points
from cvicube.files.sheet import Hints, Sheet, count, some


@dataclass(frozen=True)
class Table:
    """A file's points, the labels that were asked for, and an account of how they were read."""

    data: pd.DataFrame  # floats, a row a point, indexed by id or else by row number from 1
    labels: dict[str, pd.Series]  # by the name they were asked for, with the index of `data`
    notes: list[str]


def read_table(
    path: str | Path,
    *,
    labels: Sequence[str | Path] | str | Path = (),
    transpose: bool = False,
    columns: Names | None = None,
    ignore: Names | None = None,
    id_column: str | None = None,
    missing: str | None = None,
    log2: bool = False,
    top_variable: int | None = None,
    standardize: bool = False,
    distances: bool = False,
    header: bool | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> Table:
    """Read points from delimited text, Excel, ARFF, NumPy, Parquet, GCT, CDT, a GEO series matrix or h5ad.

    Each of `labels` is a column, a file, or `FILE:COLUMN`. Columns of text, ids or class labels are not features
    unless `columns` names them. The steps run in this order: `columns` and `ignore` (the file's own columns, as
    names, positions from 1, or ranges `first:last`), `transpose`, `missing` ("drop-rows" or "drop-columns"),
    `log2` (of x + 1), `top_variable`, `standardize`. With `distances` the file is a square matrix of them.
    `id_column`, `header`, `decimal` and `sheet` overrule what the file suggests. Bad input raises a ValueError.
    """
    requests = [str(request) for request in ([labels] if isinstance(labels, str | Path) else labels)]
    missing = missing and look_up("--missing", missing, {how: how for how in ("drop-rows", "drop-columns")})
    if decimal not in (None, ".", ","):
        raise ValueError(f"the decimal mark must be '.' or ',', not {decimal!r}")
    if distances and (transpose or missing or log2 or standardize or top_variable is not None):
        raise ValueError("--transpose, --missing, --log2, --top-variable and --standardize do not apply to distances")

    hints = Hints(header, decimal, sheet, text=[*requests, id_column or ""])
    page = _read_square(Path(path).expanduser(), hints) if distances else read_sheet(Path(path).expanduser(), hints)
    page.id_column = page.column(id_column) if id_column else page.id_column
    if transpose:
        _set_label_rows_aside(page, requests)
    inside = _labels_inside(page, requests, transpose)
    features, unused = choose_features(page, () if transpose else inside.values(), columns, ignore or (), distances)
    whole = read_points(page, features, allow_missing=bool(missing))
    if distances:
        whole = as_distances(whole, page.source)
    elif not columns and looks_like_distances(whole):
        fix = f"give --metric precomputed or, to use them as features, --columns {features[0]}:{features[-1]}"
        raise ValueError(f"{page.source} looks like a matrix of distances; {fix}")

    done = ["transposed"] * transpose
    if transpose:
        whole = whole.T.rename_axis(index="id", columns=None)
        whole = whole if page.has_header else whole.set_axis(pd.RangeIndex(1, len(whole) + 1, name="row"))
    data = whole
    for wanted, step in [
        (missing, lambda data: steps.drop_missing(data, str(missing))),
        (log2, steps.log2),
        (top_variable is not None, lambda data: steps.top_variable(data, top_variable or 0)),
        (standardize, steps.standardize),
    ]:
        if wanted:
            data, phrase = step(data)
            done.append(phrase)

    notes = _describe(page, data, unused, done, transpose, distances)
    kept = np.flatnonzero(np.isfinite(whole.to_numpy()).all(axis=1)) if len(data) < len(whole) else np.arange(len(data))
    found = {}
    for request in requests:
        if request not in inside and (file := label_file(request)):
            found[request], how = read_labels(*file, whole, kept)
            notes.append(f"Labels from {file[0]}: {how}.")
        else:
            found[request] = _take_labels(page, inside[request], features, kept, transpose).set_axis(data.index)
    return Table(data, found, notes)


def _read_square(path: Path, hints: Hints) -> Sheet:
    """Read distances. Their shape and their zero diagonal show whether a first row of numbers is a header."""
    page = read_sheet(path, hints)
    if hints.header is None and page.unit == "line":
        rows, width = page.frame.shape
        if not page.has_header and rows == width + 1:
            return read_sheet(path, replace(hints, header=True))
        if page.has_header and rows == width - 1 and page.frame.columns[0] == "0":
            return read_sheet(path, replace(hints, header=False))
    return page


def _labels_inside(page: Sheet, requests: list[str], transpose: bool) -> dict[str, str]:
    """Return the name in the data file of each request that is not for another file."""
    names = [str(name) for name in (page.column_labels if transpose else page.frame).columns]
    found = {}
    for request in requests:
        if request not in names and label_file(request):
            continue
        try:
            found[request] = look_up("label", request, {n: n for n in names}) if transpose else page.column(request)
        except ValueError:
            if request in (page.frame if transpose else page.column_labels):
                fix = "leave out" if transpose else "give"
                raise ValueError(f"{request!r} labels the other axis of {page.source}; {fix} --transpose") from None
            raise unknown(f"{'sample annotation' if transpose else 'column'} or file", request, names) from None
    return found


def _set_label_rows_aside(page: Sheet, requests: list[str]) -> None:
    """In a table whose columns are the points, a row such as `class` holds their labels."""
    first = page.id_column or page.frame.columns[0]
    if page.frame[first].dtype.kind in "iuf":
        return
    asked = {request.lower() for request in requests}
    names = page.frame[first].map(cells.name)
    aside = np.array([name.lower() in asked or (not page.axes and roles.is_label_name(name)) for name in names])
    if aside.any() and not aside.all():
        rows = page.frame[aside].set_axis(names[aside]).T
        page.column_labels = pd.concat([page.column_labels, rows], axis=1).T.groupby(level=0).first().T
        page.frame = page.frame[~aside]
        page.notes.append(f"Rows of labels, not features: {some(names[aside])}.")


def _take_labels(page: Sheet, name: str, features: list[str], kept: np.ndarray, transpose: bool) -> pd.Series:
    if not transpose:
        return tidy(page.frame[name].iloc[kept], lambda row: page.place(kept[row], name))
    labels = page.column_labels[name].reindex(features).iloc[kept]
    return tidy(labels, lambda row: f"{page.source}, {name!r} of {labels.index[row]!r}")


def _describe(
    page: Sheet, data: pd.DataFrame, unused: dict[str, str], done: list[str], transpose: bool, distances: bool
) -> list[str]:
    size = f"{count(len(data), 'row')} and {count(data.shape[1], 'feature')} ({some(data.columns, 6)})"
    notes = [f"Read {page.source}: {f'distances among {len(data):,} points' if distances else size}.", *page.notes]
    if page.axes:
        points, features = page.axes[::-1] if transpose else page.axes
        switch = "leave out" if transpose else "give"
        notes.append(f"The points are the {points}; for the {features}, {switch} --transpose.")
    if page.id_column:
        column = "the first column" if page.id_column == "unnamed 1" else f"column {page.id_column!r}"
        notes.append(f"{'Features' if transpose else 'Rows'} are named by {column}.")
    if unused:
        guessed = {"labels", "ids", "row numbers"} & set(unused.values())
        fix = " To use one as a feature, list it in --columns." if guessed else ""
        notes.append(f"Ignored columns: {some(f'{name} ({reason})' for name, reason in unused.items())}.{fix}")
    if done:
        notes.append(f"Steps, in order: {'; '.join(done)}.")
    return notes
