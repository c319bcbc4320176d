"""`diagnose`: checking what was asked for, and gathering the evidence on each cluster."""

from collections.abc import Hashable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cvicube.algorithms import Algorithm
from cvicube.algorithms.panel.extension import placed
from cvicube.algorithms.panel.spaces import IN_WORDS
from cvicube.analysis.consensus.scheme import check_room
from cvicube.analysis.structure import verdict
from cvicube.analysis.structure.merging import Merger, Rule
from cvicube.core.arrays import Floats
from cvicube.core.counts import whole_number
from cvicube.core.seeds import RandomState
from cvicube.execution.spreading import spread
from cvicube.geometry import Partition, Points, Sample
from cvicube.geometry.checks import notes_after_steps
from cvicube.geometry.strips import spreading
from cvicube.tools.contract import Request
from cvicube.tools.diagnosis import covariates as recorded
from cvicube.tools.diagnosis.markers import effects, marking_points
from cvicube.tools.diagnosis.resampling import resample
from cvicube.tools.diagnosis.result import Diagnosis
from cvicube.tools.diagnosis.spaces import space_of_labels
from cvicube.tools.diagnosis.splits import with_splits
from cvicube.tools.diagnosis.verdicts import judge, least_size
from cvicube.tools.labelings import read_labeling

if TYPE_CHECKING:
    from distributed import Client

MAX_CLUSTERS = 300
_ALL_SILHOUETTES, _SOME_SILHOUETTES = 250_000, 20_000  # points


def diagnose(
    X: Any,
    labels: Any,
    algorithm: Any = None,
    *,
    covariates: Any = None,
    markers: Any = None,
    resamples: int = 100,
    metric: Any = "euclidean",
    use: str | None = None,
    columns: Iterable[str] | str | None = None,
    noise_label: Hashable = -1,
    max_points: int = 5_000,
    random_state: RandomState = 0,
    client: "Client | None" = None,
) -> Diagnosis:
    """Say which clusters hold, which should be merged or split, and which are outliers or too small to tell.

    Parameters
    ----------
    X : array, DataFrame, sparse matrix or AnnData
        A row for each point, or their distances with `metric="precomputed"`.
    labels : array, Series or str
        A label of any type for each point, or the name of a column. They may have been fitted to these points.
    algorithm : name, function or estimator, optional
        What made the labels, with which resamples are clustered. By default, the built-in one that comes closest,
        on the data as given or, if the labels fit that clearly better, as `advise` prepares it.
    covariates : str, array, Series, or a list, dict or DataFrame of them, optional
        What the clusters should not follow, such as the batch or the depth. Gaps are allowed.
    markers : array, DataFrame, sparse matrix or AnnData, optional
        Other data on the same rows, whose features mark the clusters. By default `X`, or an AnnData's genes.
    resamples : int
        How many bootstrap samples give the stability and the confidence. The verdicts do not need any.
    metric : str or callable
        The distance between two points.
    use, columns : optional
        An AnnData's embedding or layer, and the columns that are features.
    noise_label : hashable or None
        The label of points that are in no cluster.
    max_points : int
        With more points than this, pairs of clusters are compared, and resamples drawn, as if there were this many.
    random_state : int or Generator
        The same seed gives the same result, whatever the workers.
    client : distributed.Client, optional
        The workers that share the resamples, the silhouettes and the tests for splits.

    Returns
    -------
    Diagnosis
        `clusters` and `points` are tables of the evidence, and `labels` has the indistinct clusters merged.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(200, 3)) + np.repeat([[0], [6]], 100, axis=0)
    >>> labels = np.where(X.sum(axis=1) > 9, "far", np.where(X[:, 0] > 0, "right", "left"))
    >>> diagnose(X, labels).clusters["verdict"].to_dict()
    {'far': 'holds', 'left': 'merge with right', 'right': 'merge with left'}
    """
    arguments, named = dict(locals()), recorded.by_name(covariates)
    if labels is None:
        raise ValueError("labels must hold one label a point, not None")
    request = Request("diagnose", arguments, min_points=6, labels=[labels, *named.values()])
    names = {"labels": labels if isinstance(labels, str) else None, "covariates": list(named) or None}
    request.options |= names | {"markers": None}  # the record holds no data
    (labels, *columns_given), as_given = request.labels, request.points
    labels = labels if hasattr(labels, "shape") else pd.Series(list(labels))
    labeling = read_labeling(labels, as_given, "omit", noise_label)
    beside = {
        name: recorded.checked(name, one, as_given.n).iloc[labeling.rows]
        for name, one in zip(named, columns_given, strict=True)
    }
    _check_sizes(list(labeling.sizes.values()), whole_number("resamples", resamples, 0, 10_000))
    whole_number("max_points", max_points, 100, 10_000)
    marking = marking_points(markers, X, as_given)
    clusterer = None if algorithm is None else request.in_own_space(algorithm)

    whole = Partition(labeling.among(request.points.replace()), labeling.labels)
    if whole.points.identical:
        raise ValueError("all points but the noise are equal, so there is nothing to cluster")
    space, where = _space(request, whole, clusterer)
    judged = Partition(labeling.among(space.replace()), labeling.labels) if where else whole
    resampled = None
    if resamples and whole.k > 1:  # a candidate of `advise` prepares each resample itself
        resampled = resample(whole if clusterer else judged, clusterer, resamples, max_points, request.seed, client)
    with spreading(partial(spread, client=client, label="silhouettes")):
        widths, silhouettes = _silhouettes(judged, request)
    rows = np.arange(whole.n) if whole.n <= max_points else np.sort(Sample(whole, request.seed, max_points).rows)
    if len(rows) < whole.n:
        request.notes.append(f"Pairs of clusters are compared on {len(rows):,} of the {whole.n:,} points.")
    cases = judge(Merger(whole, rows, judged.points), silhouettes, Rule())
    for cluster in with_splits(whole, [cluster for cluster, case in enumerate(cases) if case.is_tested], client):
        cases[cluster] = cases[cluster].with_split()
    return Diagnosis(
        request,
        given=np.asarray(labels).ravel(),
        labeling=labeling,
        judged_in=(space, where),
        structure=verdict(whole.points),
        cases=cases,
        widths=widths,
        silhouettes=silhouettes,
        resampled=resampled,
        effects=effects(labeling.among(marking), whole.labels),
        associations=recorded.associations(beside, whole.labels, np.array([case.nearest for case in cases])),
    )


def _check_sizes(sizes: list[int], resamples: int) -> None:
    n, k = sum(sizes), len(sizes)
    if not sizes:
        raise ValueError("every point is noise, so there is no cluster to diagnose")
    if max(sizes) < least_size(n):
        raise ValueError(f"the labels give {k:,} clusters for {n:,} points, all too small to judge; are they ids?")
    if k > MAX_CLUSTERS:
        raise ValueError(f"diagnose takes at most {MAX_CLUSTERS} clusters, and the labels give {k:,}")
    check_room(n * resamples, "resamples")


def _space(request: Request, whole: Partition, clusterer: Algorithm | None) -> tuple[Points, str]:
    """Return all the points where the labels were made, and words for that place if it is not the data as given."""
    space = placed(request.points, name := space_of_labels(whole, clusterer))
    if space is request.points:
        return space, ""
    reason = f"as {clusterer.name} sees them" if clusterer else "as their borders are clearer there"
    request.notes[:] = notes_after_steps(request.notes, space)
    request.notes.append(f"The clusters are judged {IN_WORDS[name]}, {reason}.")
    return space, IN_WORDS[name]


def _silhouettes(whole: Partition, request: Request) -> tuple[Floats, Floats]:
    """Return each point's silhouette width, and each cluster's mean."""
    widths = np.full(whole.n, np.nan)
    if whole.k == 1:
        return widths, widths[:1]
    if whole.n <= _ALL_SILHOUETTES:
        return whole.silhouette_widths, whole.cluster_silhouettes
    sample = Sample(whole, request.seed, _SOME_SILHOUETTES)
    widths[sample.rows] = sample.silhouette_widths
    request.notes.append(f"Silhouettes are measured for {len(sample.rows):,} of the {whole.n:,} points.")
    return widths, sample.cluster_silhouettes
