"""How a clustering agrees with the panel's. A real cluster is found again by other methods, in other spaces."""

from functools import partial

import numpy as np

from cvicube.algorithms.panel.members import EVERYWHERE, TOPS, fitted, up_to
from cvicube.algorithms.panel.spaces import SPACES, Space, space
from cvicube.analysis.ranker import evidence
from cvicube.core.arrays import Floats, Ints
from cvicube.core.seeds import rng_for
from cvicube.geometry import Points

NAMES = (
    *("like_all", "like_all_at_k", "like_the_closest"),
    *("worst_recurrence", "mean_recurrence", "typical_recurrence", "worst_persistence", "mean_persistence"),
)
_MOST_POINTS = 400


def recurrence(points: Points, stack: Ints, k: int) -> Floats:
    """Compare labelings with k clusters with what the main methods find in every space, at k and at the usual k.

    A cluster's recurrence is its best Jaccard index over k, and its persistence is how often over k that is high.
    """
    rows = points.shared(recurrence, lambda: rng_for("recurrence").permutation(points.n)[:_MOST_POINTS])
    ks = np.array(sorted({*up_to(TOPS[0], points.n), k}))
    found = np.stack([points.shared((_found, one), partial(_found, points, rows, one)) for one in ks.tolist()], axis=1)
    stack = np.ascontiguousarray(stack[:, rows])
    pairs, jaccard = _compare(stack, k, found.reshape(-1, len(rows)))
    ari, jaccard = _ari(pairs).reshape(-1, *found.shape[:2]), jaccard.reshape(-1, *found.shape[:2], k)
    weights, shares = 1 / ks / np.sum(1 / ks), (stack[:, None] == np.arange(k)[:, None]).mean(axis=2)
    recurring = jaccard.max(axis=2).mean(axis=1)
    persisting = np.log(weights @ np.square(np.square(jaccard)).mean(axis=1) + 0.003)
    return np.column_stack(
        [
            *(ari.mean(axis=1) @ weights, ari[:, :, ks == k].mean(axis=(1, 2)), ari.max(axis=2).mean(axis=1)),
            *(recurring.min(axis=1), recurring.mean(axis=1), (recurring * shares).sum(axis=1)),
            *(persisting.min(axis=1), persisting.mean(axis=1)),
        ]
    )


def like(where: Space, stack: Ints, k: int, methods: tuple[str, ...]) -> Floats:
    """Return each labeling's adjusted Rand index with what each method finds in one space at the same k."""
    return _ari(_compare(stack, k, np.stack([fitted(where.whole, method, k) for method in methods]))[0])


def nesting(where: Space, stack: Ints, k: int) -> Floats:
    """A real boundary is still there when k-means cuts finer, and a cut through a cloud moves."""
    found = np.stack([fitted(where.whole, "kmeans", min(one, where.points.n)) for one in (k + 1, k + 2, max(k - 1, 2))])
    both, own, theirs = _compare(stack, k, found)[0]
    return np.c_[(both / theirs)[:, :2].mean(axis=1), (both / own)[:, 2] if k > 2 else np.ones(len(stack))]


def _found(points: Points, rows: Ints, k: int) -> Ints:
    spaces = dict.fromkeys(space(points, name) for name in SPACES)
    return np.stack([fitted(where.whole, method, k)[rows] for where in spaces for method in EVERYWHERE])


def _compare(stack: Ints, k: int, others: Ints) -> tuple[Floats, Floats]:
    """Return how many more pairs of points than by chance share a cluster: in both, in the one, and in the other."""
    (together, own, theirs), jaccard = evidence.overlaps(stack, k, others, others.max() + 1)
    chance = own * theirs / (stack.shape[1] * (stack.shape[1] - 1) / 2)
    return np.stack([together - chance, own - chance + 1e-9, theirs - chance + 1e-9]), jaccard


def _ari(pairs: Floats) -> Floats:
    both, own, theirs = pairs
    return 2 * both / (own + theirs)
