"""Gower's distance (1971), for tables of numbers, categories and booleans with gaps. It agrees with R's `daisy`."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from cvicube.core.arrays import Floats, Ints
from cvicube.core.status import Undefined
from cvicube.geometry.distances import CLIPPED, summed_differences
from cvicube.geometry.forms import Form, Rows
from cvicube.jit import kernel
from cvicube.jit.arrays import zeros


@dataclass(frozen=True, eq=False)
class Mixed(Form):
    """A distance is the mean, over the features that count for a pair, of differences from 0 to 1.

    A feature does not count if either point lacks it, or if it is a boolean that is false in both.
    """

    rows: Floats  # numbers scaled to a range of 1, or the codes of categories, with NaN for gaps
    gaps: Floats  # 1 for each gap, in the features that have any
    falses: Floats  # 1 for each False, in the boolean features
    numbers: Ints  # of the rows in the whole table

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        columns = [column for _, column in table.items()]
        rows = np.ascontiguousarray(np.transpose([_as_numbers(column) for column in columns]))
        gaps, booleans = np.isnan(rows), [pd.api.types.infer_dtype(column) == "boolean" for column in columns]
        falses = np.transpose(
            [column.isin([False]) for column, boolean in zip(columns, booleans, strict=True) if boolean]
        )
        marks = (
            np.array(part, np.float64, order="C").reshape(len(rows), -1) for part in (gaps[:, gaps.any(axis=0)], falses)
        )
        return cls(rows, *marks, np.arange(len(rows)))

    @property
    def cost(self) -> float:
        return 10 + 1.5 * self.rows.shape[1] + self.gaps.shape[1] + self.falses.shape[1]

    def take(self, rows: Rows) -> Self:
        return type(self)(self.rows[rows], self.gaps[rows], self.falses[rows], self.numbers[rows])

    def to(self, other: Self) -> Floats:
        block = summed_differences(self.rows, other.rows, CLIPPED)
        i, j = _average(
            block, self.gaps, self.falses, self.numbers, other.gaps, other.falses, other.numbers, self.rows.shape[1]
        )
        if i >= 0:
            first, second = sorted((self.numbers[i] + 1, other.numbers[j] + 1))
            raise Undefined(f"rows {first} and {second} have no feature that both hold, so they have no distance")
        return block


def _as_numbers(column: pd.Series) -> Floats:
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
        values = np.where(column.isna(), np.nan, column.cat.codes)
    elif column.dtype.kind in "mM":
        values = (column - column.min()).dt.total_seconds().to_numpy()
    elif column.dtype.kind in "iuf" or pd.api.types.infer_dtype(column) in _NUMBERS:
        values = pd.to_numeric(column).to_numpy(np.float64, na_value=np.nan)
    else:
        return np.where(column.isna(), np.nan, pd.factorize(column)[0])
    least = np.fmin.reduce(values)
    return (values - least) / (np.fmax.reduce(values) - least or 1.0)


_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal"}


@kernel
def _average(
    block: Floats,
    gaps: Floats,
    falses: Floats,
    numbers: Ints,
    their_gaps: Floats,
    their_falses: Floats,
    theirs: Ints,
    d: int,
) -> tuple[int, int]:
    """Turn sums, in which a gap counted as 1, into means. Return a pair that shares no feature, if there is one."""
    width = block.shape[1]
    other_gaps, other_falses = zeros(gaps.shape[1], width), zeros(falses.shape[1], width)
    counts, missing, ignored = zeros(width), zeros(width), zeros(width)
    for j in range(len(theirs)):
        for f in range(gaps.shape[1]):
            other_gaps[f, j] = their_gaps[j, f]
            counts[j] += their_gaps[j, f]
        for f in range(falses.shape[1]):
            other_falses[f, j] = their_falses[j, f]
    for i in range(len(block)):
        for j in range(len(theirs)):
            missing[j], ignored[j] = counts[j], 0.0
        for f in range(gaps.shape[1]):
            if gaps[i, f]:
                for j in range(len(theirs)):
                    missing[j] += 1.0 - other_gaps[f, j]
        for f in range(falses.shape[1]):
            if falses[i, f]:
                for j in range(len(theirs)):
                    ignored[j] += other_falses[f, j]
        unrelated = 0
        for j in range(len(theirs)):
            block[i, j] = max(block[i, j] - missing[j], 0.0) / max(d - missing[j] - ignored[j], 1.0)
            unrelated += missing[j] == d
        for j in range(len(theirs) if unrelated else 0):
            if missing[j] == d and numbers[i] != theirs[j]:
                return i, j
    return -1, -1
