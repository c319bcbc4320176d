"""From a sheet to a matrix of points: choosing the features and turning their cells into numbers."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from cvicube.core.names import some
from cvicube.files import cells, names, roles
from cvicube.files.clusterings import other_clusterings
from cvicube.files.joins import Join
from cvicube.files.matrix import Matrix, row_numbers
from cvicube.files.sheet import Names, Sheet, listed
from cvicube.files.spellings import check_spellings

GOWER = '`metric="gower"`'


class Columns:
    """The role of each column, as it is settled: by the column itself, by a join, and beside the labels."""

    def __init__(
        self, sheet: Sheet, labels: Collection[str], chosen: Names | None, ignored: Names | None, transpose: bool
    ) -> None:
        self.sheet, self.labels = sheet, set(labels)
        self.all = (
            sheet.frame.columns if sheet.matrix is None else sheet.matrix.features.union(sheet.frame.columns, False)
        )
        self.chosen, self.ignored = listed(chosen, self.all), listed(ignored, self.all)
        self.reasons = roles.not_features(sheet, labels, transpose)  # why a column is no feature

    def keep_square(self) -> None:
        """Keep only as many guesses as leave a square: distances along a line do run 0, 1, 2."""
        sheet, reasons = self.sheet, self.reasons
        certain = {name: reason for name, reason in reasons.items() if reason in ("text", "empty", "annotation")}
        taken = {*certain, *self.labels, *self.ignored, sheet.id_column}
        rest = [name for name in sheet.frame if name not in taken]
        if len(rest) == len(sheet.frame) + 1 and not sheet.has_header:
            reasons = reasons | {rest[0]: "ids"}
        guesses = [name for name in rest if name in reasons]
        guesses.sort(key=lambda name: not (names.names_ids(name) or names.names_labels(name)))
        spare = guesses[: max(0, len(rest) - len(sheet.frame))]
        self.reasons = certain | {name: "ids" if reasons[name] in roles.OPEN else reasons[name] for name in spare}

    def find_ids(self) -> None:
        taken = {*self.labels, *self.chosen, *self.ignored}
        self.sheet.id_column = self.sheet.id_column or roles.find_ids(self.sheet, self.reasons, taken)

    @property
    def ids(self) -> list[str]:
        """The columns that evidently could name the rows."""
        could = [name for name, why in self.reasons.items() if why in ("ids", "row numbers", "text", "annotation")]
        return [*could, *filter(None, [self.sheet.id_column])]

    def take_key(self, join: Join, labels: Sheet) -> None:
        """A key names the rows. It stays a measurement only where the labels came with a copy of the measurements."""
        sheet, measured = self.sheet, set(self._unexplained())
        key = [name for name in join.ours.columns if name in sheet.frame and name not in {*self.chosen, *self.labels}]
        copied = measured & set(labels.frame.columns if labels.has_header else ())
        is_copy = join.ours.is_measured or copied - set(key) or measured <= set(key)
        self.reasons |= {name: "ids" for name in key if not is_copy or (name in self.reasons and not join.ours.parts)}
        if not join.ours.parts and self.reasons.get(join.ours.name) == "ids":
            sheet.id_column = sheet.id_column or join.ours.name

    def admit_categories(self, declared: Collection[str]) -> None:
        """Under Gower's distance, text that sorts the rows into groups is a feature."""
        doubted = [name for name, why in self.reasons.items() if why == roles.TEXT_OR_MEASURED]
        coded = [name for name in doubted if roles.are_text_categories(self.sheet.frame[name])]
        for name in [*self.categories(), *coded, *declared]:
            self.reasons.pop(name, None)

    def categories(self) -> list[str]:
        """Return the columns that are left out only because they hold categories."""
        text = [name for name, why in self.reasons.items() if why == "text" and name not in self.ignored]
        return [name for name in text if name != self.sheet.id_column and roles.is_category(self.sheet.frame[name])]

    def find_clusterings(self, labelings: Sequence[pd.Series]) -> None:
        if not (self.chosen or self.sheet.axes or self.sheet.matrix):
            self.reasons |= other_clusterings(self.sheet.frame, self._unexplained(), labelings)

    def features(self) -> list[str]:
        """Return the features, or stop at a column that the table leaves open."""
        sheet, taken = self.sheet, {*self.labels, *self.ignored, self.sheet.id_column}
        features = [name for name in self.chosen if name not in taken] if self.chosen else self._unexplained()
        if not self.chosen:
            self._check_header()
            if doubted := [name for name, why in self.reasons.items() if why in roles.OPEN and name not in taken]:
                raise ValueError(
                    f"{sheet.source}: column {doubted[0]!r} could be {self.reasons[doubted[0]]}"
                    + f" (and so could {some(doubted[1:])})" * (len(doubted) > 1)
                    + f"; to leave it out, {sheet.leave_out(','.join(doubted))}, and to keep it, give "
                    f'`columns="{self._as_ranges({*features, *doubted})}"`'
                )
        if not features:
            why = self.unused([]) | dict.fromkeys(self.labels, "labels")
            found = some(f"{name} ({why.get(name, 'ids')})" for name in self.all)
            offer = f"; {GOWER} takes categories" * bool(self.categories())
            raise ValueError(f"{sheet.source} has no column of measurements, only {found}{offer}")
        return features

    def unused(self, features: list[str]) -> dict[str, str]:
        """Return why each unused column is left out."""
        used, reasons = {*features, *self.labels, self.sheet.id_column}, self.reasons
        reasons = {name: why for name, why in reasons.items() if why not in roles.OPEN}
        reasons |= dict.fromkeys(self.ignored, "as asked")
        return {name: reasons.get(name, "not chosen") for name in self.all.tolist() if name not in used}

    def _unexplained(self) -> list[str]:
        taken = {*self.reasons, *self.labels, *self.ignored, self.sheet.id_column}
        return [name for name in self.all.tolist() if name not in taken]

    def _check_header(self) -> None:
        first, last = self.all[0], self.all[-1]
        shifted = first == "unnamed 1" and (self.reasons.get(first), self.reasons.get(last)) == ("text", "empty")
        if shifted and last not in self.ignored:
            raise ValueError(
                f"{self.sheet.source}: the names seem to sit one column right of their values, as the first column has "
                f"no name and the last, {last!r}, no values; correct the header or, if it is right, "
                + self.sheet.leave_out(last)
            )

    def _as_ranges(self, wanted: set[str]) -> str:
        runs = [list(run) for is_wanted, run in groupby(self.all, wanted.__contains__) if is_wanted]
        return ",".join(f"{run[0]}:{run[-1]}" if len(run) > 3 else ",".join(run) for run in runs)


def category_types(sheet: Sheet, features: list[str], declared: Mapping[str, Sequence[str] | None]) -> dict[str, Any]:
    """Return the type of each feature that is not a number. `declared` gives an order of levels, or None."""
    types: dict[str, Any] = {}
    for name, dtype in {} if sheet.matrix else sheet.frame.dtypes[features].items():
        if name not in declared and dtype.kind in "iuf":
            continue
        column = sheet.frame[name]
        spellings = [
            one for one in cells.names(pd.Series(column.dropna().unique())).unique() if one not in cells.MISSING
        ]
        if levels := declared.get(name):
            types[name] = pd.CategoricalDtype([cells.name(level) for level in levels], ordered=True)
            if strays := [one for one in spellings if one not in types[name].categories]:
                raise ValueError(f"{sheet.source}: column {name!r} also holds {some(strays)}, which `ordered=` lacks")
        elif isinstance(dtype, pd.CategoricalDtype):
            types[name] = pd.CategoricalDtype(cells.names(dtype.categories.to_series()).unique(), dtype.ordered)
        elif name not in declared and {one.lower() for one in spellings} <= set(cells.TRUTH_VALUES):
            types[name] = pd.BooleanDtype()
        elif (
            name in declared or not cells.are_measured(spellings) or (sheet.typed and roles.are_text_categories(column))
        ):
            types[name] = pd.CategoricalDtype(sorted(spellings))
            texts = cells.names(column)
            sizes = texts.value_counts().to_dict()
            check_spellings({one: sizes[one] for one in spellings}, partial(_place_of, sheet, texts, name))
    return types


def _place_of(sheet: Sheet, texts: pd.Index, column: str, text: str) -> str:
    return sheet.place(int((texts == text).argmax()), column)


def read_points(sheet: Sheet, features: list[str], types: Mapping[str, Any]) -> Matrix:
    """Return the features as floats, and categories as their codes, with ids or else row numbers."""
    ids = row_numbers(len(sheet.frame))
    if sheet.id_column is not None:
        name = "id" if sheet.id_column.lower().startswith("unnamed") or not sheet.has_header else sheet.id_column
        ids = cells.names(sheet.frame[sheet.id_column]).rename(name)
    frame = sheet.frame
    if matrix := sheet.matrix:
        places = matrix.features.get_indexer(features)
        if not np.array_equal(places, np.arange(len(matrix.features))):
            matrix = matrix.columns(places[places >= 0])
        if places.min() >= 0:
            return Matrix(matrix.values, ids, matrix.features)
        measured = pd.DataFrame(matrix.dense(), frame.index, matrix.features)  # annotations were chosen as well
        frame = measured.join(frame[frame.columns.difference(measured.columns)])
    frame = frame[features]
    coded = {name: kind for name, kind in types.items() if isinstance(kind, pd.CategoricalDtype)}
    if coded:
        codes = {
            name: kind.categories.get_indexer(cells.names(frame[name].astype(object))) for name, kind in coded.items()
        }
        frame = frame.assign(**{name: np.where(its < 0, np.nan, its) for name, its in codes.items()})
    numeric = np.array([dtype.kind in "biuf" for dtype in frame.dtypes])
    if numeric.all():
        values = frame.to_numpy(float)
    else:
        values = np.empty(frame.shape)
        values[:, numeric] = frame.loc[:, numeric].to_numpy(float, na_value=np.nan)
        values[:, ~numeric] = _parse(sheet, frame.loc[:, ~numeric])
    return Matrix(values, ids, frame.columns)


def with_types(matrix: Matrix, types: Mapping[str, Any]) -> pd.DataFrame:
    """Return the table in which codes are categories and booleans again."""
    frame = pd.DataFrame(matrix.dense(), matrix.ids, matrix.features)
    for name in filter(frame.__contains__, types):
        if isinstance(types[name], pd.CategoricalDtype):
            frame[name] = pd.Categorical.from_codes(frame[name].to_numpy(na_value=-1).astype(int), dtype=types[name])
        else:
            frame[name] = frame[name].astype(types[name])
    return frame


def refuse_gaps(sheet: Sheet, matrix: Matrix, allow_missing: bool) -> None:
    with np.errstate(all="ignore"):
        if np.isfinite(matrix.stored.sum()):  # one quick pass clears most tables
            return
    rows, columns = matrix.where(np.isinf(matrix.stored) if allow_missing else ~np.isfinite(matrix.stored))
    if len(rows):
        is_missing = np.isnan(matrix.values[rows[0], columns[0]])
        cause = f"the value is {'missing' if is_missing else 'infinite'}"
        cause += f" (the first of {len(rows):,})" * (len(rows) > 1)
        fix = sheet.drop_rows + ' or `missing="drop-columns"`' * (not sheet.in_memory)
        offer = f"; {GOWER} takes gaps and categories as they are" * bool(is_missing)
        raise ValueError(f"{sheet.place(rows[0], matrix.features[columns[0]])}: {cause}; fill it in, or {fix}{offer}")


def _parse(sheet: Sheet, frame: pd.DataFrame) -> np.ndarray:
    codes, spellings = pd.factorize(frame.to_numpy(object).ravel())
    numbers = [cells.number(spelling, sheet.decimal) for spelling in spellings]
    if None in numbers:
        bad = numbers.index(None)
        row, column = divmod(int((codes == bad).argmax()), frame.shape[1])
        cell, name = str(spellings[bad]), frame.columns[column]
        fix = f"correct it, or {sheet.leave_out(name)}"
        if any(cells.number(cell, mark) is not None for mark in ".,") and not sheet.in_memory:
            mark = f"was taken to be {sheet.decimal!r}" if sheet.decimal else "is not evident"
            fix = f"the decimal mark {mark} (`decimal=` sets it)"
        elif not cells.mostly_numbers(frame[name].astype(str).head(1000).dropna()):
            fix = f"{GOWER} takes categories"
        raise ValueError(f"{sheet.place(row, name)}: {cell[:60]!r} is not a number; {fix}")
    return np.array([*numbers, np.nan])[codes].reshape(frame.shape)  # pandas codes a missing value as -1
