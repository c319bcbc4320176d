"""Which row of a table of labels belongs to each point."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cvicube.files import cells, names, roles
from cvicube.files.matrix import ROW
from cvicube.files.sheet import Sheet, some

_WIDEST = 50  # columns that are tried, where their names do not match


@dataclass(frozen=True, eq=False)
class Key:
    """A column that may name the rows."""

    name: str
    column: pd.Series
    has_name: bool = True
    is_id: bool = False  # whether it evidently does so

    @cached_property
    def spellings(self) -> pd.Index:
        return cells.names(self.column)

    @cached_property
    def numbers(self) -> pd.Index | None:
        """The values as numbers, so that 007 meets 7 and 7.0, unless that would merge two of them."""
        if pd.to_numeric(self.column.head(), errors="coerce").isna().all():
            return None
        numbers = pd.Index(pd.to_numeric(self.column, errors="coerce"))
        return numbers if numbers.dtype.kind in "iuf" and numbers.nunique() == self.column.nunique() else None

    @cached_property
    def is_fractional(self) -> bool:
        return self.numbers is not None and bool((self.numbers.dropna() % 1 != 0).any())

    @cached_property
    def is_automatic(self) -> bool:
        """Whether these may be the row numbers that R and pandas add to what they save."""
        return (
            self.numbers is not None and not self.is_fractional and (not self.has_name or names.is_automatic(self.name))
        )

    @cached_property
    def counts_rows(self) -> bool:
        return self.numbers is not None and roles.are_row_numbers(self.numbers.to_numpy(float, na_value=np.nan))

    def shares_name(self, other: "Key") -> bool:
        named = self.has_name and other.has_name and not self.name.lower().startswith("unnamed")
        return named and self.name.lower() == other.name.lower()


@dataclass(frozen=True, eq=False)
class Join:
    """A key of the points and a key of the labels."""

    ours: Key
    theirs: Key

    @cached_property
    def _ids(self) -> tuple[pd.Index, pd.Index]:
        if self.ours.numbers is None or self.theirs.numbers is None:
            return self.ours.spellings, self.theirs.spellings
        return self.ours.numbers, self.theirs.numbers

    @cached_property
    def rows(self) -> np.ndarray:
        """The first row of the labels that has each point's id, or -1."""
        ours, theirs = self._ids
        if len(ours) == len(theirs) and ours.equals(theirs):
            return np.arange(len(ours))
        first = np.flatnonzero(~theirs.duplicated())
        return np.append(first, -1)[theirs[first].get_indexer(ours)]

    @cached_property
    def matched(self) -> int:
        return int((self.rows >= 0).sum())

    @property
    def is_automatic(self) -> bool:
        return self.ours.is_automatic or self.theirs.is_automatic

    def repeated(self, kept: np.ndarray) -> int | None:
        """Return a row of the labels that repeats a kept point's id, unless the two tables run in step."""
        ours, theirs = self._ids
        if theirs.is_unique or ours.equals(theirs):
            return None
        return next(iter(np.flatnonzero(theirs.duplicated() & theirs.isin(ours[kept]))), None)

    def in_step(self, kept: np.ndarray) -> bool:
        return self._ids[1].equals(self._ids[0][kept])


def keys_of(frame: pd.DataFrame, ids: Collection[str], has_header: bool, labels: Sheet) -> list[Key]:
    """Return the points' columns that may be shared with the labels. `ids` evidently name the rows."""
    theirs = {name.lower() for name in labels.frame.columns[: 10 * _WIDEST]} if has_header else set()
    ends = {*frame.columns[: _WIDEST // 2], *frame.columns[-_WIDEST // 2 :]}
    tried = [name for name in frame.columns.tolist() if name in ids or name in ends or name.lower() in theirs]
    keys = [Key(name, frame[name], has_header, name in ids) for name in tried]
    if ROW in theirs and ROW not in map(str.lower, tried):
        keys.append(Key(ROW, pd.Series(np.arange(1, len(frame) + 1)), is_id=True))
    return keys


def find_join(ours: list[Key], labels: Sheet, column: str | None, preferred: str | None = None) -> Join | None:
    """Return the join of the points to the labels in `column`, or None if only their order can match them.

    A key is any column of distinct values that both have. Two that pair the rows differently are refused.
    """
    others = [name for name in labels.frame.columns[: 10 * _WIDEST] if name != column and labels.frame.shape[1] > 1]
    theirs = [Key(name, labels.frame[name], labels.has_header) for name in others]
    distinct = [key for key in theirs[:_WIDEST] if roles.is_distinct(key.column)]
    named = [
        Join(a, b) for b in theirs for a in ours if a.shares_name(b) and (b in distinct or names.names_ids(b.name))
    ]
    named = [join for join in named if _is_key_by_name(join, join.theirs in distinct)]
    taken = {key for join in named if join.matched for key in (join.ours, join.theirs)}
    crossed = [Join(a, b) for b in distinct for a in ours if not (a in taken or b in taken or a.shares_name(b))]
    joins = named + [join for join in crossed if _is_key_by_values(join)]
    if not joins:
        _check_order(ours, theirs, labels)
        return None

    def merit(join: Join) -> tuple[bool, bool, int]:
        return join.ours.name == preferred and join.matched > 0, not join.is_automatic, join.matched

    best = max(joins, key=lambda join: (merit(join), join.ours.is_id, not join.ours.is_fractional))
    for other in joins:
        if merit(other) == merit(best) and (other.rows != best.rows).any():
            both = " and ".join(
                f"the data's {join.ours.name!r} with its {join.theirs.name!r}" for join in (best, other)
            )
            fix = "remove the wrong one" + ", or name the data's with `id_column=`" * (not labels.in_memory)
            raise ValueError(f"{labels.source} can be joined in two ways that differ, {both}; {fix}")
    numbered = best.theirs.is_automatic and best.theirs.counts_rows and not best.ours.shares_name(best.theirs)
    if numbered and len(best.rows) == len(labels.frame) and (np.diff(best.rows) != 1).any():
        raise ValueError(
            f"{labels.source} has two readings that differ: its column {best.theirs.name!r} may only number the lines, "
            f"so that the labels match in order, or hold the ids of the data's column {best.ours.name!r}; remove it "
            "to match in order, or give both columns one name to join by id"
        )
    return best


def _is_key_by_name(join: Join, is_distinct: bool) -> bool:
    """Judge columns of one name. Ids that fail to match are still the key, so that the failure is reported."""
    complete = join.matched == len(join.rows)
    if not is_distinct:
        return join.ours.is_id and roles.is_distinct(join.ours.column)
    if join.ours.is_fractional or join.theirs.is_fractional or (join.theirs.is_automatic and join.theirs.counts_rows):
        return complete or (join.ours.name == ROW and not join.theirs.is_fractional)
    return complete or join.ours.is_id or roles.is_distinct(join.ours.column)


def _is_key_by_values(join: Join) -> bool:
    ours, theirs = join.ours, join.theirs
    if theirs.is_fractional or not roles.is_distinct(ours.column) or ours.is_fractional:
        return False
    complete = join.matched == len(join.rows)
    if not ours.is_id:  # a measurement may meet row numbers, or a few ids, by chance
        return complete and len(join.rows) >= roles.ENOUGH_ROWS and not (theirs.is_automatic and theirs.counts_rows)
    if join.is_automatic and (theirs.counts_rows or (ours.counts_rows and ours.is_automatic)):
        return complete
    return 2 * join.matched > min(len(join.rows), len(theirs.column))


def _check_order(ours: list[Key], theirs: list[Key], labels: Sheet) -> None:
    """Refuse to match in order where the labels' other columns speak against it."""
    ids = next((key for key in ours if key.is_id and not key.is_automatic and roles.is_distinct(key.column)), None)
    for key in theirs[:_WIDEST]:
        if key.is_automatic or names.names_ids(key.name):
            in_order = key.numbers is not None and roles.are_row_numbers(np.sort(key.numbers.to_numpy(float)))
            if in_order and not key.counts_rows and not labels.in_memory:
                cause = f"column {key.name!r} holds row numbers out of order, and the data has no such ids"
                raise ValueError(f"{labels.source}: {cause}; name it {ROW!r} to join by it (from 1), or remove it")
        could_be_ids = key.numbers is None or (names.names_ids(key.name) and not (key.is_automatic or key.counts_rows))
        if ids and could_be_ids and roles.is_distinct(key.column) and not names.names_labels(key.name):
            raise ValueError(
                f"{labels.source} has no label for {len(ids.column):,} rows: {some(ids.spellings[:3])}, ...; "
                f"its ids are {some(key.spellings[:3])}, ..."
                + " (`transpose=True` or `id_column=` changes the data's)"
                * (not labels.in_memory)
            )
        for twin in filter(key.shares_name, ours):
            mine, its = Join(twin, key)._ids
            shuffled = len(mine) == len(its) and not mine.equals(its) and mine.sort_values().equals(its.sort_values())
            if shuffled and not names.names_labels(key.name) and len(theirs) > 1 and not roles.is_category(key.column):
                cause = f"both have the column {key.name!r}, in different orders, and its values repeat"
                raise ValueError(f"{labels.source} cannot be matched to the data: {cause}; add distinct ids to both")
