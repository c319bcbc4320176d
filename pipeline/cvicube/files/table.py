"""A table of points, and the way from a sheet to it: roles, joins, numbers, steps and labels."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cvicube.core.names import look_up, unknown
from cvicube.files import cells, names
from cvicube.files.distances import as_distances, refuse_distances
from cvicube.files.features import GOWER, Columns, category_types, read_points, refuse_gaps, with_types
from cvicube.files.joins import find_join, keys_of
from cvicube.files.labels import LabelTable, Reading, as_covariate, as_labels, label_file, read_label_sheet
from cvicube.files.matrix import Matrix, is_sparse, row_numbers
from cvicube.files.sheet import Names, Sheet, count, listed, some
from cvicube.files.steps import Steps
from cvicube.files.summaries import drop_summary_columns, drop_summary_rows


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """A file's points, the labels that were asked for, and an account of how they were read. Every tool takes one.

    Attributes
    ----------
    values : numpy.ndarray, scipy.sparse.csr_array or pandas.DataFrame
        A row for each point. It is sparse if the file was, and a DataFrame under Gower's distance.
    ids, features : pandas.Index
        The names of the rows, or else their numbers from 1, and of the columns.
    labels : dict of pandas.Series
        Labels and covariates, by the name they were asked for.
    labelings : dict of pandas.Series
        Those of `labelings`, with one for each column of a file that holds several.
    notes, steps : list of str
        What was read, and how it was prepared.
    graph : scipy.sparse.csr_array or None
        An AnnData's own graph of neighbours, if it was found among these features.
    memberships : pandas.DataFrame or None
        Those that were asked for, with a column for each cluster.
    """

    values: Any
    ids: pd.Index
    features: pd.Index
    labels: dict[str, pd.Series] = field(default_factory=dict)
    labelings: dict[str, pd.Series] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)
    graph: Any = None
    memberships: pd.DataFrame | None = None
    rows: Any = None  # the positions of the points among the rows that were given

    @cached_property
    def data(self) -> pd.DataFrame:
        """The points as a DataFrame, with sparse columns if they are sparse."""
        if is_sparse(self.values):
            frame = pd.DataFrame.sparse.from_spmatrix(self.values, self.ids, self.features)
        else:
            frame = pd.DataFrame(self.values, self.ids, self.features, copy=False)
        frame.attrs = {"features": fingerprint(self.features), "steps": list(self.steps)}
        return frame

    def __repr__(self) -> str:
        return "\n".join(self.notes)


def fingerprint(features: pd.Index) -> int:
    """Mark columns that are known to be features, so that a tool does not judge them again."""
    return zlib.crc32(repr(features.tolist()).encode())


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

    def reading(self, request: str) -> Reading:
        return as_covariate if request in self.covariates and request not in self.labels else as_labels


def build_table(sheet: Sheet, choices: Choices, steps: Steps, given: Mapping[str, Any] | None = None) -> Table:
    """Return the sheet's points and labels. `given` holds the labelings that a caller has in memory, row by row."""
    distances, mixed, transpose = choices.metric == "precomputed", choices.metric == "gower", steps.transpose
    requests = list(dict.fromkeys([*choices.labels, *choices.labelings, *choices.covariates]))
    sheet.id_column = sheet.column(choices.id_column) if choices.id_column else sheet.id_column
    rows = np.arange(len(sheet.frame)) if distances else drop_summary_rows(sheet)
    if transpose:
        _set_label_rows_aside(sheet, requests)
    inside = _labels_inside(sheet, requests, transpose)
    files = {request: file for request in requests if request not in inside and (file := label_file(request))}
    if choices.memberships:
        files[_MEMBERSHIPS] = Path(choices.memberships).expanduser(), None

    columns = Columns(sheet, () if transpose else inside.values(), choices.columns, choices.ignore, transpose)
    declared = _declared_categories(sheet, choices)
    if distances:
        columns.keep_square()
    columns.find_ids()
    if mixed and not transpose:
        columns.admit_categories(declared)
    outside: dict[str, _Outside] = {}
    if not (transpose or distances):
        outside = _join_files(files, choices, sheet.frame, columns.ids, sheet.has_header)
        known = {name: sheet.frame[name] for name in inside.values()}
        known |= {name: np.asarray(labels)[rows] for name, labels in (given or {}).items()}
        for table, chosen in outside.values():
            if table.join:
                columns.take_key(table.join, table.sheet)
            known |= {name: labels for name in chosen if (labels := table.glance(name, len(rows))) is not None}
        columns.find_clusterings(known)
    features = columns.features()

    types = category_types(sheet, features, declared) if mixed and not transpose else {}
    whole = read_points(sheet, features, types)
    if not steps.missing:
        refuse_gaps(sheet, whole, allow_missing=mixed)
    if distances:
        whole = as_distances(whole, sheet.source)
    elif not columns.chosen:
        refuse_distances(whole, sheet.source)
    if transpose:
        whole = drop_summary_columns(sheet, whole.transposed())
        about = sheet.column_labels.reindex(whole.ids)
        whole = whole if sheet.names_columns else replace(whole, ids=row_numbers(len(whole.ids)))
    else:
        about = sheet.frame
    if transpose or distances:
        described = about.reset_index(drop=True) if transpose else about[about.columns.intersection(columns.ids)]
        described = described.assign(**{whole.ids.name or "id": whole.ids}) if whole.ids.name != "row" else described
        outside = _join_files(files, choices, described, described.columns, True)

    matrix, kept, dropped = steps.drop_missing(whole)
    values, matrix, transformed = _transform(matrix, steps, types, mixed)
    done = [*sheet.steps, *["transposed"] * transpose, *dropped, *transformed]
    notes = _describe(sheet, matrix, columns, features, done, transpose, distances)
    found: dict[str, dict[str, pd.Series]] = {}
    for request, name in inside.items():

        def place(row: int, name: str = name) -> str:
            return f"{sheet.source}, {name!r} of {matrix.ids[row]!r}" if transpose else sheet.place(kept[row], name)

        found[request] = {name: choices.reading(request)(about[name].iloc[kept], place).set_axis(matrix.ids)}
    shares = None
    if choices.memberships:
        shares = outside.pop(_MEMBERSHIPS)[0].shares(whole.values.shape, kept).set_axis(matrix.ids)
    for request, (table, chosen) in outside.items():
        taken = {name: table.take(name, whole.values.shape, kept, choices.reading(request)) for name in chosen}
        found[request] = {name: labels.set_axis(matrix.ids) for name, labels in taken.items()}
        notes.append(table.describe(chosen))
    labels = {request: next(iter(found[request].values())) for request in [*choices.labels, *choices.covariates]}
    graph = None if steps or columns.chosen or columns.ignored else sheet.graph
    sentences = [f"{phrase[0].upper()}{phrase[1:]}." for phrase in done]
    several = _by_name({request: found[request] for request in choices.labelings})
    return Table(values, matrix.ids, matrix.features, labels, several, notes, sentences, graph, shares, rows)


_MEMBERSHIPS = ""  # their place among the requests
_Outside = tuple[LabelTable, list[str]]  # a file of labels, and the columns that are wanted of it


def _join_files(
    files: Mapping[str, tuple[Any, str | None]], choices: Choices, frame: pd.DataFrame, ids: Any, has_header: bool
) -> dict[str, _Outside]:
    sheets = {path: read_label_sheet(path, choices.encoding) for path in {path for path, _ in files.values()}}
    joined = {}
    for request, (path, column) in files.items():
        sheet = sheets[path]
        column = column and sheet.column(column)
        keys = keys_of(frame, ids, has_header, sheet)
        table = LabelTable(sheet, find_join(keys, sheet, column, choices.id_column))
        sheet.id_column = table.join.theirs.columns[0] if table.join else sheet.id_column
        if request == _MEMBERSHIPS:
            joined[request] = table, []
            continue
        chosen = (
            [column]
            if column
            else table.labelings(several=request in choices.labelings and request not in choices.labels)
        )
        named = {sheet.column(other) for its_path, other in files.values() if other and its_path == path}
        joined[request] = table, [name for name in chosen if name not in named] or chosen
    return joined


def _by_name(found: Mapping[str, Mapping[str, pd.Series]]) -> dict[str, pd.Series]:
    """Name a labeling as it was asked for or, if its file holds several, by its column."""
    named = {}
    for request, its in found.items():
        for column, labels in its.items():
            named[request if len(its) == 1 else column if len(found) == 1 else f"{request}:{column}"] = labels
    return named


def _declared_categories(sheet: Sheet, choices: Choices) -> dict[str, Sequence[str] | None]:
    declared: dict[str, Sequence[str] | None] = dict.fromkeys(listed(choices.categories, sheet.frame.columns))
    declared |= {sheet.column(name): levels for name, levels in (choices.ordered or {}).items()}
    if declared and choices.metric != "gower":
        raise ValueError(f"`categories=` and `ordered=` need {GOWER}, as no other distance takes categories")
    return declared


def _transform(matrix: Matrix, steps: Steps, types: Mapping[str, Any], mixed: bool) -> tuple[Any, Matrix, list[str]]:
    """Return the values for the table, their names, and what was done. Categories pass by the steps."""
    is_category = matrix.features.isin(list(types))
    if not is_category.any():
        matrix, done = steps.transform(matrix)
        return with_types(matrix, {}) if mixed else matrix.values, matrix, done
    numbers, done = steps.transform(matrix.columns(~is_category))
    frame = pd.concat([with_types(numbers, {}), with_types(matrix.columns(is_category), types)], axis=1)
    frame = frame if steps.pca else frame[matrix.features.intersection(frame.columns)]
    return frame, Matrix(frame, matrix.ids, frame.columns), done


def _labels_inside(sheet: Sheet, requests: list[str], transpose: bool) -> dict[str, str]:
    """Return the name in the data file of each request that is not for another file."""
    offered = [str(name) for name in (sheet.column_labels if transpose else sheet.frame).columns]
    found = {}
    for request in requests:
        if request not in offered and not sheet.in_memory and label_file(request):
            continue
        try:
            found[request] = look_up("label", request, {n: n for n in offered}) if transpose else sheet.column(request)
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


def _describe(
    sheet: Sheet, matrix: Matrix, columns: Columns, features: list[str], done: list[str], transpose: bool, square: bool
) -> list[str]:
    """Return the notes. Of a table in memory, they tell only what its owner does not know."""
    n, d = matrix.values.shape
    size = f"distances among {n:,} points" if square else f"{count(n, 'row')} and {count(d, 'feature')}"
    notes = [f"Read {sheet.source}: {size}{'' if square else f' ({some(matrix.features, 6)})'}."]
    notes = [*(() if sheet.in_memory else notes), *sheet.notes]
    if sheet.axes and not sheet.in_memory:
        points, others = sheet.axes[::-1] if transpose else sheet.axes
        switch = "leave out" if transpose else "give"
        notes.append(f"The points are the {points}; for the {others}, {switch} `transpose=True`.")
    if sheet.id_column and not sheet.id_column.startswith("unnamed 0") and not sheet.matrix:
        column = "the first column" if sheet.id_column == "unnamed 1" else f"column {sheet.id_column!r}"
        notes.append(f"{'Features' if transpose else 'Rows'} are named by {column}.")
    unused = columns.unused(features)
    if sheet.matrix or sheet.in_memory:
        unused = {name: why for name, why in unused.items() if why not in ("annotation", "not chosen")}
    if unused:
        guessed = {"labels", "ids", "row numbers"} & set(unused.values())
        fix = " To use one as a feature, list it in `columns=`." if guessed else ""
        notes.append(f"Ignored columns: {some(f'{name} ({reason})' for name, reason in unused.items())}.{fix}")
    if not (transpose or square or columns.chosen) and (categories := columns.categories()):
        notes.append(f"{GOWER} would also use the categories in {some(categories)}.")
    if done and not sheet.in_memory:
        notes.append(f"Steps, in order: {'; '.join(done)}.")
    return notes
