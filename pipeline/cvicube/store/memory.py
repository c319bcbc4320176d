"""A cube that is not saved."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from cvicube.store.blocks import indexer, whole_study
from cvicube.store.layout import Layout
from cvicube.store.messages import Messages
from cvicube.study import Block, Results, Study
from cvicube.study.blocks import LABELS, VARIABLES

if TYPE_CHECKING:
    import xarray as xr

MAX_VALUES = 10**9


class Memory:
    def __init__(self, study: Study) -> None:
        _check_size(study.cells * len(study.indices))
        self.study, self.layout, self.messages = study, Layout.of(study), Messages()
        self.values = {name: self._blank(name) for name in self.layout.variables}

    def missing(self) -> list[Block]:
        return whole_study(self.study)

    def write(self, block: Block, results: Results) -> list[Block]:
        where = block.model, block.sigma2, indexer(block.realizations), indexer(block.algorithms)
        for name, values in results.arrays.items():
            cells = where if "algorithm" in VARIABLES[name].dims else where[:3]
            if name in LABELS:
                self._make_room(values.shape[-1])
            self.values[name][*cells, *([slice(values.shape[-1])] if name in LABELS else [])] = values
        self.messages |= Messages.of(self.study, block, results)
        return []  # each cell is computed once, so none is ever outdated

    def cube(self) -> "xr.Dataset":
        return self.layout.dataset(self.values, self.messages)

    def _blank(self, name: str) -> np.ndarray:
        return np.full(self.layout.shape_of(name), VARIABLES[name].blank, VARIABLES[name].dtype)

    def _make_room(self, points: int) -> None:
        if points > self.layout.points:
            _check_size(self.study.cells * points)
            self.layout = replace(self.layout, points=points)
            for name in LABELS:
                kept, self.values[name] = self.values[name], self._blank(name)
                self.values[name][..., : kept.shape[-1]] = kept


def _check_size(values: int) -> None:
    if values > MAX_VALUES:
        raise ValueError(f"a study of more than {MAX_VALUES:,} values is too large for memory; give it a store")
