"""Scoring a clustering that the user already has."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
import pandas as pd

from cvicube import algorithms
from cvicube.algorithms import Algorithm
from cvicube.core.arrays import Ints
from cvicube.core.names import one_of
from cvicube.core.seeds import RandomState, rng_for, seed_for, seed_from
from cvicube.core.status import Status, Undefined, as_undefined
from cvicube.geometry import Agreement, Partition, Points, Resampling, Splits, encode
from cvicube.indices import Index, index, measure
from cvicube.indices.defaults import check_limits
from cvicube.tools.inputs import as_points
from cvicube.tools.labelings import Labeling, Noise, aligned, read_labeling, several
from cvicube.tools.selection import choose, one_index, selection

_ALL_NOISE = "every point is noise"
_NOISE = get_args(Noise)


def score(
    X: Any,
    labels: Any,
    truth: Any = None,
    indices: Any = None,
    metric: Any = "euclidean",
    *,
    algorithm: Any = None,
    noise: Noise = "omit",
    noise_label: Any = -1,
    random_state: RandomState = 0,
) -> Any:
    """Score a clustering. Return a Series by index name, in which NaN means undefined.

    `X` has a row a point; with `metric="precomputed"` it is their distances, and for external indices it may be None.
    `labels` are of any type. Several labelings, as a dict, DataFrame or list, give a DataFrame with a column for each.
    `truth` adds the external indices, and `algorithm` those that cluster again. Without `indices`, every index is
    computed that applies and is affordable. Points labelled `noise_label` are left out (`noise="omit"`), join the
    "nearest" cluster, or count as "singletons" or as one "cluster".

    The result's `attrs` hold `greater_is_better`, `undefined` and `left_out` (the last two with reasons) by index, and
    the share of `noise`. With several labelings, `undefined` and `noise` are by labeling first.

    >>> float(score([0, 1, 10, 11], ["a", "a", "b", "b"])["calinski_harabasz"])
    200.0
    """
    if X is None and truth is None:
        raise ValueError("give the points, the true labels, or both")
    points = None if X is None else as_points(X, metric)
    classes = None if truth is None else encode(aligned(truth, X, "truth"), points.n if points else None, "true labels")
    n, rows = (points.n, X) if points else (len(np.asarray(classes)), truth)
    if (given := several(labels, n)) == {}:
        raise ValueError("there are no labelings to score")
    noise, labelings = one_of("way to treat noise", noise, _NOISE), {}
    for name, one in ({None: labels} if given is None else given).items():
        what = "labels" if given is None else f"labels in {name!r}"
        labelings[name] = read_labeling(aligned(one, rows, what), points or n, noise, noise_label, what)
    refit, seed = None if algorithm is None else algorithms.algorithm(algorithm), seed_from(random_state)

    chosen, left_out = choose(indices, points, labelings.values())
    values, problems = {}, {}
    for name, labeling in labelings.items():
        values[name], problems[name] = _measure(chosen.indices, points, labeling, classes, refit, seed)
    if any(problems.values()):
        skipped = _skipped_by_all(list(problems.values()))
        if skipped and indices is not None:
            raise ValueError("{}: {}".format(*next(iter(skipped.items()))))
        kept = [i for i, one in enumerate(chosen.indices) if one.name not in skipped]
        values = {name: [column[i] for i in kept] for name, column in values.items()}
        chosen, left_out = selection(*(chosen.indices[i] for i in kept)), left_out | skipped

    undefined = {name: {i: str(why) for i, why in its.items() if i not in left_out} for name, its in problems.items()}
    shares = {name: labeling.noise for name, labeling in labelings.items()}
    attrs = {"greater_is_better": dict(chosen.greater_is_better), "left_out": left_out}
    if given is None:
        result = pd.Series(np.array(values[None]), chosen.names.view(), copy=False)
        result.attrs = attrs | {"undefined": undefined[None], "noise": shares[None]}
    else:
        result = pd.DataFrame(values, chosen.names.view())
        result.attrs = attrs | {"undefined": undefined, "noise": shares}
    return result


def silhouette_widths(X: Any, labels: Any, metric: Any = "euclidean", *, noise_label: Any = -1) -> pd.Series:
    """Return each point's silhouette width, from -1 to 1, under a DataFrame's own row names. Noise is left out as NaN.

    >>> silhouette_widths([0, 1, 10], [0, 0, 1]).round(2).tolist()
    [0.9, 0.89, 0.0]
    """
    points = as_points(X, metric)
    labeling = read_labeling(aligned(labels, X), points, "omit", noise_label)
    if not len(labeling.labels):
        raise Undefined(_ALL_NOISE, Status.TOO_FEW_POINTS)
    partition = Partition(_kept(points, labeling), labeling.labels)
    for problem in measure([index("silhouette")], partition).problems.values():
        raise ValueError(f"the silhouette is undefined: {problem}") from problem
    widths = np.full(points.n, np.nan)
    widths[slice(None) if labeling.kept is None else labeling.kept] = partition.silhouette_widths
    return pd.Series(widths, points.ids, name="silhouette")


def scorer(index: Any = "silhouette", metric: Any = "euclidean") -> "Scorer":
    """Return an index as the `scoring` of scikit-learn's `GridSearchCV`: greater is better, and undefined is NaN.

    No candidate gains by calling points noise. They join their nearest cluster, and their share of the score is what
    shuffled labels would get.
    """
    return Scorer(one_index(index), metric)


@dataclass(frozen=True)
class Scorer:
    index: Index
    metric: Any

    def __call__(self, estimator: Any, X: Any, y: Any = None) -> float:
        from sklearn.base import clone

        found = estimator.predict(X) if hasattr(estimator, "predict") else clone(estimator).fit_predict(X)
        points = as_points(X, self.metric)
        labels, _, noise = read_labeling(found, points, "nearest", -1)
        truth = np.asarray(y) if self.index.kind == "external" and y is not None else None
        algorithm = estimator if self.index.kind == "relative" else None

        def oriented(labels: Ints) -> float:
            value = float(score(points, labels, truth, self.index, algorithm=algorithm).iloc[0])
            return value if self.index.greater_is_better else -value

        value = oriented(labels)
        return value - noise * max(value - oriented(rng_for("chance").permutation(labels)), 0) if noise else value


def _measure(
    indices: Sequence[Index],
    points: Points | None,
    labeling: Labeling,
    truth: Ints | None,
    algorithm: Algorithm | None,
    seed: int,
) -> tuple[list[float], dict[str, Undefined]]:
    labels = labeling.labels
    if not len(labels):
        return [math.nan] * len(indices), {one.name: Undefined(_ALL_NOISE, Status.TOO_FEW_POINTS) for one in indices}
    partition = agreement = resampling = None
    if truth is not None:
        agreement = Agreement(truth if labeling.kept is None else encode(truth[labeling.kept]), labels)
    if points is not None:
        points = _kept(points, labeling)
        partition = Partition(points, labels)
        if points.n > 5_000:
            check_limits(indices, partition)
        if algorithm is not None:
            k = algorithm.k or partition.k
            resampling = Resampling(
                Splits(points, seed_for(seed)), labels, lambda views: algorithm.fit(views, k).labels
            )
    values, problems = measure(indices, partition, agreement, resampling)
    return values, {indices[i].name: as_undefined(indices[i].name, problem) for i, problem in problems.items()}


def _kept(points: Points, labeling: Labeling) -> Points:
    return points if labeling.kept is None else points.subset(labeling.kept)


def _skipped_by_all(problems: list[dict[str, Undefined]]) -> dict[str, str]:
    """Return the reason for each index that applies to none of the labelings."""
    skipped = [{name: str(why) for name, why in its.items() if why.status == Status.SKIPPED} for its in problems]
    return {name: why for name, why in skipped[0].items() if all(name in its for its in skipped)}
