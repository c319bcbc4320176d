"""Which indices are worth their time at a given size, and which would not fit in memory."""

from collections.abc import Sequence
from functools import cache

from cvicube.geometry import Partition, Points
from cvicube.geometry.graphs import check_graphable
from cvicube.geometry.ranks import check_rankable
from cvicube.indices.base import INDICES, Index

# The most points at which each cost is a default, for 10 features under the Euclidean metric.
DEFAULT_POINTS = {"pairs": 250_000, "neighbours": 50_000, "graphs": 8_000, "ranks": 5_000, "refits": 5_000}
DEFAULT_FEATURES = 100  # for one refit a feature
_DEFAULT_PRODUCTS = 5e10  # for a d x d matrix a cluster: n k d**2
_KINDS = ("internal", "relative", "external")


@cache
def built_in() -> tuple[Index, ...]:
    """Return the built-in indices by kind, and then by name."""
    return tuple(sorted(INDICES.values(), key=lambda index: (_KINDS.index(index.kind), index.name)))


def cost_of(index: Index) -> str:
    if index.kind == "relative":
        return "features" if index.cost == "features" else "refits"
    return "pairs" if index.cost == "points" and index.needs == "distances" else index.cost


def too_costly(points: Points, k: int) -> set[str]:
    """Return the costs that are not a default for this many points, features and clusters."""
    n, d = points.n, points.d if points.has_coordinates else 0
    dearer = (10 + points.form.cost) / 20
    costs = {cost for cost, most in DEFAULT_POINTS.items() if n > most or n**2 * dearer > DEFAULT_POINTS["pairs"] ** 2}
    if d > DEFAULT_FEATURES or "refits" in costs:
        costs.add("features")
    if d < n and n * k * d**2 > _DEFAULT_PRODUCTS:  # with d >= n these are undefined at once
        costs.add("matrices")
    return costs


def check_limits(indices: Sequence[Index], p: Partition) -> None:
    """Refuse an index that would not fit in memory, before any other has taken time."""
    for index in indices:
        if check := {"ranks": check_rankable, "graphs": check_graphable}.get(index.cost):
            try:
                check(p)
            except ValueError as error:
                raise ValueError(f"{index.name}: {error}") from None
