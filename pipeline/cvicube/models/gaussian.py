"""The general models behind the paper's. `sigma2` multiplies each one's base covariance."""

from typing import Annotated

import numpy as np
from annotated_types import Ge, Le, MinLen

from cvicube.core.arrays import Floats, Ints

Size = Annotated[int, Ge(1), Le(10_000_000)]
Variance = Annotated[float, Ge(0)]
Covariance = Variance | list[Variance] | list[list[float]]


def gaussians(
    sigma2: float,
    rng: np.random.Generator,
    means: Annotated[list[float | list[float]], MinLen(1)],
    d: Size | None = None,
    sizes: Size | list[Size] = 100,
    covariance: Covariance = 1.0,
    covariances: list[Covariance] | None = None,
) -> tuple[Floats, Ints]:
    """A mixture of Gaussians. A mean is a point, or one number for all `d` features.

    `covariance` is a variance, a diagonal or a matrix for all classes; `covariances` lists one for each.
    """
    lengths = {len(mean) for mean in means if isinstance(mean, list)} | ({d} if d else set())
    if len(lengths) != 1:
        raise ValueError(f"means need one number of features, from `d` or from their length, not {sorted(lengths)}")
    (d,) = lengths
    counts = one_each("sizes", sizes, len(means))
    bases = one_each("covariances", covariances, len(means)) if covariances else [covariance] * len(means)
    parts = [
        _correlate(rng.normal(0, sigma2**0.5, (count, d)), base) + mean
        for mean, count, base in zip(means, counts, bases, strict=True)
    ]
    return np.concatenate(parts), np.arange(len(means)).repeat(counts)


def arc(
    sigma2: float,
    rng: np.random.Generator,
    radius: float,
    angle_sd: Variance = 1.0,
    d: Annotated[int, Ge(2), Le(1_000_000)] = 2,
    sizes: Size | list[Size] = 100,
    variance: Variance = 1.0,
) -> tuple[Floats, Ints]:
    """A Gaussian at the origin, and an arc around it in the first two features; in the rest its mean is `radius`."""
    inner, outer = one_each("sizes", sizes, 2)
    X = rng.normal(0, (sigma2 * variance) ** 0.5, (inner + outer, d))
    X[inner:] += radius
    radii, angles = X[inner:, 0], rng.normal(0, angle_sd, outer)
    X[inner:, 0], X[inner:, 1] = radii * np.cos(angles), radii * np.sin(angles)
    return X, np.arange(2).repeat([inner, outer])


def one_each(key: str, given: object, classes: int) -> list:
    if isinstance(given, list) and len(given) != classes:
        raise ValueError(f"{key} has {len(given)} entries for {classes} classes")
    return given if isinstance(given, list) else [given] * classes


def _correlate(noise: Floats, covariance: Covariance) -> Floats:
    base, d = np.asarray(covariance), noise.shape[1]
    if base.shape not in ((), (d,), (d, d)):
        raise ValueError(f"a covariance of shape {base.shape} does not suit {d} features")
    if base.ndim < 2:
        return noise * np.sqrt(base)
    variances, axes = np.linalg.eigh(base)
    if not np.allclose(base, base.T) or variances[0] < -1e-12 * variances[-1]:
        raise ValueError("a covariance matrix must be symmetric and positive semi-definite")
    return noise @ (axes * np.sqrt(variances.clip(0))) @ axes.T
