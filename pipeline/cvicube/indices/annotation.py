"""Which points belong to which functional classes. A point may be in several classes, or in none."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cvicube.core.status import Status, Undefined
from cvicube.geometry import Points

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class Annotation:
    """Pairs of a point's id and a class, as text. Which of the two comes first is told from the points' own ids.

    It holds the contents and not a path, so that workers need no file and a store notices an edit.
    """

    pairs: NDArray[np.object_]
    heading: int  # so many of the first pairs are a header, unless they name a point

    @classmethod
    def of(cls, given: Any, encoding: str | None = None) -> "Annotation":
        """Take a file, a dict of classes and their ids, a class for each point, or a table of true and false."""
        from cvicube.files.annotations import pairs_in, read_annotation

        if isinstance(given, Annotation):
            return given
        is_file = isinstance(given, str | PathLike)
        pairs, heading = pairs_in(read_annotation(Path(given), encoding) if is_file else _rows(given))
        if not pairs:
            raise ValueError("the annotation puts no point in a class; each line needs a class and its points' ids")
        return cls(np.array(pairs, object), heading * is_file)

    def classes(self, points: Points) -> "csr_array":
        """[i, f]: 1 if point i is in class f. A class none of whose members is here has an empty column."""
        return points.shared(self, lambda: self._classes(points.ids.astype(str)))

    def _classes(self, ids: pd.Index) -> "csr_array":
        from scipy.sparse import csr_array

        table = pd.DataFrame(self.pairs)
        known = [table[side][table[side].isin(ids)] for side in table]
        side = int(known[1].nunique() > known[0].nunique())
        if known[side].empty:
            theirs, ours = " and ".join(map(repr, self.pairs[-1])), ", ".join(map(repr, ids[:3]))
            raise Undefined(
                f"the annotation, which pairs {theirs}, names none of the rows: {ours}, ...", Status.SKIPPED
            )
        table = table.iloc[0 if known[side].index[0] < self.heading else self.heading :].drop_duplicates()
        columns, names = pd.factorize(table[1 - side])
        rows = pd.DataFrame({"id": ids, "row": np.arange(len(ids))})
        joined = rows.merge(pd.DataFrame({"id": table[side].astype(str), "column": columns}))
        return csr_array((np.ones(len(joined)), (joined["row"], joined["column"])), shape=(len(ids), len(names)))


def _rows(given: Any) -> list[list[str]]:
    """Lay out a Python object as a file would."""
    if not isinstance(given, Iterable):
        raise ValueError(f"annotation = {given!r}: give a file, or a dict of classes and the ids of their points")
    if not isinstance(given, Mapping | pd.Series | pd.DataFrame):
        given = pd.DataFrame(given) if getattr(given, "ndim", 1) == 2 else pd.Series(list(given))
    if not isinstance(given, pd.DataFrame):
        return [[str(key), *map(str, its if pd.api.types.is_list_like(its) else [its])] for key, its in given.items()]
    if given.isin([0, 1]).to_numpy().all():
        return [[str(name), *map(str, given.index[given[name] == 1])] for name in given]
    table = given if isinstance(given.index, pd.RangeIndex) and given.shape[1] > 1 else given.reset_index()
    return table.astype(object).map(str).to_numpy().tolist()
