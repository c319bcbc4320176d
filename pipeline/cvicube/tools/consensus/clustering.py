"""`consensus`: checking what was asked for, and running it."""

from collections.abc import Iterable
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from cvicube.algorithms import Algorithm
from cvicube.analysis.consensus import judging
from cvicube.analysis.consensus.partition import ConsensusTree
from cvicube.analysis.consensus.scheme import Scheme, check_room, drawn
from cvicube.core.counts import whole_number
from cvicube.core.seeds import RandomState, rng_for
from cvicube.geometry.consensus import CoClustering
from cvicube.tools.consensus.result import Consensus
from cvicube.tools.contract import Request

if TYPE_CHECKING:
    from distributed import Client

JUDGED_POINTS = 1_000
_LEAST_REFERENCES = 19  # with fewer, no p-value can reach 0.05


def consensus(
    X: Any,
    algorithm: Any = None,
    k: int | Iterable[int] | None = None,
    *,
    resamples: int = 100,
    share: float = 0.8,
    feature_share: float = 1.0,
    references: int = 20,
    metric: Any = "euclidean",
    use: str | None = None,
    columns: Iterable[str] | str | None = None,
    max_points: int = 3_000,
    random_state: RandomState = 0,
    client: "Client | None" = None,
) -> Consensus:
    """Cluster many resamples at each k, and find the clusters that they agree on. The answer may be one cluster.

    Parameters
    ----------
    X : array, DataFrame, sparse matrix or AnnData
        A row for each point, or their distances with `metric="precomputed"`.
    algorithm : name, function or estimator, optional
        By default k-means, or average linkage if the metric is not Euclidean.
    k : int or iterable of int, optional
        The numbers of clusters to try, by default 2 to 8. An algorithm that finds its own takes none.
    resamples : int
        How many resamples are clustered at each k.
    share, feature_share : float
        The shares of the rows and of the features that a resample draws, without replacement.
    references : int
        How many single populations with the data's covariance k is judged against. With 0, nothing is tested.
    metric : str or callable
        The distance between two points.
    use, columns : optional
        An AnnData's embedding or layer, and the columns that are features.
    max_points : int
        With more points than this, the PAC, the CDF and the tree of the consensus come from a sample of this many.
    random_state : int or Generator
        The same seed gives the same result, whatever the workers.
    client : distributed.Client, optional
        The workers that share the resamples and the references.

    Returns
    -------
    Consensus
        `k` and `labels`, and for each k the `matrix`, `pac`, `cdf`, `delta_area` and consensus by item and by cluster.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(90, 3)) + 9 * np.eye(3)[np.arange(90) % 3]
    >>> found = consensus(X, k=range(2, 6))
    >>> found.k, float(found.pac[3]), found.matrix(3).shape
    (3, 0.0, (90, 90))
    """
    request = Request("consensus", locals(), min_points=10)
    clusterer = request.in_own_space(algorithm)
    points = request.data().points
    if 0 < whole_number("references", references, 0, 10_000) < _LEAST_REFERENCES:
        raise ValueError(f"references = {references}: a test at 0.05 needs at least {_LEAST_REFERENCES}; 0 skips it")
    if _share("feature_share", feature_share) < 1 and points.metric == "precomputed":
        raise ValueError(f"feature_share = {feature_share}: distances alone have no features to draw")
    shuffled = rng_for(request.seed, "sample").permutation(points.n)
    anchors = np.sort(shuffled[: whole_number("max_points", max_points, 10, 25_000)])
    judged = np.sort(shuffled[: min(max_points, JUDGED_POINTS)])
    smallest = min(drawn(points.n, _share("share", share)), drawn(len(judged), judging.SHARE))
    ks = _values_of_k(request, clusterer, k, smallest)
    scheme = Scheme(clusterer, ks, whole_number("resamples", resamples, 2, 10_000), share, feature_share, request.seed)
    check_room(len(ks) * resamples * points.n, "resamples or k")

    found, sample = scheme.run(points, client), points if len(judged) == points.n else points.subset(judged)
    judgement = judging.judge(sample, scheme, references, client) if references else None
    # An algorithm that takes no k has one matrix, under the number of clusters that it usually finds.
    names = [one or int(np.median(found[0].max(axis=1))) + 1 for one in ks]
    trees = {name: ConsensusTree(CoClustering(its), anchors) for name, its in zip(names, found, strict=True)}
    if len(anchors) < points.n:
        request.notes.append(f"All {points.n:,} points are clustered, and pairs are counted among {len(anchors):,}.")
    if references and len(judged) < points.n:
        request.notes.append(f"The test against references uses {len(judged):,} of the {points.n:,} points.")
    return Consensus(request, scheme, trees, judging.Steadiness.of(found[:, :, anchors]), judgement)


def _share(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) <= 1:
        raise ValueError(f"{name} = {value!r}: it must be a number above 0 and at most 1")
    return float(value)


def _values_of_k(request: Request, algorithm: Algorithm, k: Any, smallest: int) -> list[int] | list[None]:
    if smallest < 3:
        raise ValueError(f"a resample would hold {smallest} of the {request.points.n} points; raise share")
    if algorithm.takes_k:
        return request.values_of_k((algorithm.k or range(2, 9)) if k is None else k, least=2, n=smallest)
    if k is not None:
        raise ValueError(f"{algorithm.name} finds its own number of clusters, so it takes no k")
    return [None]
