"""The unit of work, what it yields, and how far it has got."""

from collections.abc import MutableSequence, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cvicube.core.arrays import Floats, Ints
from cvicube.core.status import Status
from cvicube.study.study import DIMS, Study

TIMED_REALIZATIONS = 10  # enough for a median, and it keeps the clock and its files out of large studies


class Variable(NamedTuple):
    dims: tuple[str, ...]
    dtype: str
    blank: Any  # its value before it is computed


# Status is last because it is written last.
VARIABLES = {
    "score": Variable(DIMS, "float64", np.nan),
    "error": Variable(DIMS[:4], "float64", np.nan),
    "true_k": Variable(DIMS[:3], "int32", 0),
    "found_k": Variable(DIMS[:4], "int32", 0),
    "fit_seconds": Variable(DIMS[:4], "float32", np.nan),
    "index_seconds": Variable(DIMS, "float32", np.nan),
    "truth": Variable((*DIMS[:3], "point"), "int32", -1),
    "labels": Variable((*DIMS[:4], "point"), "int32", -1),
    "status": Variable(DIMS, "uint8", int(Status.PENDING)),
}
TIMES = ("fit_seconds", "index_seconds")
LABELS = ("truth", "labels")


class Block(NamedTuple):
    """Positions along each axis of a study."""

    model: int
    sigma2: int
    realizations: Sequence[int]
    algorithms: Sequence[int]
    indices: Sequence[int]


class Results:
    """A block's part of each variable, from the realization axis on, in the block's order.

    The times are there only if the block starts with a timed realization, and the labels only if they are kept.
    """

    score: Floats
    error: Floats
    true_k: Ints
    found_k: Ints
    fit_seconds: Floats
    index_seconds: Floats
    status: NDArray[np.uint8]

    def __init__(self, block: Block) -> None:
        self.sizes = dict(zip(DIMS[2:], map(len, block[2:]), strict=True))
        self.failures: dict[str, tuple[int, int]] = {}
        """Each distinct message, with the study's (realization, algorithm) where it was first seen."""
        self.reasons: dict[tuple[int, str], int] = {}
        """The status of each distinct (position of an index in the study, why it was undefined)."""
        self.out_of_memory: str | None = None
        """The first step that lacked memory. The values that it would have given are pending."""
        is_timed = block.realizations[0] < TIMED_REALIZATIONS
        for name in VARIABLES.keys() - {*LABELS, *(() if is_timed else TIMES)}:
            setattr(self, name, self._blank(name))
        self.status[...] = Status.OK

    @property
    def arrays(self) -> dict[str, NDArray[Any]]:
        return {name: getattr(self, name) for name in VARIABLES if hasattr(self, name)}

    def keep(self, name: str, where: tuple[int, ...], labels: Ints) -> None:
        """Keep one labeling. Realizations may differ in size, so the point axis is as long as the longest."""
        kept = getattr(self, name, None)
        if kept is None or kept.shape[-1] < len(labels):
            setattr(self, name, self._blank(name, len(labels)))
            if kept is not None:
                getattr(self, name)[..., : kept.shape[-1]] = kept
        getattr(self, name)[where][: len(labels)] = labels

    def copy_cell(self, row: int, source: int, target: int, but: Ints) -> None:
        """Give a cell the values of another that found the same partition, but for some indices."""
        for array in (self.score, self.status, self.error, self.found_k):
            array[row, target] = array[row, source]
        self.status[row, target][but] = Status.OK.value

    def _blank(self, name: str, points: int = 0) -> NDArray[Any]:
        dims, dtype, blank = VARIABLES[name]
        return np.full([self.sizes.get(dim, points) for dim in dims[2:]], blank, dtype)


class Cursor:
    """The step that `evaluate` has reached, so that one which hangs or crashes can be named.

    `state` holds the study's realization, algorithm and index. It may lie in memory that another process reads.
    """

    NONE = -1

    def __init__(self, state: MutableSequence[int] | None = None) -> None:
        self.state = [self.NONE] * 3 if state is None else state

    def move(self, realization: int, algorithm: int, index: int = NONE) -> None:
        self.state[0], self.state[1], self.state[2] = realization, algorithm, index

    def culprit(self, block: Block) -> tuple[str, int]:
        """Return the axis and position of the component that is running."""
        _, algorithm, index = self.state
        if index != self.NONE:
            return "indices", index
        return ("models", block.model) if algorithm == self.NONE else ("algorithms", algorithm)

    def describe(self, study: Study, block: Block) -> str:
        realization, algorithm, index = self.state
        steps = [f"index {study.indices[index].name}"] if index != self.NONE else []
        steps += [f"algorithm {study.algorithms[algorithm].name}"] if algorithm != self.NONE else []
        where = f"sigma2 {study.sigma2[block.sigma2]:g}, realization {realization}"
        return f"{' of '.join([*steps, f'model {study.models[block.model].name}'])} ({where})"
