"""From a sheet to a matrix of points: choosing the features and turning their cells into numbers."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from cvicube.files import cells, roles
from cvicube.files.labels import ROW
from cvicube.files.sheet import Sheet, some

Names = str | Sequence[str]


def choose_features(
    sheet: Sheet, labels: Collection[str], columns: Names | None, ignore: Names, distances: bool
) -> tuple[list[str], dict[str, str]]:
    """Return the feature columns, and why each unused column is left out. Settles the sheet's id column."""
    names = list(sheet.frame.columns)
    chosen, ignored = sheet.columns(columns) if columns else [], sheet.columns(ignore)
    reasons = roles.not_features(sheet, labels)
    if distances:
        reasons = _spare_beside_distances(sheet, reasons, {*labels, *ignored})
    shifted = names[0] == "unnamed 1" and reasons.get(names[0]) == "text" and reasons.get(names[-1]) == "empty"
    if shifted and not chosen and names[-1] not in ignored:
        raise ValueError(
            f"{sheet.source}: the names seem to sit one column right of their values, as the first column has no name "
            f"and the last, {names[-1]!r}, no values; correct the header or, if it is right, --ignore {names[-1]}"
        )
    sheet.id_column = sheet.id_column or roles.find_ids(sheet, reasons, {*labels, *chosen, *ignored})
    reasons |= dict.fromkeys(ignored, "as asked")
    features = chosen or [name for name in names if name not in reasons]
    features = [name for name in features if name not in labels and name not in ignored and name != sheet.id_column]
    used = {*features, *labels, sheet.id_column}
    unused = {name: reasons.get(name, "not in --columns") for name in names if name not in used}
    if not features:
        found = some(f"{name} ({unused.get(name, 'labels' if name in labels else 'ids')})" for name in names)
        raise ValueError(f"{sheet.source} has no column of measurements, only {found}")
    return features, unused


def read_points(sheet: Sheet, features: list[str], allow_missing: bool) -> pd.DataFrame:
    """Return the features as floats, indexed by id or else by row number."""
    frame = sheet.frame[features]
    numeric = np.array([dtype.kind in "biuf" for dtype in frame.dtypes])
    if numeric.all():
        values = frame.to_numpy(float, na_value=np.nan)
    else:
        values = np.empty(frame.shape)
        values[:, numeric] = frame.loc[:, numeric].to_numpy(float, na_value=np.nan)
        values[:, ~numeric] = _parse(sheet, frame.loc[:, ~numeric])
    if not allow_missing and not np.isfinite(values).all():
        lacking = np.argwhere(~np.isfinite(values))
        row, column = lacking[0]
        cause = "the value is " + ("missing" if np.isnan(values[row, column]) else "infinite")
        total = f" (the first of {len(lacking):,})" * (len(lacking) > 1)
        fix = "fill it in, or give --missing drop-rows or drop-columns"
        raise ValueError(f"{sheet.place(row, features[column])}: {cause}{total}; {fix}")
    index = pd.RangeIndex(1, len(frame) + 1, name=ROW)
    if sheet.id_column is not None:
        name = "id" if sheet.id_column.lower().startswith("unnamed") or not sheet.has_header else sheet.id_column
        index = pd.Index(np.fromiter(cells.names(sheet.frame[sheet.id_column].tolist()), object), name=name)
    return pd.DataFrame(values, index, features)


def as_distances(data: pd.DataFrame, source: str) -> pd.DataFrame:
    """Return a square table with its columns in the order of its rows."""
    if data.shape[0] != data.shape[1]:
        raise ValueError(f"{source} is not a square matrix of distances: it is {data.shape[0]} by {data.shape[1]}")
    if isinstance(data.index, pd.RangeIndex):
        if not cells.mostly_numbers(data.columns):
            data = data.set_axis(data.columns.rename("id"))
    elif set(data.index) == set(data.columns):
        data = data[list(data.index)]
    return data.set_axis(data.index.rename(None), axis=1)


def looks_like_distances(data: pd.DataFrame) -> bool:
    values = data.to_numpy()
    if not 3 < len(values) == values.shape[1]:
        return False
    return (
        not values.diagonal().any()
        and values.min() >= 0
        and len(np.unique(values)) > 2
        and np.allclose(values, values.T)
    )


def _spare_beside_distances(sheet: Sheet, reasons: dict[str, str], taken: set[str]) -> dict[str, str]:
    """Keep only as many guesses as leave a square: distances along a line do run 0, 1, 2."""
    certain = {name: reason for name, reason in reasons.items() if reason in ("text", "empty", "annotation")}
    rest = [name for name in sheet.frame if name not in certain and name not in taken and name != sheet.id_column]
    if len(rest) == len(sheet.frame) + 1 and not sheet.has_header:
        reasons = {rest[0]: "ids"} | reasons
    guesses = [name for name in rest if name in reasons]
    guesses.sort(key=lambda name: not (roles.names_ids(name) or roles.names_labels(name)))
    return certain | {name: reasons[name] for name in guesses[: max(0, len(rest) - len(sheet.frame))]}


def _parse(sheet: Sheet, frame: pd.DataFrame) -> np.ndarray:
    codes, spellings = pd.factorize(frame.to_numpy(object).ravel())
    numbers = [cells.number(spelling, sheet.decimal) for spelling in spellings]
    if None in numbers:
        bad = numbers.index(None)
        row, column = divmod(int((codes == bad).argmax()), frame.shape[1])
        cell, other = str(spellings[bad]), ",."[sheet.decimal == ","]
        fix = "correct it, or leave the column out with --ignore"
        if cells.number(cell, other) is not None:
            fix = f"the decimal mark was taken to be {sheet.decimal!r} (--decimal sets it)"
        raise ValueError(f"{sheet.place(row, frame.columns[column])}: {cell[:60]!r} is not a number; {fix}")
    return np.array([*numbers, np.nan])[codes].reshape(frame.shape)  # pandas codes a missing value as -1
