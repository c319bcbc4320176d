"""`choose_k`: the slides' method II."""

from collections.abc import Iterable
from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, get_args

import numpy as np
import pandas as pd

from cvicube.analysis.k_rules import Pick
from cvicube.core.counts import whole_number
from cvicube.core.names import look_up
from cvicube.core.plugins import is_reference
from cvicube.core.seeds import seed_for
from cvicube.core.status import Undefined
from cvicube.geometry import Points, Splits
from cvicube.indices import INDICES, Index, index
from cvicube.models.nulls import Box
from cvicube.tools.choosing import rules
from cvicube.tools.choosing.result import Choice
from cvicube.tools.choosing.rules import ACROSS_K, HEADLINE, Curve
from cvicube.tools.choosing.starts import with_starts
from cvicube.tools.choosing.sweep import Sweep
from cvicube.tools.inputs import as_points
from cvicube.tools.repeating import algorithm_for, sample, seed_from

if TYPE_CHECKING:
    from distributed import Client

MAX_K = 1_000
MAX_FOM_FEATURES = 30  # by default, as it clusters again without each one
DEFAULT_INDICES = [
    *("gap", "gap_max", "silhouette", "calinski_harabasz", "trace_w", "modified_hubert", "modified_hubert_normalized"),
    *(name + graph for name in ("dunn", "davies_bouldin") for graph in ("", "_mst", "_rng", "_gabriel")),
    *("aic", "caic", "bic", "icl", "hartigan", "krzanowski_lai", "duda_hart"),
    *("fom", "stability_normalized", "prediction_strength"),
]
_FOR_SWEEPS = {
    "stability_normalized": index("stability_knn", "stability_normalized", normalized=True),
    "modified_hubert": replace(index("modified_hubert"), one_cluster=True),  # 0 there, which shows a knee at k = 2
}


def choose_k(
    X: Any,
    algorithm: Any = None,
    k: int | Iterable[int] = range(1, 11),
    random_state: Any = 0,
    *,
    indices: Any = None,
    headline: Any = None,
    starts: int | None = None,
    references: int = 50,
    box: str = "features",
    metric: Any = "euclidean",
    max_points: int = 2_000,
    client: "Client | None" = None,
) -> Choice:
    """Cluster the data at each k, by default with k-means, and return every index's curve and pick, and a headline k.

    A single `k` means 1 to k. `indices` are any internal or relative ones, and "gap", "gap_max", "hartigan",
    "krzanowski_lai" and "duda_hart". `headline` is the one that decides: by default "gap_flat", or the silhouette
    if the metric is not Euclidean. The gap draws `references` uniform sets in the "features" or "principal" `box`.
    With more than `max_points` points, the gap and the other slow indices use a random sample of that many.
    """
    points, seed = as_points(X, metric), seed_from(random_state)
    clusterer = algorithm_for(points, algorithm)
    if not clusterer.takes_k:
        raise ValueError(f"{clusterer.name} finds its own number of clusters; sweep a parameter with stable_range")
    if starts is not None:
        clusterer = with_starts(clusterer, whole_number("starts", starts, 1))
    part = sample(points, max_points, seed)[0]
    ks, notes = _values_of_k(k, part)
    if points.identical:
        raise ValueError("all points are equal, so there is nothing to cluster")
    decider = _resolve(headline or (HEADLINE if points.metric == "euclidean" else "silhouette"))
    wanted, left_out = _wanted(decider, indices, points)

    data = Splits(points, seed_for(seed))
    sides = look_up("box", box, {name: name for name in get_args(Box)})
    references = whole_number("references", references, 2)
    sweep = Sweep(data, data if part is points else Splits(part, data.seed), clusterer, ks, references, sides, client)
    scores = sweep.score([one for one in wanted.values() if isinstance(one, Index)])
    labels = {k: one.labels for k, one in sweep.clusterings.items()}
    # A k at which the algorithm found fewer clusters is not one to recommend.
    reached = [k for k in ks if labels[k].max() + 1 == k] or ks
    curves, picks = {}, {}
    for name, one in wanted.items():
        try:
            curve = _curve(one, scores[name]) if isinstance(one, Index) else ACROSS_K[one](sweep)
            picks[name], curves[name] = _pick(curve, reached, ks), curve
        except Undefined as reason:
            if one is decider:
                raise ValueError(f"{name} cannot choose k here: {reason}") from None
            left_out[name] = str(reason)

    if part is not points:
        slow = [
            name for name in curves if name.startswith("gap") or (name in scores and sweep.is_sampled(wanted[name]))
        ]
        notes += [f"These used a random {part.n:,} of the {points.n:,} points: {', '.join(slow)}."] * bool(slow)
    if warnings := [(k, one.note) for k, one in sweep.clusterings.items() if one.note]:
        notes.append("{} at k = {}: {}.".format(clusterer.name, *warnings[0]))
    return Choice(
        headline=next(iter(wanted)),
        picks=picks,
        rules={name: curve.rule for name, curve in curves.items()},
        curves=pd.DataFrame({name: curve.values for name, curve in curves.items()}, pd.Index(ks, name="k")),
        standard_errors=pd.DataFrame({n: c.errors for n, c in curves.items() if c.errors is not None}, ks),
        left_out=left_out,
        notes=notes,
        algorithm=clusterer,
        _labels=labels,
        _data=Splits(Points(points.values, points.metric), data.seed),  # without the distances that were cached
    )


def _values_of_k(asked: Any, points: Points) -> tuple[list[int], list[str]]:
    if isinstance(asked, Integral):
        asked = range(1, whole_number("k", asked, 2, MAX_K) + 1)
    if isinstance(asked, str) or not isinstance(asked, Iterable):
        raise ValueError(f"k = {asked!r}: give the numbers of clusters to try, such as range(1, 11)")
    values = sorted({whole_number("k", k, 1, MAX_K) for k in asked})
    if not values or values == [1]:
        raise ValueError("k must hold a number of clusters above 1, as range(1, 11) does")
    possible = [k for k in values if k < points.n]
    too_many = f"k = {values[-1]} is too many clusters for n = {points.n} points"
    if possible in ([], [1]):
        raise ValueError(too_many)
    return possible, [f"{too_many}, so the sweep stops at k = {possible[-1]}."] if possible != values else []


def _resolve(use: Any) -> Any:
    """Return an `Index`, or the name of a rule that compares several k."""
    if isinstance(use, str) and not is_reference(use):
        return look_up("index", use, {name: name for name in ACROSS_K} | INDICES | _FOR_SWEEPS)
    return index(use)


def _wanted(decider: Any, indices: Any, points: Points) -> tuple[dict[str, Any], dict[str, str]]:
    """Return what to compute by name, the headline first, and why a default was left out."""
    left_out = {}
    wanted: dict[str, Any] = {}
    if indices is None:
        if points.has_coordinates and points.d > MAX_FOM_FEATURES:
            left_out["fom"] = "it clusters again without each feature, so with this many it runs only when named"
        indices = [name for name in DEFAULT_INDICES if name not in left_out]
    for one in [
        decider,
        *map(_resolve, [indices] if isinstance(indices, str) or not np.iterable(indices) else indices),
    ]:
        if isinstance(one, Index) and one.kind == "external":
            raise ValueError(f"{one.name} needs the true classes, so it cannot choose k")
        name = one.name if isinstance(one, Index) else one
        if wanted.setdefault(name, one) != one:
            raise ValueError(f"two indices are named {name!r}; give each its own `name`")
    return wanted, left_out


def _curve(one: Index, scores: dict[int, Any]) -> Curve:
    problems = [score for score in scores.values() if isinstance(score, Exception)]
    for problem in problems:
        if not isinstance(problem, Undefined):
            raise ValueError(f"{one.name} raised {type(problem).__name__}: {problem}") from problem
    if len(problems) == len(scores):
        raise problems[min(1, len(problems) - 1)]  # past k = 1, where the reason is only that there is one cluster
    return rules.of_index(one, pd.Series({k: np.nan if s in problems else s for k, s in scores.items()}))


def _pick(curve: Curve, reached: list[int], ks: list[int]) -> Pick:
    values = curve.values.reindex(reached)
    values = values[np.isfinite(values)]
    if values.empty:
        raise Undefined("it has no value at any k that the algorithm reached")
    pick = curve.pick(values)
    return Pick(pick.k) if pick.k == reached[-1] < ks[-1] else pick  # the data's limit, not the range's
