"""The laws that a model, an algorithm or an index should obey. Each returns what is wrong, or None."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np

from cvicube.algorithms import Algorithm
from cvicube.core.arrays import Floats, Ints
from cvicube.core.provenance import describe
from cvicube.core.seeds import rng_for
from cvicube.core.status import Undefined
from cvicube.geometry import Agreement, Points, Resampling, Splits
from cvicube.indices import Index, measure
from cvicube.indices.direction import blobs, observed_direction, trial
from cvicube.models import FileModel, Model

Law = Callable[[Any], str | None]


def index_is_repeatable(index: Index) -> str | None:
    """The same input gives the same value."""
    return _changes(index, lambda X, labels, truth: (X, labels, truth))


def direction(index: Index) -> str | None:
    """Its direction prefers the true labels of separated blobs to shuffled ones."""
    observed = observed_direction(index)
    if observed is None:
        return "it does not tell them apart every time"
    return None if observed == index.greater_is_better else f"greater_is_better should be {observed}"


def row_order(index: Index) -> str | None:
    """The order of the rows changes nothing."""
    return _changes(index, lambda X, labels, truth: (X[::-1], labels[::-1].copy(), truth[::-1].copy()))


def column_order(index: Index) -> str | None:
    """The order of the features changes nothing."""
    return _changes(index, lambda X, labels, truth: (np.roll(X, 1, axis=1), labels, truth))


def label_numbering(index: Index) -> str | None:
    """The numbering of the clusters changes nothing."""
    return _changes(index, lambda X, labels, truth: (X, (labels + 1) % 3, 2 - truth))


def translation(index: Index) -> str | None:
    """Moving all points far from the origin changes nothing."""
    return _changes(index, lambda X, labels, truth: (X + 1e6, labels, truth))


def scale(index: Index) -> str | None:
    """A change of unit leaves the order of partitions as it is."""
    X, truth = blobs(0)
    candidates = [_spoilt(truth, count) for count in (3, 10, 25, 50, 90)]
    orders = []
    for unit in (1.0, 2.0**-20, 2.0**20):
        values = np.array([trial(index, X * unit, labels, truth) for labels in candidates])
        orders.append(np.where(np.isclose(values, values[:, None], 1e-9, 0), 0, np.sign(values - values[:, None])))
    return None if all((order == orders[0]).all() for order in orders) else "five partitions changed their order"


def index_changes_nothing(index: Index) -> str | None:
    """It does not write to the points, labels or statistics that all indices share."""
    X, truth = blobs(0)
    labels = _spoilt(truth)
    resampling = Resampling(Splits(Points(X), 0), labels, lambda views: labels[views.rows])
    p, agreement = resampling.partition, Agreement(truth, labels)
    shared = [X, truth, labels, p.sizes, p.points.centred, p.points.distances, p.silhouette_widths, agreement.table]
    shared += [p.centroid_distances, p.to_centroids, p.centroids.positions, p.centroids.residuals, *p.pairs]
    before = deepcopy(shared)
    measure([index], p, agreement, resampling)
    return None if all(map(np.array_equal, before, shared)) else "an array changed; work on a copy"


def awkward_partitions(index: Index) -> str | None:
    """A cluster of one point, duplicates or a constant feature give a value or `Undefined`."""
    X, truth = blobs(0)
    lone = np.append(truth[:-1], 3)
    cases = {
        "a cluster of one point": (X, lone),
        "clusters of duplicates": (np.eye(3)[truth], truth),
        "a constant feature": (X * [1, 1, 0], truth),
    }
    for case, (points, labels) in cases.items():
        try:
            trial(index, points, labels, truth)
        except Undefined:
            pass
        except Exception as error:
            return f"{case} raised {type(error).__name__}: {error}"
    return None


def _spoilt(truth: Ints, count: int = 12) -> Ints:
    """Move some points to another cluster, as many indices are at their limit on perfect labels."""
    return np.where(np.arange(len(truth)) < count, (truth + 1) % 3, truth)


def _changes(index: Index, change: Callable[[Floats, Ints, Ints], tuple[Floats, Ints, Ints]]) -> str | None:
    X, truth = blobs(0)
    before, after = trial(index, X, _spoilt(truth), truth), trial(index, *change(X, _spoilt(truth), truth))
    return None if np.isclose(before, after, rtol=1e-7, atol=1e-12) else f"{before:.9g} became {after:.9g}"


def model_is_repeatable(model: Model) -> str | None:
    """The same generator gives the same points and classes."""
    first, second = (model.draw(1.0, rng_for("check")) for _ in range(2))
    return None if describe(first) == describe(second) else "two draws differ; take all randomness from `rng`"


def realizations_differ(model: Model) -> str | None:
    """Another generator gives other points."""
    first, second = (model.draw(1.0, rng_for("check", seed))[0] for seed in range(2))
    return "two realizations are the same; draw from `rng`" if describe(first) == describe(second) else None


def noise_level(model: Model) -> str | None:
    """`sigma2` changes the points."""
    quiet, loud = (model.draw(sigma2, rng_for("check"))[0] for sigma2 in (1.0, 4.0))
    return "sigma2 = 1 and 4 give the same points" if describe(quiet) == describe(loud) else None


def algorithm_is_repeatable(algorithm: Algorithm) -> str | None:
    """The same points and seed give the same labels."""
    X = rng_for("check").uniform(0, 4, (120, 3))  # with no clusters to find, every start ends somewhere else
    first, *others = (_fit(algorithm, X, 6) for _ in range(3))
    return None if all(np.array_equal(first, other) for other in others) else "two fits differ; take `seed` or `rng`"


def number_of_clusters(algorithm: Algorithm) -> str | None:
    """It returns no more clusters than it was asked for."""
    found = _fit(algorithm, blobs(0)[0], 2).max() + 1
    return f"k = 2 gave {found} clusters" if algorithm.takes_k and found > 2 else None


def finds_blobs(algorithm: Algorithm) -> str | None:
    """It finds well-separated blobs."""
    error = min(Agreement(truth, _fit(algorithm, X, 3)).error for X, truth in map(blobs, range(3)))
    return f"at best {error:.0%} of the points were wrong" if error > 0.05 else None


def _fit(algorithm: Algorithm, X: Floats, k: int) -> Ints:
    return algorithm.fit(Splits(Points(X), 0).whole, k).labels[0]


def reaches_workers(component: Any) -> str | None:
    """It can be sent to a worker."""
    import cloudpickle

    cloudpickle.loads(cloudpickle.dumps(component))
    return None


# What a sound method may lack: an index of angles depends on the origin, and DBSCAN's radius may not suit the blobs.
ADVISORY: set[Law] = {translation, scale, noise_level, finds_blobs}


def laws_of(component: Index | Algorithm | Model) -> list[Law]:
    if isinstance(component, FileModel) and component.is_fixed:
        return [model_is_repeatable, reaches_workers]
    if isinstance(component, Model):
        return [model_is_repeatable, realizations_differ, noise_level, reaches_workers]
    if isinstance(component, Algorithm):
        return [algorithm_is_repeatable, number_of_clusters, finds_blobs, reaches_workers]
    of_order = [] if component.kind == "relative" else [row_order]  # random splits follow the rows' positions
    invariances = [*of_order, column_order, label_numbering, translation, scale]
    return [index_is_repeatable, direction, *invariances, index_changes_nothing, awkward_partitions, reaches_workers]
