"""What the reader returns."""

import zlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from cvicube.core.arrays import is_sparse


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
    rows : numpy.ndarray
        The positions of the points among those that were given.
    is_embedding : bool
        Whether the features are an AnnData's embedding, and not its genes.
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
    rows: Any = None
    is_embedding: bool = False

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
