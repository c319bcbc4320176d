"""What single features say of a clustering. Real classes differ sharply in some, and each has markers of its own."""

import numpy as np
from numpy.typing import NDArray

from cvicube.algorithms.panel import transforms
from cvicube.algorithms.panel.spaces import variable
from cvicube.analysis.structure.views import distinct_values
from cvicube.core.arrays import Bools, Floats, Ints
from cvicube.geometry import Points

NAMES = (
    *("best_explained", "second_explained", "third_explained", "median_explained", "mean_explained", "mean_gain"),
    *("continuous_explained", "discrete_explained"),
    *("worst_high_marker", "mean_high_marker", "marker_evidence", "worst_marker", "mean_marker"),
    *("worst_against_rest", "mean_against_rest"),
)
_MOST_FEATURES = 500
_DISCRETE = 6  # distinct values


def markers(points: Points, stack: Ints, k: int) -> Floats:
    """Return the values that `NAMES` lists, for each of a stack of labelings with k clusters."""
    Z, discrete = points.shared(_standardised, lambda: _standardised(points))
    (n, d), top = Z.shape, max(1, Z.shape[1] // 100)
    members = (stack[:, None] == np.arange(k)[:, None]).astype(np.float32)
    sizes = members.sum(axis=2, keepdims=True)
    means = (members.reshape(-1, n) @ Z).reshape(len(stack), k, d) / sizes
    unexplained = ((1 - (sizes * means**2).sum(axis=1) / n) * (n - 1) / (n - k)).clip(0)
    explained, spreads = 1 - unexplained, np.sqrt(unexplained + 0.05)[:, None]
    falling, ordered = -np.sort(-explained, axis=1), np.sort(means, axis=1)

    def of_the_best(values: Floats) -> Floats:
        return np.partition(values, d - top, axis=2)[..., d - top :].mean(axis=2)

    above = (means - ordered[:, -2:-1]).clip(0) / spreads
    high, either = of_the_best(above), of_the_best(np.maximum(above, (ordered[:, 1:2] - means) / spreads))
    against_rest = of_the_best(means**2 * (sizes / (n - sizes)))
    return np.column_stack(
        [
            falling[:, :top].mean(axis=1),
            falling[:, np.minimum([2 * top - 1, max(2, d // 10), d // 2], d - 1)],
            explained.mean(axis=1),
            -np.log(unexplained + 0.02).mean(axis=1),
            explained[:, ~discrete | discrete.all()].mean(axis=1),
            explained[:, discrete].max(axis=1, initial=0),
            *_worst_and_mean(np.log(high + 0.1)),
            np.log((high * np.sqrt(sizes[..., 0])).min(axis=1) + 0.5),
            *_worst_and_mean(np.log(either + 0.1)),
            *_worst_and_mean(against_rest),
        ]
    )


def _worst_and_mean(by_cluster: Floats) -> tuple[Floats, Floats]:
    return by_cluster.min(axis=1), by_cluster.mean(axis=1)


def _standardised(points: Points) -> tuple[NDArray[np.float32], Bools]:
    """Return the most variable features, normalised and standardised, and which of them take only a few values."""
    X = variable(points)[0]
    is_wide = X.shape[1] >= transforms.WIDE
    transform = transforms.normalized(X) if is_wide else transforms.rescaled(X)
    Z = transform(X) if transform else X - X[0]
    spreads = Z.std(axis=0)
    kept = transforms.greatest(spreads, _MOST_FEATURES)
    discrete = distinct_values(X[:, kept]) <= _DISCRETE
    Z = (Z[:, kept] - Z[:, kept].mean(axis=0)) / transforms.or_one(spreads[kept])
    return Z.astype(np.float32), discrete & (not is_wide)
