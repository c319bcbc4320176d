"""All pairs' distances a strip at a time, for passes that run in bounded memory under any metric."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.geometry.forms import Form
from cvicube.jit import in_parallel, kernel, threads
from cvicube.jit.arrays import zeros
from cvicube.jit.lanes import WIDTH, load, store

if TYPE_CHECKING:
    from cvicube.geometry.partition import Partition
    from cvicube.geometry.points import Points

T = TypeVar("T")
Map = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]

# Parts follow from the input, not from the number of threads, so sums are added in the same order on every machine.
_LEAST_PARTS, _LEAST_PAIRS = 32, 600_000  # enough parts for many cores, if each then has so many pairs
_PART_COST = 4e9  # about half a second, in features of a Euclidean distance
_map: ContextVar[Map | None] = ContextVar("map", default=None)


class Strip(NamedTuple):
    """Every point's distances to the points `rows`. They begin at `column`, and are padded for lanes."""

    distances: Floats
    column: int
    rows: Ints


@contextmanager
def spreading(parallel_map: Map) -> Iterator[None]:
    """Run long passes through `parallel_map(function, items)`, which may show progress or use other machines."""
    token = _map.set(parallel_map)
    try:
        yield
    finally:
        _map.reset(token)


def strips(points: "Points") -> Iterable[Strip]:
    """Return the strips of all rows, in order."""
    rows = np.arange(points.n)
    if points.prefers_matrix:
        return [Strip(points.padded_distances, 0, rows)]
    return _computed(points.form, points.n, rows)


def in_parts(
    points: "Points", visit: Callable[[Iterator[Strip]], T], rows: Ints | None = None, most: int = 10_000
) -> list[T]:
    """Divide the rows, by default all, into at `most` so many parts, and visit each part's strips in parallel."""
    n, from_matrix = points.n, rows is None and points.prefers_matrix
    rows = np.arange(n) if rows is None else rows
    cost = len(rows) * n * (10 + points.form.cost)
    count = max(1, min(most, max(min(_LEAST_PARTS, len(rows) * n // _LEAST_PAIRS), int(cost / _PART_COST))))
    step = -(-len(rows) // (count * WIDTH)) * WIDTH
    parts = [rows[start : start + step] for start in range(0, len(rows), step)]
    if from_matrix:
        matrix = points.padded_distances
        return in_parallel(lambda part: visit(iter([Strip(matrix, int(part[0]), part)])), parts, count > 1)
    task, parallel_map = partial(_visit_all, visit, points.form, n), _map.get()
    if parallel_map is None or cost < _PART_COST:
        return task(parts)
    batches = [parts[start : start + 2 * threads()] for start in range(0, len(parts), 2 * threads())]
    return [result for results in parallel_map(task, batches) for result in results]


def sums_to_clusters(p: "Partition") -> Floats:
    """k x n: the summed distance from each cluster's points to each point."""
    visit = partial(_all_cluster_sums, p.labels, p.k)
    return np.hstack(in_parts(p.points, visit))[:-1]


def cluster_sums(strip: Strip, labels: Ints, k: int) -> Floats:
    """Return the summed distance from each cluster to each of the strip's rows, and last that of all squares."""
    return _cluster_sums(strip.distances, strip.column, len(strip.rows), labels, k)[:, : len(strip.rows)]


def _all_cluster_sums(labels: Ints, k: int, strips: Iterator[Strip]) -> Floats:
    return np.hstack([cluster_sums(strip, labels, k) for strip in strips])


def _visit_all(visit: Callable[[Iterator[Strip]], T], form: Form, n: int, parts: list[Ints]) -> list[T]:
    return in_parallel(lambda rows: visit(_computed(form, n, rows)), parts, len(parts) > 1)


def _computed(form: Form, n: int, rows: Ints) -> Iterator[Strip]:
    step = WIDTH * max(1, 12_000 // n)  # enough work in a strip for threads not to queue for the GIL
    for start in range(0, len(rows), step):
        some = rows[start : start + step]
        yield Strip(form.to(form.take(some)), 0, some)


@kernel
def _cluster_sums(distances: Floats, column: int, count: int, labels: Ints, k: int) -> Floats:
    sums = zeros(k + 1, count + WIDTH)
    for j, c in enumerate(labels):
        for i in range(0, count, WIDTH):
            distance = load(distances, j, column + i)
            store(load(sums, c, i) + distance, sums, c, i)
            store(load(sums, k, i) + distance * distance, sums, k, i)
    return sums
