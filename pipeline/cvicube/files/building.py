"""The way from a sheet to a table of points: roles, joins, numbers, steps and labels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cvicube.core.names import some
from cvicube.files.distances import as_distances, refuse_distances
from cvicube.files.features import GOWER, Columns, category_types, read_points, refuse_gaps, with_types
from cvicube.files.matrix import ROW, Matrix, row_numbers
from cvicube.files.requests import Choices, Requests
from cvicube.files.sheet import Omission, Sheet, count, listed
from cvicube.files.steps import Steps
from cvicube.files.summaries import drop_summary_columns, drop_summary_rows
from cvicube.files.table import Table


def build_table(sheet: Sheet, choices: Choices, steps: Steps, given: Sequence[pd.Series] = ()) -> Table:
    """Return the sheet's points and labels. `given` holds the labelings that a caller has in memory, row by row."""
    distances, mixed, transpose = choices.metric == "precomputed", choices.metric == "gower", steps.transpose
    sheet.id_column = sheet.column(choices.id_column) if choices.id_column else sheet.id_column
    rows = np.arange(len(sheet.frame)) if distances else drop_summary_rows(sheet)
    requests, declared = Requests(sheet, choices, transpose), _declared_categories(sheet, choices)

    columns = Columns(sheet, () if transpose else requests.inside.values(), choices.columns, choices.ignore, transpose)
    if distances:
        columns.keep_square()
    columns.find_ids()
    if mixed and not transpose:
        columns.admit_categories(declared)
    if not (transpose or distances):  # a join and the labels tell more about the columns
        for table in requests.join(sheet.frame, columns.ids, sheet.has_header):
            if table.join:
                columns.take_key(table.join, table.sheet)
        columns.find_clusterings([*requests.glance(sheet.frame), *(labels.iloc[rows] for labels in given)])
    features = columns.features()

    types = category_types(sheet, features, declared) if mixed and not transpose else {}
    whole, about = read_points(sheet, features, types), sheet.frame
    if not steps.missing:
        refuse_gaps(sheet, whole, allow_missing=mixed)
    if distances:
        whole = as_distances(whole, sheet.source)
        _join_by_ids(requests, about[about.columns.intersection(columns.ids)], whole.ids)
    elif not columns.chosen:
        refuse_distances(whole, sheet.source)
    if transpose:
        whole = drop_summary_columns(sheet, whole.transposed())
        about = sheet.column_labels.reindex(whole.ids)
        whole = whole if sheet.names_columns else replace(whole, ids=row_numbers(len(whole.ids)))
        _join_by_ids(requests, about.reset_index(drop=True), whole.ids)

    matrix, kept, dropped = steps.drop_missing(whole, lambda: requests.unlabelled(about))
    labels = requests.take(about, whole, kept)
    matrix, transformed = _transform(matrix, steps, types, choices.metric)
    done = [*sheet.steps, *["transposed"] * transpose, *dropped, *transformed]
    notes = _describe(sheet, matrix, columns, features, done, transpose, distances)
    return Table(
        matrix.values,
        matrix.ids,
        matrix.features,
        notes=notes + [table.describe(wanted) for table, wanted in requests.outside.values()],
        steps=[f"{phrase[0].upper()}{phrase[1:]}." for phrase in done],
        graph=None if steps or columns.chosen or columns.ignored else sheet.graph,
        is_embedding=sheet.is_embedding,
        rows=kept if transpose else rows[kept],
        **labels,
    )


def _join_by_ids(requests: Requests, described: pd.DataFrame, ids: pd.Index) -> None:
    """Join where the sheet's other columns are not about the points."""
    described = described if ids.name == ROW else described.assign(**{ids.name or "id": ids})
    requests.join(described, described.columns, has_header=True)


def _declared_categories(sheet: Sheet, choices: Choices) -> dict[str, Sequence[str] | None]:
    declared: dict[str, Sequence[str] | None] = dict.fromkeys(listed(choices.categories, sheet.frame.columns))
    declared |= {sheet.column(name): levels for name, levels in (choices.ordered or {}).items()}
    if declared and choices.metric != "gower":
        raise ValueError(f"`categories=` and `ordered=` need {GOWER}, as no other distance takes categories")
    return declared


def _transform(matrix: Matrix, steps: Steps, types: Mapping[str, Any], metric: Any) -> tuple[Matrix, list[str]]:
    """Return the prepared values, which are a DataFrame under Gower's distance. Categories pass by the steps."""
    if metric != "gower":
        return steps.transform(matrix, metric)
    if not steps:
        return replace(matrix, values=with_types(matrix, types)), []
    is_category = matrix.features.isin(list(types))
    numbers, done = steps.transform(matrix.columns(~is_category), metric)
    frame = pd.concat([with_types(numbers, {}), with_types(matrix.columns(is_category), types)], axis=1)
    frame = frame if steps.pca else frame[matrix.features.intersection(frame.columns)]
    return Matrix(frame, matrix.ids, frame.columns), done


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
        notes.append(Omission(f"Ignored columns: {some(f'{name} ({why})' for name, why in unused.items())}.{fix}"))
    if not (transpose or square or columns.chosen) and (categories := columns.categories()):
        notes.append(f"{GOWER} would also use the categories in {some(categories)}.")
    if done and not sheet.in_memory:
        notes.append(f"Steps, in order: {'; '.join(done)}.")
    return notes
