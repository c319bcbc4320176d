"""Point sets, by class or by cluster."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from cvicube.analysis.cubes import label
from cvicube.core.names import look_up
from cvicube.report import style

if TYPE_CHECKING:
    from cvicube.study import Study


def points(X: ArrayLike, labels: ArrayLike, ax: Axes | None = None) -> Axes:
    """Draw labelled points. More features than the axes have, 2 or 3, are shown by their principal components."""
    ax = style.axes(ax, (3.8, 3.6))
    X, labels = np.asarray(X, float), np.asarray(labels)
    shown = 3 if ax.name == "3d" else 2
    projected = X.shape[1] > shown
    if projected:
        X = X - X.mean(0)
        X = X @ np.linalg.svd(X, full_matrices=False).Vh[:shown].T
    X = np.pad(X, ((0, 0), (0, shown - X.shape[1])))
    names = np.unique(labels)
    for name, look in zip(names, style.series(len(names)), strict=True):
        ax.plot(*X[labels == name].T, ls="", ms=4, mew=0, alpha=0.8, label=style.plain(name), **look)
    ax.set(**{f"{axis}label": f"{'PC' if projected else 'x'}{i}" for i, axis in enumerate("xyz"[:shown], 1)})
    if shown == 2:
        ax.set_aspect("equal", "datalim")
    return ax


def realization(
    study: "Study",
    model: str,
    sigma2: float | None = None,
    algorithm: str | None = None,
    number: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw one of a study's data sets by true class (the paper's figure 5), or as an algorithm clusters it (figure 2).

    The noise level is the study's first unless given.
    """
    from cvicube.indices import index
    from cvicube.study import draw, fit_and_score

    position = look_up("model", model, {each.name: i for i, each in enumerate(study.models)})
    levels = {label(level): i for i, level in enumerate(study.sigma2)}
    level = 0 if sigma2 is None else look_up("sigma2", label(sigma2), levels)
    splits, labels = draw(study, position, level, number)
    title = f"{model}, σ² = {study.sigma2[level]:g}"
    if algorithm is not None:
        method = look_up("algorithm", algorithm, {each.name: each for each in study.algorithms})
        k, in_classes = method.k or int(labels.max()) + 1, np.count_nonzero(labels >= 0)  # noise is no error
        labels, ([error], _) = fit_and_score(splits, method, k, [index("error")], labels)
        title = f"{method.name}: {error * in_classes:.0f} errors"
    ax = points(splits.points.X, labels, ax)
    ax.set_title(style.plain(title))
    return ax
