import numpy as np
from weights import weight

import cvicube


def pair(sigma2, rng):
    """Two blobs."""
    classes = np.arange(30) % 2
    return 4 * classes[:, None] + rng.normal(0, sigma2**0.5, (30, 2)), classes


def strays(sigma2, rng):
    X, classes = pair(sigma2, rng)
    return X, np.r_[-1, -1, -1, classes[3:]]


def by_rank(X, k):
    return X[:, 0].argsort().argsort() * k // len(X)


def tightness(X, labels):
    """The spread within clusters."""
    return weight() * sum(X[labels == label].var(axis=0).sum() for label in set(labels))


@cvicube.internal(greater_is_better=True)
def smallest(p):
    return p.sizes.min()
