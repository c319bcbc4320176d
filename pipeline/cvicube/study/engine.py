"""The only engine: draw, fit, score."""

import errno
from collections.abc import Callable, Sequence
from time import perf_counter
from traceback import walk_tb

import numpy as np

from cvicube.algorithms import Algorithm, Fit
from cvicube.core.arrays import Ints
from cvicube.core.seeds import rng_for, seed_for
from cvicube.core.status import Status, Undefined
from cvicube.geometry import Agreement, Resampling, Splits, encode
from cvicube.indices import Index, Scores, index, measure
from cvicube.models import NOISE
from cvicube.study.blocks import TIMED_REALIZATIONS, Block, Cursor, Results
from cvicube.study.entries import PARTITIONS
from cvicube.study.study import Study

# These say that a plug-in asked for the wrong thing. Any other number says that the machine could not give it.
_OWN_MISTAKES = {None, errno.ENOENT, errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.EACCES, errno.EINVAL}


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
    agreement = None if truth is None else agreement_of(truth, fit.labels[0])
    return fit.labels[0], score_fit(splits, algorithm, k, fit, indices, agreement)


def score_fit(
    splits: Splits,
    algorithm: Algorithm,
    k: int | None,
    fit: Fit,
    indices: Sequence[Index],
    agreement: Agreement | None = None,
    starting: Callable[[int], object] | None = None,
) -> Scores:
    """Return one row of the table of candidates by indices, for a study's cell as for a tool."""
    labels = fit.labels[0]
    resampling = Resampling(splits, labels, lambda views: algorithm.fit(views, k).labels)
    return measure(indices, splits.partition(labels), agreement, resampling, starting, fit.whole_memberships)


def evaluate(study: Study, block: Block, cursor: Cursor | None = None) -> Results:
    """Compute a block's cells. A cell that raises is marked and the others go on, unless the machine is at fault."""
    np.empty(2**24, np.uint8)  # once it has freed this much, glibc keeps freed memory instead of fetching it anew
    evaluation = _Evaluation(study, block, cursor or Cursor())
    for row, realization in enumerate(block.realizations):
        evaluation.realization(row, realization)
    return evaluation.results


class _Scoring:
    """Some of a block's indices, with their columns in the block and their positions in the study."""

    def __init__(self, study: Study, block: Block, columns: Sequence[int], *more: Index) -> None:
        self.columns, self.where = columns, np.array(columns, np.intp)
        self.positions = [block.indices[column] for column in columns]
        self.indices = [*(study.indices[position] for position in self.positions), *more]
        self.positions += [Cursor.NONE] * len(more)


class _Evaluation:
    def __init__(self, study: Study, block: Block, cursor: Cursor) -> None:
        self.study, self.block, self.cursor, self.results = study, block, cursor, Results(block)
        columns = range(len(block.indices))
        self.everything = _Scoring(study, block, columns, index("error"))
        # Algorithms often agree on a partition. Only these indices can then tell them apart.
        kinds = [{one.kind, one.needs} for one in self.everything.indices]
        self.own = _Scoring(study, block, [c for c in columns if kinds[c] & {"relative", "memberships"}])

    def realization(self, row: int, realization: int) -> None:
        study, block, results = self.study, self.block, self.results
        self.cursor.move(realization, Cursor.NONE)
        try:
            splits, truth = draw(study, block.model, block.sigma2, realization)
        except Exception as problem:
            return self._mark((row, 0), (row,), problem, f"model {study.models[block.model].name}", block.indices)
        results.true_k[row] = classes = int(truth.max()) + 1
        if study.keep_labels:
            results.keep("truth", (row,), truth)
        columns_by_partition: dict[bytes, int] = {}
        for column, position in enumerate(block.algorithms):
            algorithm, cell = study.algorithms[position], (row, column)
            k, started = algorithm.k or classes, perf_counter()
            self.cursor.move(realization, position)
            try:
                fit = fit_whole(splits, algorithm, k)
            except Exception as problem:
                self._mark(cell, cell, problem, f"algorithm {algorithm.name}", block.indices)
                continue
            if realization < TIMED_REALIZATIONS:
                results.fit_seconds[cell] = perf_counter() - started
            labels = fit.labels[0]
            if study.keep_labels:
                results.keep("labels", cell, labels)
            twin = columns_by_partition.get(key := labels.tobytes())
            if twin is not None:
                results.copy_cell(row, twin, column, self.own.where)
                self._score(cell, self.own, splits, algorithm, k, fit, None)
            else:
                results.error[cell] = self._score(
                    cell, self.everything, splits, algorithm, k, fit, agreement_of(truth, labels)
                )[-1]
                results.found_k[cell], columns_by_partition[key] = splits.partition(labels).k, column

    def _score(
        self,
        cell: tuple[int, int],
        scoring: _Scoring,
        splits: Splits,
        algorithm: Algorithm,
        k: int,
        fit: Fit,
        agreement: Agreement | None,
    ) -> list[float]:
        if not scoring.indices:
            return []
        count, is_timed = len(scoring.columns), self.block.realizations[cell[0]] < TIMED_REALIZATIONS
        times: list[float] | None = [] if is_timed else None
        starting = self.cursor.follow(scoring.positions, times)
        values, problems = score_fit(splits, algorithm, k, fit, scoring.indices, agreement, starting)
        if times:
            self.results.index_seconds[cell][scoring.where] = np.diff([*times, perf_counter()])[:count]
        self.results.score[cell][scoring.where] = values[:count]
        for i, problem in problems.items():
            if i < count:
                culprit = f"index {scoring.indices[i].name}"
                self._mark(cell, (*cell, scoring.columns[i]), problem, culprit, [scoring.positions[i]])
        return values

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
