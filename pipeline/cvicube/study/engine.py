"""The only engine: draw, fit, score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cvicube.algorithms import Algorithm, Fit
from cvicube.core.arrays import Floats, Ints
from cvicube.core.seeds import rng_for, seed_for
from cvicube.core.status import Status, Undefined
from cvicube.geometry import Agreement, Points, Resampling, Splits
from cvicube.indices import Index, Scores, index, measure
from cvicube.study.study import Study


class Block(NamedTuple):
    """The unit of work: positions along each axis of a study."""

    model: int
    sigma2: int
    realizations: Sequence[int]
    algorithms: Sequence[int]
    indices: Sequence[int]


@dataclass
class Results:
    """A block's values, by (realization, algorithm) and then index, in the block's order."""

    score: Floats
    status: NDArray[np.uint8]
    error: Floats
    failures: dict[str, tuple[int, int]] = field(default_factory=dict)
    """Each distinct message, with the study's (realization, algorithm) where it was first seen."""

    @classmethod
    def blank(cls, block: Block, status: Status = Status.OK) -> "Results":
        shape = len(block.realizations), len(block.algorithms), len(block.indices)
        return cls(np.full(shape, np.nan), np.full(shape, status, np.uint8), np.full(shape[:2], np.nan))


def draw(study: Study, model: int, sigma2: int, realization: int) -> tuple[Splits, Ints]:
    """Return one realization's points, with their seeded views, and its true classes."""
    names = study.seed, study.models[model].name, study.sigma2[sigma2], realization
    X, truth = study.models[model].draw(study.sigma2[sigma2], rng_for(*names, "points"))
    return Splits(Points(X), seed_for(*names)), truth


def fit_and_score(
    splits: Splits, algorithm: Algorithm, k: int | None, indices: Sequence[Index], truth: Ints | None = None
) -> tuple[Ints, Scores]:
    """Cluster one data set and score the result. What algorithms can share is cached on `splits`."""
    fit = algorithm.fit(splits.whole, k)
    agreement = None if truth is None else Agreement(truth, fit.labels[0])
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
    return measure(indices, splits.partition(labels), agreement, resampling, starting)


def evaluate(study: Study, block: Block) -> Results:
    """Compute a block's cells. A cell that raises is marked, and the others go on."""
    np.empty(2**24, np.uint8)  # once it has freed this much, glibc keeps freed memory instead of fetching it anew
    results = Results.blank(block)
    indices = [*(study.indices[i] for i in block.indices), index("error")]

    def mark(where: tuple[int | slice, ...], problem: Exception, culprit: str, cell: tuple[int, int]) -> None:
        results.status[where] = problem.status if isinstance(problem, Undefined) else Status.FAILED
        if not isinstance(problem, Undefined):
            results.failures.setdefault(f"{culprit}: {type(problem).__name__}: {problem}"[:1000], cell)

    for row, realization in enumerate(block.realizations):
        try:
            splits, truth = draw(study, block.model, block.sigma2, realization)
        except Exception as problem:
            mark((row,), problem, f"model {study.models[block.model].name}", (realization, block.algorithms[0]))
            continue
        classes = int(truth.max()) + 1
        for column, position in enumerate(block.algorithms):
            algorithm, cell = study.algorithms[position], (realization, position)
            try:
                _, (values, problems) = fit_and_score(splits, algorithm, algorithm.k or classes, indices, truth)
            except Exception as problem:
                mark((row, column), problem, f"algorithm {algorithm.name}", cell)
                continue
            results.error[row, column] = values.pop()
            results.score[row, column] = values
            for i, reason in problems.items():
                if i < len(values):
                    mark((row, column, i), reason, f"index {indices[i].name}", cell)
    return results
