"""A feature says little alone, so the ranker sees each beside those of the other candidates for the same data."""

import numpy as np

from cvicube.analysis.ranker.features import NAMES, QUALITIES
from cvicube.core.arrays import Floats, Ints

_CLUSTERS = NAMES.index("clusters")


def distinct(features: Floats) -> tuple[Ints, Ints]:
    """Return the first row of each distinct clustering, and each row's place among those: -1 if it is undefined."""
    first: dict[bytes, int] = {}
    twins = np.array([first.setdefault(row.tobytes(), i) for i, row in enumerate(features)])
    defined = ~np.isnan(features.sum(axis=1))
    rows = np.unique(twins[defined])
    return rows, np.where(defined, np.searchsorted(rows, twins), -1)


def in_context(features: Floats) -> Floats:
    """Append each quality's rank, and its gap to the best of all and to the best with one cluster less or more."""
    qualities = features[:, : len(QUALITIES)]
    qualities = (qualities - qualities.max(axis=0)) / (qualities.std(axis=0) + 1e-6)
    ordered = np.sort(qualities, axis=0)
    better = [len(features) - np.searchsorted(*pair, side="right") for pair in zip(ordered.T, qualities.T, strict=True)]
    ks, level = np.unique(features[:, _CLUSTERS], return_inverse=True)
    best = np.stack([qualities[level == step].max(axis=0) for step in range(len(ks))])
    gaps = [qualities, *(qualities - best[(level + step).clip(0, len(ks) - 1)] for step in (-1, 1))]
    return np.hstack([features, np.log1p(np.transpose(better)), *(np.arcsinh(4 * gap) for gap in gaps)])
