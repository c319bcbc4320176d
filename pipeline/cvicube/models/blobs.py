"""Round Gaussian clusters, with one parameter for each factor that benchmarks vary."""

from statistics import NormalDist
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le, Lt

from cvicube.core.arrays import Floats, Ints
from cvicube.models.base import NOISE
from cvicube.models.gaussian import Size

Ratio = Annotated[float, Ge(1), Le(1_000_000)]
_LEAST_OVERLAP = 1e-9  # Gaussians always overlap a little


def gaussian_blobs(
    sigma2: float,
    rng: np.random.Generator,
    k: Annotated[int, Ge(1), Le(1_000)],
    d: Annotated[int, Ge(1), Le(100_000)],
    n: Size,
    overlap: Annotated[float, Ge(0), Le(0.5)],
    imbalance: Ratio,
    spread: Ratio,
    noise: Annotated[float, Ge(0), Lt(1)],
) -> tuple[Floats, Ints]:
    """`k` round Gaussians, placed anew in each realization, for factorial designs.

    `overlap` is the share of a cluster that lies past its border with its nearest neighbour, at `sigma2 = 1`.
    `imbalance` is the largest cluster's size over the smallest's, and `spread` is that ratio for standard deviations.
    `noise` is the share of the `n` points that are uniform in the clusters' bounding box, and belong to none.
    """
    strays = round(noise * n)
    if n - strays < k:
        raise ValueError(f"n = {n} leaves {n - strays} points for k = {k} clusters")
    if n * d > 10**9:
        raise ValueError(f"n times d is {n * d:,}; the limit is {10**9:,}")
    steps = np.linspace(-0.5, 0.5, k) * (k > 1)
    deviations = rng.permutation(spread**steps)
    centres = _touching(rng, d, -NormalDist().inv_cdf(max(overlap, _LEAST_OVERLAP)) * deviations)
    classes = np.arange(k).repeat(rng.permutation(_sizes(n - strays, imbalance**steps)))
    X = centres[classes] + rng.normal(size=(len(classes), d)) * (deviations[classes, None] * sigma2**0.5)
    if not strays:
        return X, classes
    return np.vstack([X, rng.uniform(X.min(axis=0), X.max(axis=0), (strays, d))]), np.append(classes, [NOISE] * strays)


def _sizes(total: int, weights: Floats) -> Ints:
    """Share out points by weight, and leave no cluster empty."""
    sizes = np.diff(np.round(total * weights.cumsum() / weights.sum()), prepend=0).astype(np.int64)
    for empty in np.flatnonzero(sizes == 0):
        sizes[sizes.argmax()] -= 1
        sizes[empty] = 1
    return sizes


def _touching(rng: np.random.Generator, d: int, radii: Floats) -> Floats:
    """Return the centres of balls that each touch another and overlap none.

    Each starts on an earlier one's centre, and slides in a random direction until it is clear of them all.
    """
    centres, directions = np.zeros((len(radii), d)), rng.normal(size=(len(radii), d))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    for new in range(1, len(radii)):
        start = centres[rng.integers(new)]
        offsets = centres[:new] - start
        along = (offsets * directions[new]).sum(axis=1)
        room = (radii[:new] + radii[new]) ** 2 - (offsets**2).sum(axis=1) + along**2
        centres[new] = start + directions[new] * (along + np.sqrt(room.clip(0)))[room >= 0].max()
    return centres
