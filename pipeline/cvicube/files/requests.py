"""The labels, covariates and memberships that were asked for, from the data's own sheet or from other files."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cvicube.core.names import one_of, some, unknown
from cvicube.files import cells, names
from cvicube.files.formats import EXCEL
from cvicube.files.formats.opening import suffix_of
from cvicube.files.joins import find_join, keys_of
from cvicube.files.labels import LabelTable, are_missing, as_covariate, as_labels, label_file, read_label_sheet
from cvicube.files.matrix import Matrix
from cvicube.files.sheet import Names, Sheet


@dataclass(frozen=True)
class Choices:
    """What the user has said about a table's columns."""

    labels: Sequence[str] = ()
    labelings: Sequence[str] = ()
    covariates: Sequence[str] = ()
    columns: Names | None = None
    ignore: Names | None = None
    id_column: str | None = None
    metric: Any = None
    categories: Names | None = None
    ordered: Mapping[str, Sequence[str]] | None = None
    encoding: str | None = None
    memberships: str | Path | None = None


class Requests:
    """Each request is found first, then joined to the points, and last taken for the rows that are kept."""

    def __init__(self, sheet: Sheet, choices: Choices, transpose: bool) -> None:
        self.sheet, self.choices, self.transpose = sheet, choices, transpose
        asked = list(dict.fromkeys([*choices.labels, *choices.labelings, *choices.covariates]))
        if transpose:
            _set_label_rows_aside(sheet, asked)
        self.inside = _labels_inside(sheet, asked, transpose)
        self._files = {one: file for one in asked if one not in self.inside and (file := label_file(one))}
        self.outside: dict[str, tuple[LabelTable, list[str]]] = {}  # a file, and the columns that are wanted of it
        self._memberships: LabelTable | None = None

    def join(self, frame: pd.DataFrame, ids: Collection[str], has_header: bool) -> list[LabelTable]:
        """Join the files to a frame that describes the points, in which the columns `ids` evidently name them."""
        choices, files = self.choices, self._files

        def joined(sheet: Sheet, column: str | None) -> LabelTable:
            join = find_join(keys_of(frame, ids, has_header, sheet), sheet, column, choices.id_column)
            sheet.id_column = join.theirs.columns[0] if join else sheet.id_column
            return LabelTable(sheet, join)

        read = cache(read_label_sheet)
        for request, (path, column) in files.items():
            sheet = read(path, choices.encoding, column if suffix_of(path) in EXCEL else None)
            several = request not in (*choices.labels, *choices.covariates)
            table = joined(sheet, column and sheet.column(column))
            wanted = [sheet.column(column)] if column else table.labelings(several)
            named = {sheet.column(other) for its_path, other in files.values() if other and its_path == path}
            self.outside[request] = table, [name for name in wanted if name not in named] or wanted
        if choices.memberships:
            self._memberships = joined(read_label_sheet(Path(choices.memberships).expanduser(), choices.encoding), None)
        return [table for table, _ in self.outside.values()] + ([self._memberships] if self._memberships else [])

    def glance(self, about: pd.DataFrame) -> list[pd.Series]:
        """Return, unchecked, the labelings that can be matched to the points, which `about` describes."""
        asked = {*self.choices.labels, *self.choices.labelings}
        found = [about[name] for request, name in self.inside.items() if request in asked]
        for table, wanted in (its for request, its in self.outside.items() if request in asked):
            found += [labels for name in wanted if (labels := table.glance(name, len(about))) is not None]
        return found

    def unlabelled(self, about: pd.DataFrame) -> np.ndarray:
        """Mark the points that lack a label."""
        return np.logical_or.reduce([np.zeros(len(about), bool), *map(are_missing, self.glance(about))])

    def take(self, about: pd.DataFrame, whole: Matrix, kept: np.ndarray) -> dict[str, Any]:
        """Return the fields of a `Table` for the rows `kept` of the points, which `about` describes."""
        choices, shape, fix = self.choices, whole.values.shape, self.sheet.drop_rows
        ids = whole.ids if len(kept) == len(whole.ids) else whole.ids[kept]

        def place(name: str, row: int) -> str:
            sheet = self.sheet
            return f"{sheet.source}, {name!r} of {ids[row]!r}" if self.transpose else sheet.place(kept[row], name)

        def read(request: str, is_covariate: bool = False) -> dict[str, pd.Series]:
            taken: dict[str, tuple[pd.Series, Callable[[int], str]]]
            if name := self.inside.get(request):
                taken = {name: (about[name].iloc[kept], partial(place, name))}
            else:
                table, wanted = self.outside[request]
                taken = {name: table.take(name, shape, kept) for name in wanted}
            return {
                name: (as_covariate(column) if is_covariate else as_labels(column, where, fix)).set_axis(ids)
                for name, (column, where) in taken.items()
            }

        single = [*choices.labels, *choices.covariates]
        return {
            "labels": {one: read(one, one not in choices.labels).popitem()[1] for one in single},
            "labelings": _by_name({one: read(one) for one in choices.labelings}),
            "memberships": self._memberships.shares(shape, kept).set_axis(ids) if self._memberships else None,
        }


def _by_name(found: Mapping[str, Mapping[str, pd.Series]]) -> dict[str, pd.Series]:
    """Name a labeling as it was asked for or, if its file holds several, by its column."""
    named = {}
    for request, its in found.items():
        for column, labels in its.items():
            named[request if len(its) == 1 else column if len(found) == 1 else f"{request}:{column}"] = labels
    return named


def _labels_inside(sheet: Sheet, requests: list[str], transpose: bool) -> dict[str, str]:
    """Return the name in the data file of each request that is not for another file."""
    offered = [str(name) for name in (sheet.column_labels if transpose else sheet.frame).columns.tolist()]
    found = {}
    for request in requests:
        if request not in offered and not sheet.in_memory and label_file(request):
            continue
        try:
            found[request] = one_of("label", request, offered) if transpose else sheet.column(request)
        except ValueError:
            if request in (sheet.frame if transpose else sheet.column_labels) and not sheet.in_memory:
                fix = f"{'leave out' if transpose else 'give'} `transpose=True`"
                raise ValueError(f"{request!r} labels the other axis of {sheet.source}; {fix}") from None
            kind = ("sample annotation" if transpose else "column") + " or file" * (not sheet.in_memory)
            raise unknown(kind, request, offered) from None
    return found


def _set_label_rows_aside(sheet: Sheet, requests: list[str]) -> None:
    """In a table whose columns are the points, a row such as `class` holds their labels."""
    if sheet.matrix or sheet.frame[first := sheet.id_column or sheet.frame.columns[0]].dtype.kind in "iuf":
        return
    asked = {request.lower() for request in requests} - {str(name).lower() for name in sheet.column_labels}
    titles = cells.names(sheet.frame[first])
    aside = np.array([title.lower() in asked or (not sheet.axes and names.is_label_name(title)) for title in titles])
    if aside.any() and not aside.all():
        rows = sheet.frame[aside].set_axis(titles[aside]).T
        sheet.column_labels = pd.concat([sheet.column_labels, rows], axis=1).T.groupby(level=0).first().T
        sheet.frame = sheet.frame[~aside]
        sheet.notes.append(f"Rows of labels, not features: {some(titles[aside])}.")
