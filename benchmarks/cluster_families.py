"""Simulated data sets of many kinds, with and without clusters, on which rules for k are compared."""

import numpy as np
from scipy.spatial.distance import pdist


def rotation(rng, d):
    return np.linalg.qr(rng.normal(size=(d, d)))[0]


def size(rng):
    return int(np.exp(rng.uniform(np.log(50), np.log(2000))))


def dimension(rng):
    return int(rng.choice([2, 2, 2, 3, 4, 6, 10, 20, 50]))


def scattered(rng, k, d, apart):
    """Return random centres whose nearest two are `apart`, the most even of a few tries."""
    centres = max(rng.normal(size=(8, k, d)), key=lambda tried: pdist(tried).min() / pdist(tried).mean())
    return centres * apart / pdist(centres).min()


def mixture(rng, centres, noise=None, weights=None):
    k, d = centres.shape
    weights = np.ones(k) if weights is None else weights
    sizes = np.maximum(8, (size(rng) * weights / weights.sum()).astype(int))
    noise = noise or (lambda shape: rng.normal(size=shape))
    return np.concatenate([c + noise((n, d)) for c, n in zip(centres, sizes, strict=True)]), np.arange(k).repeat(sizes)


def blobs(rng, apart=(5, 10), noise=None, unequal=False):
    k = int(rng.integers(2, 9))
    weights = np.exp(rng.uniform(0, np.log(10), k)) if unequal else None
    return mixture(rng, scattered(rng, k, dimension(rng), rng.uniform(*apart)), noise, weights)


def ellipses(rng):
    def noise(shape):
        return rng.normal(size=shape) * rng.uniform(0.3, 1.5, shape[1]) @ rotation(rng, shape[1])

    return blobs(rng, noise=noise)


def elongated(rng):
    """Return clusters among features of unequal scales."""
    X, classes = blobs(rng, apart=(8, 14))
    return X * 3 ** rng.random(X.shape[1]), classes


def uneven(rng):
    """Return separated clusters in groups that are much farther apart than the clusters within them."""
    k, d = int(rng.integers(3, 7)), dimension(rng)
    groups = scattered(rng, 3, d, rng.uniform(0, 8))[rng.integers(3, size=k)]
    centres = groups + scattered(rng, k, d, 1)
    return mixture(rng, centres * rng.uniform(6, 10) / pdist(centres).min())


def placed(rng, positions):
    """Return clusters at the given positions in a plane, turned at random among all the features."""
    d = dimension(rng)
    centres = np.pad(np.array(positions, float), [(0, 0), (0, d - 2)]) @ rotation(rng, d)
    return mixture(rng, centres * rng.uniform(5, 12))


def grid(rng):
    rows, columns = [(2, 2), (2, 2), (2, 3), (2, 4)][rng.integers(4)]
    return placed(rng, list(np.ndindex(rows, columns)))


def wide(rng, k):
    """Return more features than points, with correlated noise and a difference in a tenth of the features."""
    n, d = int(rng.integers(40, 100)), int(rng.choice([200, 1000]))
    classes = np.arange(n) % k
    factors = rng.normal(size=(n, 3)) @ rng.normal(size=(3, d)) * rng.uniform(0, 0.3 if k > 1 else 1)
    means = rng.normal(size=(k, d)) * (rng.random(d) < 0.1) * rng.uniform(1.2, 3)
    return rng.normal(size=(n, d)) + factors + means[classes], classes


def one(rng, noise, stretch=1.0):
    n, d = size(rng), dimension(rng)
    return noise(size=(n, d)) * stretch ** rng.random(d) @ rotation(rng, d), np.zeros(n, int)


FAMILIES = {
    "separated": blobs,
    "overlapping": lambda rng: blobs(rng, apart=(3.5, 5)),
    "unequal sizes": lambda rng: blobs(rng, unequal=True),
    "unequal spreads": lambda rng: blobs(rng, noise=lambda shape: rng.normal(0, rng.uniform(0.4, 1.4), shape)),
    "ellipses": ellipses,
    "stretched": elongated,
    "skewed": lambda rng: blobs(rng, noise=lambda shape: rng.gamma(4, 0.5, shape)),
    "heavy tails": lambda rng: blobs(rng, noise=lambda shape: rng.standard_t(4, shape) * 0.8),
    "uniform patches": lambda rng: blobs(rng, noise=lambda shape: rng.uniform(-1.7, 1.7, shape)),
    "uneven spacing": uneven,
    "on a line": lambda rng: placed(rng, [(i, 0) for i in range(rng.integers(3, 7))]),
    "on a grid": grid,
    "d > n": lambda rng: wide(rng, int(rng.integers(2, 6))),
    "one Gaussian": lambda rng: one(rng, rng.normal),
    "one correlated Gaussian": lambda rng: one(rng, rng.normal, stretch=10),
    "one Gaussian, d > n": lambda rng: wide(rng, 1),
    "one uniform box": lambda rng: one(rng, rng.uniform, stretch=rng.choice([1, 4])),
    "one with heavy tails": lambda rng: one(rng, lambda size: rng.standard_t(5, size), stretch=3),
    "one skewed": lambda rng: one(rng, lambda size: rng.gamma(4, size=size), stretch=3),
}
