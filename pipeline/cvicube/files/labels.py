"""Labels from a column or a file of their own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from cvicube.core.names import some
from cvicube.files import cells, names, roles
from cvicube.files.features import read_points
from cvicube.files.formats import read_sheet
from cvicube.files.joins import Join, Key
from cvicube.files.sheet import Hints, Sheet, count
from cvicube.files.spellings import check_spellings


def label_file(request: str) -> tuple[Path, str | None] | None:
    """Return the file and column that `FILE` or `FILE:COLUMN` names, if there is such a file."""
    for path, column in [(request, None), request.rpartition(":")[::2]]:
        if (file := Path(path).expanduser()).exists() and not file.is_dir():
            return file, column
    return None


def read_label_sheet(path: Path, encoding: str | None, column: str | None = None) -> Sheet:
    """Read a file of labels. Of a workbook, take the worksheet that has `column`."""
    sheet = read_sheet(path, Hints(encoding=encoding, text=[column or ""], labels_only=True))
    if len(sheet.frame) == 1 and sheet.frame.shape[1] > 2:  # all on one line, perhaps below their ids
        lines = [sheet.frame.columns] * sheet.has_header + [sheet.frame.iloc[0].to_numpy()]
        return replace(Sheet.of(sheet.source, pd.DataFrame(dict(enumerate(lines, 1)))), has_header=False)
    return sheet


@dataclass(frozen=True)
class LabelTable:
    """A table of labels, and how its rows meet the points: by a join or, if that is None, in order."""

    sheet: Sheet
    join: Join | None

    def labelings(self, several: bool) -> list[str]:
        """Return the column of labels or, if `several` may be had, all that could be."""
        sheet = self.sheet
        others = [name for name in sheet.frame if not self.join or name not in self.join.theirs.columns]
        plain = [name for name in others if not names.names_ids(name) and name != sheet.id_column]
        grouping = [name for name in plain if names.names_labels(name) or _groups_rows(sheet.frame[name])]
        named = [name for name in grouping if names.names_labels(name) and name.lower() != "batch"]
        has_rivals = any(map(names.hints_at_clustering, grouping))
        alone = [] if has_rivals or (several and not all(map(names.is_label_name, named))) else named
        for choice in (others, plain, grouping, alone):
            if len(choice) == 1:
                return choice
        if several and grouping:
            return grouping
        raise ValueError(f"{sheet.source} has several columns ({some(others)}); choose one, as {sheet.source}:COLUMN")

    def describe(self, columns: list[str]) -> str:
        how = "matched in order" if self.join is None else "joined by id"
        if self.join and self.join.ours.shares_name(self.join.theirs):
            how = f"joined by {some(map(repr, self.join.ours.columns), 3)}"
        which = f"column{'s' * (len(columns) > 1)} {some(map(repr, columns))}, " * (self.sheet.frame.shape[1] > 1)
        return f"Labels from {self.sheet.source}: {which}{how}."

    def glance(self, column: str, n: int) -> pd.Series | None:
        """Return the labels of all n points, unchecked and with NaN for any that is absent, if they can be matched."""
        labels = self.sheet.frame[column]
        if self.join:
            return labels.iloc[self.join.rows].mask(self.join.rows < 0) if self.join.matched else None
        return labels.iloc[-n:] if len(labels) in (n, n + 1) else None

    def take(self, column: str, shape: tuple[int, int], kept: np.ndarray) -> tuple[pd.Series, Callable[[int], str]]:
        """Return the cells for the rows `kept` of a table of that shape, and a function that says where each is."""
        rows = self._rows(column, shape, kept)
        return self.sheet.frame[column].iloc[rows], lambda row: self.sheet.place(rows[row], column)

    def shares(self, shape: tuple[int, int], kept: np.ndarray) -> pd.DataFrame:
        """Return the memberships of those rows: the numbers beside any ids and hard labels."""
        sheet = self.sheet
        reasons = roles.not_features(sheet, ())
        hard = {name for name, why in reasons.items() if why != "labels" or names.is_label_name(name)}
        aside = {sheet.id_column, *(self.join.theirs.columns if self.join else ()), *(hard if sheet.has_header else ())}
        clusters = [name for name in sheet.frame if name not in aside]
        if not clusters:
            raise ValueError(f"{sheet.source} has no column of memberships")
        rows = self._rows(clusters[0], shape, kept)
        mark = cells.decimal_mark(map(str, sheet.frame[clusters].head(100).to_numpy().flat))
        return pd.DataFrame(read_points(replace(sheet, decimal=mark), clusters, {}).values[rows], columns=clusters)

    def joined_rows(self, kept: np.ndarray) -> np.ndarray:
        join, sheet = self.join, self.sheet
        assert join
        if join.in_step(kept):
            return np.arange(len(kept))
        if (row := join.repeated(kept)) is not None:
            raise ValueError(
                f"{sheet.place(row, join.theirs.name)}: the id {join.theirs.spellings[row]!r} appears twice"
            )
        if len(absent := kept[join.rows[kept] < 0]):
            ids, theirs = some(join.ours.spellings[absent]), some(join.theirs.spellings, 3)
            hint = f"add them, or {sheet.drop_rows}" if join.matched else f"its ids are {theirs}"
            raise ValueError(f"{sheet.source} has no label for {count(len(absent), 'row')}: {ids}; {hint}")
        return join.rows[kept]

    def _rows(self, column: str, shape: tuple[int, int], kept: np.ndarray) -> np.ndarray:
        if self.join:
            return self.joined_rows(kept)
        labels, (n, width) = self.sheet.frame[column], shape
        first = labels.iloc[0]
        one_over = not self.sheet.has_header and len(labels) == n + 1
        if one_over and not cells.number_like(str(first)) and (labels == first).sum() == 1:
            return kept + 1  # a word that occurs once, on one line too many, is a header
        if len(labels) == n:
            return kept
        if len(labels) == len(kept):
            return np.arange(len(kept))
        hint = ""
        if len(gaps := np.flatnonzero(np.diff(labels.index) > 1)) and len(labels) < n:
            hint = f"; line {labels.index[gaps[0]] + 1} is empty, so the label of row {gaps[0] + 2} is missing"
        elif len(labels) == width:
            hint = "; that is one for each column, so `transpose=True` may be what you want"
        elif one_over:
            hint = f"; if the first, {str(first)!r}, is a header, change it to 'label'"
        raise ValueError(f"{self.sheet.source} has {count(len(labels), 'label')} for {count(n, 'row')}{hint}")


def _groups_rows(column: pd.Series) -> bool:
    """Whether a column holds repeated names or codes, unlike ids and measurements."""
    numbers = Key("", column).numbers
    if numbers is None:
        return 1 < column.nunique() <= 0.8 * len(column)
    return roles.are_groups(np.unique(numbers.dropna().to_numpy(float)), len(column))


def as_covariate(column: pd.Series) -> pd.Series:
    """Return numbers if they all are, or else text, with NaN for gaps."""
    if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
        return column
    texts = pd.Series(cells.names(column), column.index).mask(lambda texts: texts.isin(cells.MISSING) | column.isna())
    mark = cells.decimal_mark(texts.dropna().head(1000))
    numbers = [cells.number(text, mark) for text in texts]
    return texts if None in numbers else pd.Series(numbers, column.index, name=column.name)


def are_missing(labels: pd.Series) -> np.ndarray:
    codes, spellings = pd.factorize(labels)
    return np.array([*(cells.name(one) in cells.MISSING for one in spellings), True])[codes]  # NaN has the code -1


def as_labels(labels: pd.Series, place: Callable[[int], str], fix: str) -> pd.Series:
    """Return the labels as integers if they all are, or else as text. `place` says where a faulty one is."""
    if (lacking := are_missing(labels)).any():
        raise ValueError(f"{place(int(lacking.argmax()))}: the label is missing; fill it in, or {fix}")
    codes, spellings = pd.factorize(labels)
    texts = pd.Series([cells.name(spelling) for spelling in spellings], dtype=object)
    plain = texts.str.removesuffix(",0") if texts.str.endswith(",0").all() else texts  # beside 1, 1,0 is a subcluster
    numbers = pd.to_numeric(plain.str.replace("\u2212", "-"), errors="coerce")
    if ((numbers % 1 == 0) & (numbers.abs() < 2**53)).all():
        return pd.Series(numbers.to_numpy(np.int64)[codes], labels.index, name=labels.name)
    tidied = pd.Series(texts.to_numpy()[codes], labels.index, name=labels.name)
    check_spellings(tidied.value_counts().to_dict(), lambda label: place(int((tidied == label).argmax())))
    return tidied
