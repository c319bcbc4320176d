"""Gower's distance (1971), for tables of numbers, categories and booleans with gaps. It agrees with R's `daisy`."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from cvicube.core.arrays import Floats, Ints
from cvicube.core.status import Undefined
from cvicube.geometry.distances import CLIPPED, SIZES, summed_differences
from cvicube.geometry.forms import Form, Rows
from cvicube.jit import kernel
from cvicube.jit.arrays import zeros

_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal"}


class Marks(NamedTuple):
    """What decides whether a feature counts for a pair of rows."""

    gaps: Floats  # 1 for each gap, in the features that have any
    falses: Floats  # 1 for each False, in the boolean features
    numbers: Ints  # of the rows in the whole table


@dataclass(frozen=True, eq=False)
class Mixed(Form):
    """A distance is the mean, over the features that count for a pair, of differences from 0 to 1.

    A feature does not count if either point lacks it, or if it is a boolean that is false in both.
    """

    rows: Floats  # numbers scaled to a range of 1, or the codes of categories, with NaN for gaps
    marks: Marks
    terms: int

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        kinds = np.array(["number" if dtype.kind in "iuf" else "other" for dtype in table.dtypes], object)
        numeric, rows = kinds == "number", np.empty(table.shape)
        rows[:, slice(None) if numeric.all() else numeric] = table.loc[:, numeric].to_numpy(np.float64, na_value=np.nan)
        for j in np.flatnonzero(~numeric):
            kinds[j], rows[:, j] = _as_numbers(table.iloc[:, j])
        falses, gaps = rows[:, kinds == "boolean"] == 0, np.isnan(rows)
        rows -= np.fmin.reduce(rows)
        ranges = np.fmax.reduce(rows)
        rows /= np.where((kinds == "number") & (ranges > 0), ranges, 1.0)
        lacking = gaps[:, gaps.any(axis=0)]
        marks = Marks(lacking.astype(np.float64, order="C"), falses.astype(np.float64, order="C"), np.arange(len(rows)))
        return cls(rows, marks, CLIPPED if gaps.any() or "category" in kinds else SIZES)

    @property
    def cost(self) -> float:
        return 10 + 1.5 * self.rows.shape[1] + self.marks.gaps.shape[1] + self.marks.falses.shape[1]

    def take(self, rows: Rows) -> Self:
        return type(self)(self.rows[rows], Marks._make(part[rows] for part in self.marks), self.terms)

    def to(self, other: Self) -> Floats:
        block = summed_differences(self.rows, other.rows, self.terms)
        i, j = _average(block, *self.marks, *other.marks, self.rows.shape[1])
        if i >= 0:
            first, second = sorted((self.marks.numbers[i] + 1, other.marks.numbers[j] + 1))
            raise Undefined(f"rows {first} and {second} have no feature that both hold, so they have no distance")
        return block


def _as_numbers(column: pd.Series) -> tuple[str, Floats]:
    """Return a column's kind and values. Ordered categories and times count as numbers."""
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
        return "number", np.where(column.isna(), np.nan, column.cat.codes)
    if column.dtype.kind in "mM":
        return "number", (column - column.min()).dt.total_seconds().to_numpy()
    if (held := infer_dtype(column)) in _NUMBERS or held == "boolean":
        return "boolean" if held == "boolean" else "number", column.to_numpy(np.float64, na_value=np.nan)
    return "category", np.where(column.isna(), np.nan, pd.factorize(column)[0])


@kernel
def _average(
    block: Floats,
    gaps: Floats,
    falses: Floats,
    own: Ints,
    other_gaps: Floats,
    other_falses: Floats,
    others: Ints,
    d: int,
) -> tuple[int, int]:
    """Turn sums, in which a gap counted as 1, into means. Return a pair that shares no feature, if there is one."""
    count = len(others)
    held, false = zeros(gaps.shape[1], count), zeros(falses.shape[1], count)
    lacking, missing, counted = zeros(count), zeros(count), zeros(count)
    for j in range(count):
        for f in range(len(held)):
            held[f, j] = 1.0 - other_gaps[j, f]
            lacking[j] += other_gaps[j, f]
        for f in range(len(false)):
            false[f, j] = other_falses[j, f]
    for i in range(len(block)):
        for j in range(count):
            missing[j], counted[j] = lacking[j], d
        for f in range(len(held)):
            for j in range(count if gaps[i, f] else 0):
                missing[j] += held[f, j]
        for f in range(len(false)):
            for j in range(count if falses[i, f] else 0):
                counted[j] -= false[f, j]
        for j in range(count):
            weight = counted[j] - missing[j]
            block[i, j] = (block[i, j] - missing[j]) / (weight if weight > 0 else 1.0)
        for j in range(count if len(held) == d else 0):
            if missing[j] == d and own[i] != others[j]:
                return i, j
    return -1, -1
