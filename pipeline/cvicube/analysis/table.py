"""The table of one data set's candidates by indices. It is a slice of a study's cube, with the labels kept."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from cvicube.algorithms import Algorithm, Fit
from cvicube.analysis.picks import is_pick
from cvicube.core.arrays import Ints, Seeds
from cvicube.core.status import Status, Undefined, as_undefined
from cvicube.execution import spread
from cvicube.geometry import Splits, Views, encode
from cvicube.indices import Index, Scores
from cvicube.study.engine import fit_whole, score_fit

if TYPE_CHECKING:
    from distributed import Client

Row = tuple[Ints, str, Scores]  # the labels, the algorithm's note, and the scores


def tabulate(
    data: Splits,
    candidates: Sequence[Algorithm],
    indices: Sequence[Index],
    client: "Client | None" = None,
    label: str = "clustering",
) -> xr.Dataset:
    """Fit each candidate, an algorithm with its k, and score it by each index.

    The table holds `score`, `status` and `reason` by algorithm and index, `labels` by algorithm and point, and each
    algorithm's `found_k` and `note`. One that cannot cluster the data has found no cluster, and its note says why.
    """
    labels, notes, scores = zip(*spread(partial(_row, data, indices), candidates, client, label), strict=True)
    status = np.full((len(candidates), len(indices)), Status.OK, np.uint8)
    reasons = np.full(status.shape, "", object)
    for row, (_, problems) in enumerate(scores):
        for column, problem in problems.items():
            why = as_undefined(indices[column].name, problem)
            status[row, column], reasons[row, column] = why.status, str(why)
    cells = "algorithm", "index"
    variables = {
        "score": (cells, np.reshape([one.values for one in scores], status.shape)),
        "status": (cells, status),
        "reason": (cells, reasons),
        "labels": (("algorithm", "point"), np.array(labels)),
        "found_k": ("algorithm", [one.max() + 1 for one in labels]),
        "note": ("algorithm", np.array(notes, object)),
    }
    coords = {
        "algorithm": np.array([one.name for one in candidates], object),
        "family": ("algorithm", np.array([one.family for one in candidates], object)),
        "swept": ("algorithm", [one.swept for one in candidates]),
        "asked_k": ("algorithm", [one.k or np.nan for one in candidates]),
    }
    return xr.Dataset(variables, coords | index_coords(indices))


def index_coords(indices: Sequence[Index]) -> dict[str, Any]:
    return {
        "index": np.array([one.name for one in indices], object),
        "kind": ("index", np.array([one.kind for one in indices], object)),
        "rule": ("index", np.array([one.rule for one in indices], object)),
        "greater_is_better": ("index", np.array([one.greater_is_better for one in indices], bool)),
    }


def fixed(name: str, labels: Ints) -> Algorithm:
    """Return a candidate that gives these labels."""
    return Algorithm(name, partial(_given, labels), family=name, takes_k=False)


def all_fitted(table: xr.Dataset) -> xr.Dataset:
    """Return the table, unless a candidate could not cluster the data."""
    for row in np.flatnonzero(table["found_k"] == 0):
        raise ValueError(f"{table['family'][row].item()} cannot cluster this data: {table['note'][row].item()}")
    return table


def undefined(table: xr.Dataset) -> dict[str, str]:
    """Return the reason for each index that has no value for any candidate."""
    row = int(np.argmax(table["found_k"].to_numpy() > 1))  # with one cluster, that is the only reason given
    empty = table["score"].isnull().all(table["found_k"].dims)
    return table["reason"][row].to_pandas()[empty.to_numpy()].to_dict()


def picked_rows(table: xr.Dataset) -> dict[str, int]:
    """Return the position of the first candidate that each index picks, as in a study, for those that pick one."""
    picked = is_pick(table[["score", "status", "found_k"]], ["algorithm"]).transpose("index", "algorithm")
    return {
        name: int(row.argmax())
        for name, row in zip(table.indexes["index"], picked.to_numpy(), strict=True)
        if row.any()
    }


def _row(data: Splits, indices: Sequence[Index], candidate: Algorithm) -> Row:
    try:
        fit = fit_whole(data, candidate)
    except Undefined as reason:
        problems: dict[int, Exception] = dict.fromkeys(range(len(indices)), reason.with_traceback(None))
        return np.full(data.points.n, -1), str(reason), Scores([np.nan] * len(indices), problems)
    return fit.labels[0], fit.note or "", score_fit(data, candidate, candidate.k, fit, indices)


def _given(labels: Ints, views: Views, k: int | None, seeds: Seeds) -> Fit:
    return Fit(np.array([encode(labels[rows]) for rows in views.rows]))
