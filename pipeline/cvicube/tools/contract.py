"""What every tool does with its arguments: one check each for data, seeds, k, algorithms and indices."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from cvicube.algorithms import Algorithm, algorithm, expand
from cvicube.algorithms.foreign import Estimator
from cvicube.core.arrays import Ints
from cvicube.core.component import as_list, components
from cvicube.core.counts import whole_number
from cvicube.core.sampling import random_rows
from cvicube.core.seeds import seed_for, seed_from
from cvicube.geometry import Splits
from cvicube.geometry.checks import notes_after_steps
from cvicube.indices import Index, index
from cvicube.tools.inputs import labelled_points

MAX_K = 1_000


class Request:
    """One call of a tool: its checked data and seed, its options, and the notes that its result will show.

    A tool starts with `Request("name", locals())`, so that no option can be missing from the record. Any
    `labels`, such as a column's name or a Series, are kept out of the features and put in the points' order.
    """

    def __init__(
        self, tool: str, arguments: Mapping[str, Any], min_points: int = 2, labels: Iterable[Any] = ()
    ) -> None:
        self.tool, self.seed = tool, seed_from(arguments["random_state"])
        self.options = {key: value for key, value in arguments.items() if key not in ("X", "random_state", "client")}
        metric, reading = arguments.get("metric", "euclidean"), {key: arguments.get(key) for key in ("use", "columns")}
        self.points, self.labels = labelled_points(arguments["X"], list(labels), metric, **reading)
        self.notes, self.steps = list(self.points.notes), list(self.points.steps)
        if self.points.n < min_points:
            raise ValueError(f"{tool} needs at least {min_points} points, and there are {self.points.n}")
        if self.points.identical:
            raise ValueError("all points are equal, so there is nothing to cluster")

    def describe_data(self) -> str:
        """Return a sentence on the data's size and metric."""
        points = self.points
        if points.metric == "precomputed":
            return f"The data were the distances among {points.n:,} points."
        metric = getattr(points.metric, "__name__", points.metric)
        return f"The data were {points.n:,} points with {len(points.features):,} features, under the metric '{metric}'."

    def data(self) -> Splits:
        """Return the points with their seeded views. What is cached on them is not kept by the result."""
        return Splits(self.points.replace(), seed_for(self.seed))

    def sample(self, max_points: int) -> tuple[Splits, Ints]:
        """Return at most `max_points` of the points, chosen at random, and their rows."""
        rows = random_rows(self.points.n, whole_number("max_points", max_points, 10, 10**9), self.seed, "sample")
        return self.part(rows), rows

    def part(self, rows: Ints) -> Splits:
        """Return some of the points, with their seeded views."""
        if len(rows) == self.points.n:
            return self.data()
        if (part := self.points.subset(rows)).identical:
            raise ValueError("nearly all points are equal, so there is nothing to cluster")
        return Splits(part, seed_for(self.seed))

    def values_of_k(self, k: int | Iterable[int], least: int = 1, most: int = MAX_K, n: int | None = None) -> list[int]:
        """Return the numbers of clusters from `least` on, in order, that so many points allow."""
        n, asked = n or self.points.n, sorted({whole_number("k", one, 1, most) for one in as_list(k, most + 1)})
        if not asked or asked == [1]:
            raise ValueError("k must hold a number of clusters above 1, as range(2, 11) does")
        possible, too_many = (
            [one for one in asked if one < n],
            f"k = {asked[-1]} is too many clusters for n = {n} points",
        )
        if possible in ([], [1]):
            raise ValueError(too_many)
        if possible != asked:
            self.notes.append(f"{too_many}, so k stops at {possible[-1]}.")
        return [one for one in possible if one >= least]

    def algorithm(self, use: Any = None) -> Algorithm:
        """Return the algorithm, by default k-means or else average linkage. An estimator follows the metric."""
        euclidean = self.points.metric == "euclidean"
        chosen = algorithm(("kmeans" if euclidean else "average") if use is None else use)
        own = chosen.function.wrapped.get_params() | chosen.params if isinstance(chosen.function, Estimator) else {}
        return algorithm(chosen, metric="precomputed") if not euclidean and own.get("metric") == "euclidean" else chosen

    def in_own_space(self, use: Any = None) -> Algorithm:
        """Return the one algorithm of a tool. A pipeline's earlier steps are applied to the points first."""
        chosen, self.points = self.algorithm(use).unwrapped(self.points, self.seed)
        self.notes[:] = notes_after_steps(self.notes, self.points)
        self.steps += [step for step in self.points.steps if step not in self.steps]
        return chosen

    def candidates(self, uses: Any, ks: list[int]) -> list[Algorithm]:
        """Return algorithms, given as to a study, at every k. One that has its own k, or takes none, comes once."""
        given = map(self.algorithm, components("algorithms", uses, expand))
        return [each for one in given for each in (expand(one, k=ks) if one.takes_k and not one.k else [one])]

    def indices(self, uses: Any, build: Callable[..., Index] = index) -> list[Index]:
        """Return indices, given as to a study, that can judge a clustering without the true classes."""
        chosen = components("indices", uses, lambda use, **params: [build(use, **params)])
        for one in chosen:
            if one.kind == "external":
                raise ValueError(f"{one.name} needs the true classes, so {self.tool} cannot pick by it")
        return chosen
