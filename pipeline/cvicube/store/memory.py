"""A cube that is not saved."""

from typing import TYPE_CHECKING

import numpy as np

from cvicube.store.gaps import indexer, whole_study
from cvicube.store.layout import MAX_MESSAGES, VARIABLES, Layout
from cvicube.study import Block, Results, Study

if TYPE_CHECKING:
    import xarray as xr

MAX_VALUES = 10**9


class Memory:
    def __init__(self, study: Study) -> None:
        if study.cells * len(study.indices) > MAX_VALUES:
            raise ValueError(f"a study of more than {MAX_VALUES:,} values is too large for memory; give it a store")
        self.study = study
        self.layout = Layout.of(study)
        self.values = {
            name: np.full(study.shape[: len(dims)], blank, dtype) for name, (dims, dtype, blank) in VARIABLES.items()
        }
        self.failures: list[str] = []

    def missing(self) -> list[Block]:
        return whole_study(self.study)

    def write(self, block: Block, results: Results) -> None:
        where = block.model, block.sigma2, indexer(block.realizations), indexer(block.algorithms)
        for name, array in self.values.items():
            array[where] = getattr(results, name)
        self.failures = list(dict.fromkeys([*self.failures, *results.failures]))[:MAX_MESSAGES]

    def cube(self) -> "xr.Dataset":
        return self.layout.dataset(self.values, self.failures)
