"""`choose_k`: cluster at every k, and read each index's curve by its own rule."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, get_args

from cvicube.algorithms.starts import with_starts
from cvicube.analysis import k_rules
from cvicube.analysis.k_rules import ACROSS_K
from cvicube.analysis.k_sweep import partitions, sweep_k
from cvicube.analysis.table import undefined
from cvicube.core.component import as_list
from cvicube.core.counts import whole_number
from cvicube.core.names import look_up, one_of
from cvicube.core.plugins import is_reference
from cvicube.core.seeds import RandomState
from cvicube.core.status import Undefined
from cvicube.indices import INDICES, Index, index
from cvicube.indices.gap import Box
from cvicube.tools.choosing.result import Choice
from cvicube.tools.contract import MAX_K, Request

if TYPE_CHECKING:
    from distributed import Client

MAX_FOM_FEATURES = 30  # by default, as it clusters again without each one
DEFAULT_INDICES = [
    *("gap", "gap_max", "silhouette", "calinski_harabasz", "trace_w", "modified_hubert", "modified_hubert_normalized"),
    *(name + graph for name in ("dunn", "davies_bouldin") for graph in ("", "_mst", "_rng", "_gabriel")),
    *("aic", "caic", "bic", "icl", "hartigan", "krzanowski_lai", "duda_hart"),
    *("fom", "stability_normalized", "prediction_strength"),
]


def choose_k(
    X: Any,
    algorithm: Any = None,
    k: int | Iterable[int] = range(1, 11),
    random_state: RandomState = 0,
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

    A single `k` means 1 to k. `indices` are any internal or relative ones, and "gap_max", "hartigan",
    "krzanowski_lai" and "duda_hart". `headline` is the one that decides: by default "gap_flat", or the silhouette
    if the metric is not Euclidean. The gap draws `references` uniform sets in the "features" or "principal" `box`.
    With more than `max_points` points, the gap and the other slow indices use a random sample of that many.
    """
    request = Request("choose_k", locals())
    points, clusterer = request.points, request.algorithm(algorithm)
    if not clusterer.takes_k:
        raise ValueError(f"{clusterer.name} finds its own number of clusters; sweep a parameter with stable_range")
    if starts is not None:
        clusterer = with_starts(clusterer, whole_number("starts", starts, 1))
    sample, rows = request.sample(max_points)
    data = sample if len(rows) == points.n else request.data()
    ks = request.values_of_k(
        k if isinstance(k, Iterable) else range(1, whole_number("k", k, 2, MAX_K) + 1), n=len(rows)
    )

    left_out = {}
    if indices is None and points.has_coordinates and points.d > MAX_FOM_FEATURES:
        left_out["fom"] = "it clusters again without each feature, so with this many it runs only when named"
    headline = headline or ("gap_flat" if points.metric == "euclidean" else "silhouette")
    others = [name for name in DEFAULT_INDICES if name not in left_out] if indices is None else as_list(indices)
    wanted = _wanted(request, [headline, *others], references, box)
    table = sweep_k(data, sample, clusterer, ks, [one for one in wanted.values() if one], client)
    left_out |= undefined(table)
    choice = Choice(request, table, clusterer, next(iter(wanted)), {}, left_out)
    partition = partitions(table, data, clusterer)
    for name, one in wanted.items():
        try:
            if name not in left_out:
                choice.readings[name] = k_rules.of_index(table, one) if one else ACROSS_K[name](table, partition)
        except Undefined as reason:
            left_out[name] = str(reason)
    if choice.headline in left_out:
        raise ValueError(f"{choice.headline} cannot choose k here: {left_out[choice.headline]}")
    if slow := [name for name in table["index"][table["sampled"]].to_numpy() if name not in left_out]:
        request.notes.append(f"These used a random {len(rows):,} of the {points.n:,} points: {', '.join(slow)}.")
    return choice


def _wanted(request: Request, uses: list[Any], references: int, box: str) -> dict[str, Index | None]:
    """Return each index by its name, and None for a rule that compares several k."""
    gap = index("gap", references=whole_number("references", references, 2), box=one_of("box", box, get_args(Box)))
    named = {**INDICES, **dict.fromkeys(ACROSS_K), "gap": gap, "gap_max": replace(gap, name="gap_max", rule="best")}
    named["modified_hubert"] = replace(index("modified_hubert"), one_cluster=True)  # its 0 there shows a knee at k = 2
    wanted: dict[str, Index | None] = {}
    for use in uses:
        found = look_up("index", use, named) if isinstance(use, str) and not is_reference(use) else use
        one = found and request.indices(found)[0]
        if wanted.setdefault(name := one.name if one else one_of("index", use, ACROSS_K), one) != one:
            raise ValueError(f"two indices are named {name!r}; give each its own `name`")
    return wanted
