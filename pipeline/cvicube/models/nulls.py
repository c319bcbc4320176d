"""Models of one data set as it would be without clusters. Their draws have its shape and features, and one class."""

from typing import Literal

import numpy as np
import pandas as pd

from cvicube.core.arrays import Floats, Ints
from cvicube.models.base import Model

Box = Literal["features", "principal"]


def gaussian_null(X: Floats) -> Model:
    """Return one Gaussian, each draw of which has exactly the mean and covariance of X.

    A Gaussian sample, given its mean and covariance, is distributed just so. A test against these draws is therefore
    exact whatever the true covariance, even with more features than points (Langsrud, 2005).
    """
    return Model("gaussian", _with_scatter, _scatter_of(X) | {"flat": False})


def flat_null(X: Floats) -> Model:
    """Return points spread evenly along the principal axes of X, with exactly its mean and covariance."""
    return Model("flat", _with_scatter, _scatter_of(X) | {"flat": True})


def uniform_null(X: Floats, box: Box = "features", touching: bool = False) -> Model:
    """Return points uniform in the least box around X whose sides follow its features or its principal axes.

    `touching` stretches each draw to touch every side, as X does, which makes a test in the features' box exact.
    """
    mean = X.mean(axis=0)
    axes = _scatter_of(X)["axes"] if box == "principal" else None
    along = X - mean if axes is None else (X - mean) @ axes.T
    shape = {"n": len(X), "mean": mean, "axes": axes, "low": along.min(axis=0), "high": along.max(axis=0)}
    return Model("uniform", _in_box, shape | {"touching": touching})


def _scatter_of(X: Floats) -> dict:
    mean = X.mean(axis=0)
    _, lengths, axes = np.linalg.svd(X - mean, full_matrices=False)
    rank = min(len(X) - 1, max(1, int(np.sum(lengths > 1e-12 * lengths[0]))))
    return {"n": len(X), "mean": mean, "axes": axes[:rank], "lengths": lengths[:rank]}


def _with_scatter(
    sigma2: float, rng: np.random.Generator, n: int, mean: Floats, axes: Floats, lengths: Floats, flat: bool
) -> tuple[Floats, Ints]:
    noise = (rng.random if flat else rng.standard_normal)((n, len(axes)))
    orthonormal, triangle = np.linalg.qr(noise - noise.mean(axis=0))
    along = orthonormal * np.copysign(lengths * sigma2**0.5, triangle.diagonal())  # QR's own signs are not random
    return along @ axes + mean, np.zeros(n, np.int64)


def _in_box(
    sigma2: float,
    rng: np.random.Generator,
    n: int,
    mean: Floats,
    axes: Floats | None,
    low: Floats,
    high: Floats,
    touching: bool,
) -> tuple[Floats, Ints]:
    unit = rng.random((n, len(low)))
    if touching:
        unit = (unit - unit.min(axis=0)) / np.ptp(unit, axis=0)
    along = (low + unit * (high - low)) * sigma2**0.5
    return (along if axes is None else along @ axes) + mean, np.zeros(n, np.int64)


def rotations(scores: Floats, count: int, rng: np.random.Generator, flat: bool = False) -> Floats:
    """Return a stack of Gaussian or `flat` samples, each with exactly the covariance of these principal scores."""
    noise = (rng.random if flat else rng.standard_normal)((count, *scores.shape))
    return _frames(noise) * np.linalg.norm(scores, axis=0)


def _frames(noise: Floats) -> Floats:
    return np.linalg.qr(noise - noise.mean(axis=1, keepdims=True))[0]


def copula_draws(X: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Return a stack of draws from a Gaussian copula, each with exactly the values of each feature of X, ties and all.

    Ties weaken correlations, so the hidden ones are raised until the draws' ranks correlate as the data's do.
    """
    from scipy.special import ndtri

    n, d = X.shape
    scores = ndtri(pd.DataFrame(X).rank().to_numpy() / (n + 1))
    scores -= scores.mean(axis=0)
    scores /= np.linalg.norm(scores, axis=0) + 1e-300
    frames = _frames(rng.standard_normal((count, n, min(d, n - 1))))

    def arranged(values: Floats, correlations: Floats, frames: Floats) -> Floats:
        squares, axes = np.linalg.eigh(correlations)
        loadings = axes * np.copysign(np.sqrt(squares.clip(0)), axes.sum(axis=0))  # whatever signs LAPACK chose
        loadings = loadings[:, ::-1][:, : frames.shape[2]]
        draws = np.empty((len(frames), n, d))
        np.put_along_axis(draws, (frames @ loadings.T).argsort(axis=1), np.sort(values, axis=0), axis=1)
        return draws

    hidden = target = scores.T @ scores
    for _ in range(3):
        trial = arranged(scores, hidden, frames[:2])
        hidden = hidden + target - (trial.transpose(0, 2, 1) @ trial).mean(axis=0)
    return arranged(X, hidden, frames)
