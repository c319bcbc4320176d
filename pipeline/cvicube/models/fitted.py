"""Models of one data set and a grouping of its rows. Their draws are new points, whose classes are known."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.geometry import Points
from cvicube.models.base import Model

_MAX_LEADING = 12
_NEIGHBOURHOOD = 12
_KEPT = 0.7  # of a row's offset from its neighbourhood's mean


@dataclass(frozen=True, eq=False)
class Frame:
    """A data set on its principal axes. Classes are modelled on the leading ones, and the others are noise."""

    leading: Floats
    noise_lengths: Floats  # of each row
    noise_spreads: Floats  # along each axis
    axes: Floats | None = None  # back to the features; without them, draws stay on the principal axes
    mean: Floats | float = 0.0

    @classmethod
    def of(cls, points: Points, most_axes: int | None = None) -> Self:
        """With `most_axes`, draws stay on that many principal axes, and the noise keeps its length."""
        left, lengths, axes = np.linalg.svd(points.centred, full_matrices=False)
        rank = int(np.sum(lengths > 1e-12 * lengths[0]))
        along, count = left[:, :rank] * lengths[:rank], min(_MAX_LEADING, points.n // 5)
        parts = along[:, :count], np.linalg.norm(along[:, count:], axis=1), lengths[:rank][count:most_axes]
        return cls(*parts) if most_axes else cls(*parts, axes[:rank], points.X.mean(axis=0))

    def complete(self, leading: Floats, rows: Ints, sigma2: float, rng: np.random.Generator) -> Floats:
        """Add noise to points on the leading axes, as long as that of the given rows, so that outliers stay so."""
        if len(self.noise_spreads):
            noise = rng.normal(size=(len(rows), len(self.noise_spreads))) * self.noise_spreads
            noise *= (sigma2**0.5 * self.noise_lengths[rows] / np.linalg.norm(noise, axis=1))[:, None]
            leading = np.c_[leading, noise]
        return leading if self.axes is None else leading @ self.axes + self.mean


def gaussian_classes(frame: Frame, classes: Ints, size: int, name: str = "gaussian") -> Model:
    """Return a mixture with one Gaussian for each class. Its classes overlap where a method cut through a cloud."""
    means, factors = [], []
    for members in _members(classes):
        means.append(frame.leading[members].mean(axis=0))
        residuals = frame.leading[members] - means[-1]
        variances, axes = np.linalg.eigh(residuals.T @ residuals / max(len(members) - 1, 1))
        factors.append((axes * np.sqrt(variances.clip(0))).T)
    shapes = {"means": np.array(means), "factors": np.array(factors)}
    return Model(name, _from_gaussians, {"frame": frame, "classes": classes, "size": size, **shapes})


def smoothed_classes(frame: Frame, classes: Ints, size: int, name: str = "smoothed") -> Model:
    """Return a resample of the rows, each moved at random in the shape of its neighbourhood within its class."""
    neighbourhoods = np.empty((len(classes), _NEIGHBOURHOOD), np.int64)
    for members in _members(classes):
        own = np.arange(len(members))[None]
        if len(members) > 1:
            own = np.r_[own, Points(frame.leading[members]).neighbours(_NEIGHBOURHOOD - 1).rows.T]
        # A small class fills its neighbourhoods by repeating itself.
        neighbourhoods[members] = members[own[np.arange(_NEIGHBOURHOOD) % len(own)].T]
    return Model(name, _from_rows, {"frame": frame, "classes": classes, "size": size, "neighbourhoods": neighbourhoods})


def _members(classes: Ints) -> list[Ints]:
    return [np.flatnonzero(classes == c) for c in range(classes.max() + 1)]


def _from_gaussians(
    sigma2: float, rng: np.random.Generator, frame: Frame, classes: Ints, size: int, means: Floats, factors: Floats
) -> tuple[Floats, Ints]:
    rows = rng.integers(len(classes), size=size)
    offsets = np.einsum("ia,iab->ib", rng.normal(0, sigma2**0.5, (size, means.shape[1])), factors[classes[rows]])
    return frame.complete(means[classes[rows]] + offsets, rows, sigma2, rng), classes[rows]


def _from_rows(
    sigma2: float, rng: np.random.Generator, frame: Frame, classes: Ints, size: int, neighbourhoods: Ints
) -> tuple[Floats, Ints]:
    rows = rng.integers(len(classes), size=size)
    near = frame.leading[neighbourhoods[rows]]
    centres = near.mean(axis=1)
    # Pulling a row towards its neighbours makes room for the noise, so that a class grows no wider.
    weights = rng.normal(0, (sigma2 * (1 - _KEPT**2) / (_NEIGHBOURHOOD - 1)) ** 0.5, near.shape[:2])
    moved = (
        centres + _KEPT * (frame.leading[rows] - centres) + np.einsum("im,ima->ia", weights, near - centres[:, None])
    )
    return frame.complete(moved, rows, sigma2, rng), classes[rows]
