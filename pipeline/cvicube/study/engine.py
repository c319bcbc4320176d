"""The only engine: draw, fit, score."""

import errno
from collections.abc import Sequence
from time import perf_counter
from traceback import walk_tb
from typing import NamedTuple

import numpy as np

from cvicube.algorithms import Algorithm, Fit
from cvicube.core.arrays import Ints
from cvicube.core.seeds import rng_for, seed_for
from cvicube.core.status import Status, Undefined
from cvicube.geometry import Agreement, Resampling, Splits, encode
from cvicube.indices import INDICES, Index, Scores, Subjects, measure_each
from cvicube.models import NOISE
from cvicube.study.blocks import TIMED_REALIZATIONS, Block, Cursor, Results
from cvicube.study.entries import PARTITIONS
from cvicube.study.study import Study

# These say that a plug-in asked for the wrong thing. Any other number says that the machine could not give it.
_OWN_MISTAKES = {None, errno.ENOENT, errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.EACCES, errno.EINVAL}
_BATCH_DRAWS = 4  # more gain nothing, and each may keep many resamples
_BATCH_VALUES = 1_000_000  # the sum of `_size` over the cells of a batch


def draw(study: Study, model: int, sigma2: int, realization: int) -> tuple[Splits, Ints]:
    """Return one realization's points, with their seeded views, and its true classes, where -1 is noise."""
    names = study.seed, study.models[model].name, study.sigma2[sigma2], realization
    points, truth, partitions = study.models[model].sample(study.sigma2[sigma2], rng_for(*names, "points"))
    points.shared(PARTITIONS, lambda: partitions)
    return Splits(points, seed_for(*names)), truth


def agreement_of(truth: Ints, labels: Ints) -> Agreement:
    """Compare labels with the truth on the points that have a class."""
    if truth.min() > NOISE:
        return Agreement(truth, labels)
    return Agreement(truth[truth > NOISE], encode(labels[truth > NOISE]))


def fit_whole(splits: Splits, algorithm: Algorithm, k: int | None = None) -> Fit:
    """Cluster all the points. One cluster needs no algorithm, and not every algorithm accepts k = 1."""
    if algorithm.takes_k and (k or algorithm.k) == 1:
        return Fit(np.zeros((1, splits.points.n), np.int64))
    return algorithm.fit(splits.whole, k)


def fit_and_score(
    splits: Splits, algorithm: Algorithm, k: int | None, indices: Sequence[Index], truth: Ints | None = None
) -> tuple[Ints, Scores]:
    """Cluster one data set and score the result. What algorithms can share is cached on `splits`."""
    fit = fit_whole(splits, algorithm, k)
    return fit.labels[0], score_fit(splits, algorithm, k, fit, indices, truth)


def score_fit(
    splits: Splits, algorithm: Algorithm, k: int | None, fit: Fit, indices: Sequence[Index], truth: Ints | None = None
) -> Scores:
    """Return one row of the table of candidates by indices."""
    return measure_each(indices, [_subjects(splits, algorithm, k, fit, truth)])[0]


def _subjects(splits: Splits, algorithm: Algorithm, k: int | None, fit: Fit, truth: Ints | None) -> Subjects:
    """Return what the indices measure, in a study's cell as in a tool's row."""
    labels = fit.labels[0]
    resampling = Resampling(splits, labels, lambda views: algorithm.fit(views, k).labels)
    agreement = None if truth is None else agreement_of(truth, labels)
    return Subjects(splits.partition(labels), agreement, resampling, fit.whole_memberships)


def evaluate(study: Study, block: Block, cursor: Cursor | None = None) -> Results:
    """Compute a block's cells. A cell that raises is marked and the others go on, unless the machine is at fault."""
    np.empty(2**24, np.uint8)  # once it has freed this much, glibc keeps freed memory instead of fetching it anew
    evaluation = _Evaluation(study, block, cursor or Cursor())
    for row in range(len(block.realizations)):
        evaluation.draw(row)
        if len(evaluation.drawn) == _BATCH_DRAWS or _size(evaluation.drawn) * len(block.algorithms) >= _BATCH_VALUES:
            evaluation.fit_and_score()
    evaluation.fit_and_score()
    return evaluation.results


class _Draw(NamedTuple):
    row: int
    splits: Splits
    truth: Ints
    classes: int
    columns: dict[bytes, int]  # for each partition, the first algorithm that found it


class _Cell(NamedTuple):
    row: int
    column: int
    subjects: Subjects
    first: int  # the column of the first algorithm that found this partition


def _size(drawn: list[_Draw]) -> int:
    """Return how many coordinates or distances, whichever are more, these realizations have."""
    return sum(one.splits.points.n * max(one.splits.points.values.shape) for one in drawn)


class _Evaluation:
    """Small cells take each step in a batch, while its code is in the CPU's caches. Large ones go one at a time."""

    def __init__(self, study: Study, block: Block, cursor: Cursor) -> None:
        self.study, self.block, self.cursor, self.results = study, block, cursor, Results(block)
        self.indices = [study.indices[position] for position in block.indices]
        # Algorithms often agree on a partition. Only these indices can then tell them apart.
        self.own = np.flatnonzero([bool({one.kind, one.needs} & {"relative", "memberships"}) for one in self.indices])
        self.drawn: list[_Draw] = []

    def draw(self, row: int) -> None:
        study, block, results = self.study, self.block, self.results
        self.cursor.move(block.realizations[row], Cursor.NONE)
        try:
            splits, truth = draw(study, block.model, block.sigma2, block.realizations[row])
        except Exception as problem:
            return self._mark((row, 0), (row,), problem, f"model {study.models[block.model].name}", block.indices)
        results.true_k[row] = classes = int(truth.max()) + 1
        if study.keep_labels:
            results.keep("truth", (row,), truth)
        self.drawn.append(_Draw(row, splits, truth, classes, {}))

    def fit_and_score(self) -> None:
        drawn, self.drawn, columns = self.drawn, [], range(len(self.block.algorithms))
        if not drawn:
            return
        step = 1 + _BATCH_VALUES // _size(drawn)
        for start in columns[::step]:
            cells = (self._fit(one, column) for column in columns[start : start + step] for one in drawn)
            self._score_cells([cell for cell in cells if cell])

    def _fit(self, drawn: _Draw, column: int) -> _Cell | None:
        (row, splits, truth, classes, columns), block, results = drawn, self.block, self.results
        algorithm, cell = self.study.algorithms[block.algorithms[column]], (row, column)
        k, started = algorithm.k or classes, perf_counter()
        self.cursor.move(block.realizations[row], block.algorithms[column])
        try:
            fit = fit_whole(splits, algorithm, k)
        except Exception as problem:
            self._mark(cell, cell, problem, f"algorithm {algorithm.name}", block.indices)
            return None
        if block.realizations[row] < TIMED_REALIZATIONS:
            results.fit_seconds[cell] = perf_counter() - started
        if self.study.keep_labels:
            results.keep("labels", cell, fit.labels[0])
        first = columns.setdefault(fit.labels[0].tobytes(), column)
        return _Cell(row, column, _subjects(splits, algorithm, k, fit, truth if first == column else None), first)

    def _score_cells(self, cells: list[_Cell]) -> None:
        results = self.results
        firsts, twins = [c for c in cells if c.first == c.column], [c for c in cells if c.first != c.column]
        errors = self._score(firsts, np.arange(len(self.indices)), INDICES["error"])
        for (row, column, subjects, _), (error,) in zip(firsts, errors, strict=True):
            results.error[row, column], results.found_k[row, column] = error, subjects.by_kind["internal"].k
        for row, column, _, first in twins:
            results.copy_cell(row, first, column, self.own)
        if twins and len(self.own):
            self._score(twins, self.own)

    def _score(self, cells: list[_Cell], columns: Ints, *more: Index) -> list[list[float]]:
        """Fill these columns of the cells. Return each cell's values of the further indices."""
        block, results, count, move = self.block, self.results, len(columns), self.cursor.move
        indices = [*(self.indices[column] for column in columns), *more]
        positions = [block.indices[column] for column in columns] + [Cursor.NONE] * len(more)
        realizations = [block.realizations[cell.row] for cell in cells]
        algorithms = [block.algorithms[cell.column] for cell in cells]
        is_timed, times = min(realizations, default=TIMED_REALIZATIONS) < TIMED_REALIZATIONS, []

        def starting(c: int, i: int) -> None:
            move(realizations[c], algorithms[c], positions[i])
            if is_timed:
                times.append(perf_counter())

        scores = measure_each(indices, [cell.subjects for cell in cells], starting)
        seconds = np.diff([*times, perf_counter()]).reshape(len(indices), -1)
        for c, ((row, column, *_), (values, problems)) in enumerate(zip(cells, scores, strict=True)):
            results.score[row, column][columns] = values[:count]
            if realizations[c] < TIMED_REALIZATIONS:
                results.index_seconds[row, column][columns] = seconds[:count, c]
            for i, problem in problems.items():
                if i < count:
                    culprit = f"index {indices[i].name}"
                    self._mark((row, column), (row, column, columns[i]), problem, culprit, [positions[i]])
        return [values[count:] for values, _ in scores]

    def _mark(
        self, cell: tuple[int, int], where: tuple[int, ...], problem: Exception, culprit: str, indices: Sequence[int]
    ) -> None:
        if isinstance(problem, Undefined):
            self.results.status[where] = problem.status
            for position in indices:
                self.results.reasons.setdefault((position, str(problem)[:200]), int(problem.status))
            return
        message = f"{culprit}: {type(problem).__name__}: {problem}"[:1000]
        model = self.study.models[self.block.model].name
        if isinstance(problem, MemoryError):  # another machine may have enough, and the other cells may need less
            self.results.status[where] = Status.PENDING
            self.results.out_of_memory = self.results.out_of_memory or f"{message} (model {model})"
            return
        if isinstance(problem, OSError) and _is_the_machines_fault(problem):
            raise OSError(
                f"the machine failed while it ran {message} (model {model}). "
                "Finished cells are kept, and the same command continues once this is put right."
            ) from problem
        self.results.status[where] = Status.FAILED
        self.results.failures.setdefault(message, (self.block.realizations[cell[0]], self.block.algorithms[cell[1]]))


def _is_the_machines_fault(problem: OSError) -> bool:
    """Disks, locks and the kernel cache say nothing about a cell, so their faults are never stored."""
    modules = [frame.f_globals.get("__name__", "") for frame, _ in walk_tb(problem.__traceback__)]
    return problem.errno not in _OWN_MISTAKES or any(name.startswith(("cvicube.jit", "numba.")) for name in modules)
