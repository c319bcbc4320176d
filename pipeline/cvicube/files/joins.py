"""Which row of a table of labels belongs to each point."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from cvicube.core.names import some
from cvicube.files import cells, names, roles
from cvicube.files.matrix import ROW
from cvicube.files.sheet import Sheet

_WIDEST = 50  # columns that are tried, where their names do not match


@dataclass(frozen=True, eq=False)
class Key:
    """A column that may name the rows, or several that do so together."""

    name: str
    column: pd.Series
    has_name: bool = True
    is_id: bool = False  # whether it evidently does so
    parts: tuple["Key", ...] = ()

    def __str__(self) -> str:
        return "first column" if self.name in ("1", "unnamed 1") else f"column {self.name!r}"

    @property
    def columns(self) -> list[str]:
        return [key.name for key in self.parts or [self]]

    @cached_property
    def is_distinct(self) -> bool:
        return roles.is_distinct(self.column)

    @cached_property
    def spellings(self) -> pd.Index:
        return cells.names(self.column)

    @cached_property
    def as_in_r(self) -> pd.Index | None:
        """The values as R respells the names of columns, with 1-A as X1.A, unless that would merge two of them."""
        respelt = self.spellings.str.replace(r"[ -/:-@\[-^]", ".", regex=True).str.replace(r"^(\d)", r"X\1", regex=True)
        return respelt if respelt.equals(self.spellings) or respelt.nunique() == self.spellings.nunique() else None

    @cached_property
    def numbers(self) -> pd.Index | None:
        """The values as numbers, so that 007 meets 7 and 7.0, unless that would merge two of them."""
        if pd.to_numeric(self.column.head(), errors="coerce").isna().all():
            return None
        numbers = pd.Index(cells.plain_numbers(self.column))
        return numbers if numbers.dtype.kind in "iuf" and numbers.nunique() == self.column.nunique() else None

    @cached_property
    def is_measured(self) -> bool:
        """Whether these are fractions, which may repeat by chance and need not be ids."""
        if self.parts or self.is_id:
            return any(key.is_measured for key in self.parts)
        return self.numbers is not None and bool((self.numbers.dropna() % 1 != 0).any())

    @cached_property
    def is_automatic(self) -> bool:
        """Whether these may be the row numbers that R and pandas add to what they save."""
        unnamed = not self.has_name or names.is_automatic(self.name)
        return unnamed and self.numbers is not None and not self.is_measured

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
    def ids(self) -> tuple[pd.Index, pd.Index]:
        if self.ours.numbers is None or self.theirs.numbers is None:
            ours, theirs = self.ours.spellings, self.theirs.spellings
            is_plain = ours.equals(theirs) or not (self.ours.is_id and self.ours.is_distinct)
            if is_plain or self.ours.as_in_r is None or self.theirs.as_in_r is None:
                return ours, theirs
            return self.ours.as_in_r, self.theirs.as_in_r
        if self.ours.is_measured:  # programs differ in the last digits that they write
            return _rounded(self.ours.numbers), _rounded(self.theirs.numbers)
        return self.ours.numbers, self.theirs.numbers

    @cached_property
    def rows(self) -> np.ndarray:
        """The first row of the labels that has each point's id, or -1."""
        ours, theirs = self.ids
        if len(ours) == len(theirs) and ours.equals(theirs):
            return np.arange(len(ours))
        first = np.flatnonzero(~theirs.duplicated())
        return np.append(first, -1)[theirs[first].get_indexer(ours)]

    @cached_property
    def matched(self) -> int:
        return int((self.rows >= 0).sum())

    @property
    def is_complete(self) -> bool:
        ours, theirs = self.ids
        return all(one in theirs for one in ours[:3]) and self.matched == len(ours)  # the first few settle most

    @property
    def is_shuffled(self) -> bool:
        ours, theirs = self.ids
        return len(ours) == len(theirs) and not ours.equals(theirs) and ours.sort_values().equals(theirs.sort_values())

    @property
    def is_automatic(self) -> bool:
        return self.ours.is_automatic or self.theirs.is_automatic

    def repeated(self, kept: np.ndarray) -> int | None:
        """Return a row of the labels that repeats a kept point's id, unless that leaves no doubt of the label."""
        ours, theirs = self.ids
        if self.ours.parts or theirs.is_unique or ours.equals(theirs):
            return None
        return next(iter(np.flatnonzero(theirs.duplicated() & theirs.isin(ours[kept])).tolist()), None)

    def in_step(self, kept: np.ndarray) -> bool:
        return self.ids[1].equals(self.ids[0][kept])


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

    A key is any column of distinct values that both have, or else all that they share. Two that pair the rows
    differently are refused.
    """
    others = [name for name in labels.frame.columns[: 10 * _WIDEST] if name != column and labels.frame.shape[1] > 1]
    theirs = [Key(name, labels.frame[name], labels.has_header) for name in others]
    shared = [Join(a, b) for b in theirs for a in ours if a.shares_name(b)][:_WIDEST]
    joins = list(filter(_is_key_by_name, shared))
    taken = {key for join in joins if join.matched for key in (join.ours, join.theirs)}
    free = [key for key in theirs[:_WIDEST] if key not in taken and key.is_distinct]
    crossed = (Join(a, b) for b in free for a in ours if a not in taken and not a.shares_name(b))
    joins += filter(_is_key_by_values, crossed)
    if all(join.is_automatic and join.theirs.counts_rows for join in joins):
        joins = _by_all_shared(shared, theirs, labels) or joins
    if not joins:
        _check_order(ours, theirs, labels)
        return None

    def merit(join: Join) -> tuple[bool, bool, bool, int]:
        is_preferred = join.ours.name == preferred and join.matched > 0
        return is_preferred, not join.is_automatic, not join.ours.is_measured, join.matched

    best = max(joins, key=lambda join: (merit(join), join.ours.is_id))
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
            f"{labels.source} has two readings that differ: its {best.theirs} may hold row numbers, so that the labels "
            f"match in order, or the ids of the data's {best.ours}; remove it to match in order, or give both columns "
            "one name to join by id"
        )
    return best


def _is_key_by_name(join: Join) -> bool:
    """Judge columns of one name. Ids that fail to match are still the key, so that the failure is reported."""
    ours, theirs = join.ours, join.theirs
    if not theirs.is_distinct:
        return names.names_ids(theirs.name) and ours.is_id and ours.is_distinct
    if ours.is_measured:
        return False
    if theirs.is_automatic and theirs.counts_rows:
        return join.is_complete or ours.name == ROW
    if ours.is_id or ours.is_distinct:  # but a measurement in which a few values repeat is no key
        return ours.is_id or theirs.column.is_unique or names.names_ids(theirs.name)
    return join.is_complete and theirs.column.is_unique


def _is_key_by_values(join: Join) -> bool:
    ours, theirs = join.ours, join.theirs
    if not ours.is_distinct or (not ours.is_id and ours.is_measured != theirs.is_measured):
        return False
    if not ours.is_id:  # a measurement may meet row numbers by chance
        by_chance = theirs.counts_rows and (theirs.is_automatic or len(ours.column) < roles.ENOUGH_ROWS)
        return not by_chance and join.is_complete and theirs.column.is_unique
    if join.is_automatic and (theirs.counts_rows or (ours.counts_rows and ours.is_automatic)):
        is_sorted = join.ids[1].is_monotonic_increasing  # then ids that miss some row numbers may run in step with them
        return join.is_complete or (not is_sorted and join.matched > 0.9 * len(join.rows))
    return 2 * join.matched > min(len(join.rows), len(theirs.column))


def _by_all_shared(shared: list[Join], theirs: list[Key], labels: Sheet) -> list[Join]:
    """Join by the shared columns together, as by `plate` and `well`, or by a copy of the measurements."""
    shared = [join for join in shared if not (join.is_automatic and join.theirs.counts_rows) and join.is_complete]
    shared = [join for join in shared if not names.names_labels(join.theirs.name)]
    if len(shared) in (0, labels.frame.shape[1]) or all(mine.equals(its) for mine, its in (j.ids for j in shared)):
        return []
    together = pd.DataFrame({i: join.ids[0].append(join.ids[1]) for i, join in enumerate(shared)})
    codes, n = together.groupby(list(together), dropna=False).ngroup(), len(shared[0].ours.column)
    parts = [tuple(join.ours for join in shared), tuple(join.theirs for join in shared)]
    rest = labels.frame.drop(columns=[key.name for key in theirs if key in parts[1] or key.is_distinct])
    name = some((key.name for key in parts[0]), 3)
    join = Join(Key(name, codes[:n], parts=parts[0]), Key(name, codes[n:], parts=parts[1]))
    is_unambiguous = (rest.groupby(codes[n:].to_numpy()).nunique() <= 1).all(axis=None)  # like rows have like labels
    if join.is_complete and is_unambiguous and (join.theirs.is_distinct or len(shared) > 1):
        return [join]
    if len(rest.columns) and any(join.is_shuffled for join in shared):
        cause = f"both have {some(repr(key.name) for key in parts[1])}, in different orders, and the values repeat"
        raise ValueError(f"{labels.source} cannot be matched to the data: {cause}; add distinct ids to both")
    return []


def _check_order(ours: list[Key], theirs: list[Key], labels: Sheet) -> None:
    """Refuse to match in order where the labels' other columns speak against it."""
    ids = next((key for key in ours if key.is_id and not key.is_automatic and key.is_distinct), None)
    for key in theirs[:_WIDEST]:
        if key.is_automatic or names.names_ids(key.name):
            in_order = key.numbers is not None and roles.are_row_numbers(np.sort(key.numbers.to_numpy(float)))
            if in_order and not key.counts_rows and not labels.in_memory:
                cause = f"column {key.name!r} holds row numbers out of order, and the data has no such ids"
                raise ValueError(f"{labels.source}: {cause}; name it {ROW!r} to join by it (from 1), or remove it")
        could_be_ids = key.numbers is None or (names.names_ids(key.name) and not (key.is_automatic or key.counts_rows))
        if ids and could_be_ids and key.is_distinct and not names.names_labels(key.name):
            fix = " (`transpose=True` or `id_column=` changes the data's)" * (not labels.in_memory)
            raise ValueError(
                f"{labels.source} has no label for {len(ids.column):,} rows: {some(ids.spellings[:3])}, ...; "
                f"its ids are {some(key.spellings[:3])}, ...{fix}"
            )


def _rounded(numbers: pd.Index) -> pd.Index:
    fractions, exponents = np.frexp(numbers.to_numpy(float, na_value=np.nan))
    return pd.Index(np.ldexp(np.round(fractions * 2**36), exponents - 36))
