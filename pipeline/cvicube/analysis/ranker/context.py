"""A feature says little alone, so the ranker sees each beside those of the other candidates for the same data."""

import numpy as np
from numpy.typing import NDArray

from cvicube.algorithms.panel.spaces import SPACES
from cvicube.analysis.ranker.features import NAMES, OVERALL, QUALITIES, SHAPE, TRAITS
from cvicube.core.arrays import Floats, Ints

Singles = NDArray[np.float32]

_CONTEXTS = 4
IN_A_SPACE = len(QUALITIES) * (1 + _CONTEXTS) + len(SHAPE)
IN_SPACES = len(SPACES) * IN_A_SPACE
"""The inputs begin with so many for each space in turn, and end with those that belong to no space."""
ARE_RELATIVE = np.r_[
    np.arange(IN_A_SPACE) >= len(QUALITIES) + len(SHAPE),
    np.zeros(len(OVERALL), bool),
    [name not in ("points", "features") for name in TRAITS],
    np.ones(_CONTEXTS * len(OVERALL), bool),
]
"""Of the inputs of one space and then of none, those that say how a candidate compares, and not what data it is."""


def distinct(rows: NDArray) -> tuple[Ints, Ints]:
    """Return the first of each set of equal rows, and each row's place among those."""
    first: dict[bytes, int] = {}
    return np.unique([first.setdefault(row.tobytes(), i) for i, row in enumerate(rows)], return_inverse=True)


def in_context(features: Floats) -> Singles:
    """Add each quality's rank, and its gap to the best of all and to the best with one cluster less or more."""
    values = features.astype(np.float16).astype(np.float32)  # so that rounding errors break no tie
    m, level = len(values), np.unique(values[:, NAMES.index("clusters")], return_inverse=True)[1]
    by_space, overall, traits = np.split(values, [-len(OVERALL) - len(TRAITS), -len(TRAITS)], axis=1)
    by_space = by_space.reshape(m, len(SPACES), -1)
    by_space = np.concatenate([by_space, *_contexts(by_space[..., : len(QUALITIES)], level)], axis=2)
    return np.hstack([by_space.reshape(m, -1), overall, traits, *_contexts(overall, level)])


def scaling_of(data_sets: list[Floats]) -> Floats:
    """Return the mean and the standard deviation of each input, which are the same in every space."""
    inputs = np.concatenate([in_context(features)[::5] for features in data_sets])
    in_spaces, others = inputs[:, :IN_SPACES].reshape(-1, IN_A_SPACE), inputs[:, IN_SPACES:]
    moments = [np.r_[np.tile(of(in_spaces, 0, float), len(SPACES)), of(others, 0, float)] for of in (np.mean, np.std)]
    return np.array(moments) + np.c_[[0, 1e-4]]


def _contexts(qualities: Singles, level: Ints) -> list[Singles]:
    gaps = (qualities - qualities.max(axis=0)) / (qualities.std(axis=0) + 1e-4)
    columns = np.ascontiguousarray(gaps.reshape(len(gaps), -1).T)
    better = [
        len(gaps) - ordered.searchsorted(own, "right") for ordered, own in zip(np.sort(columns), columns, strict=True)
    ]
    best = np.stack([gaps[level == step].max(axis=0) for step in range(level.max() + 1)])
    beside = [gaps - best[(level + step).clip(0, level.max())] for step in (-1, 1)]
    ranks = np.log1p(np.transpose(better), dtype=np.float32).reshape(gaps.shape)
    return [ranks, *(np.arcsinh(4 * gap) for gap in (gaps, *beside))]
