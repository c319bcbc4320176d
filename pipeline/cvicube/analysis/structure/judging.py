"""From the evidence to a p-value."""

from dataclasses import dataclass, replace

import numpy as np

from cvicube.analysis.significance import p_value
from cvicube.analysis.structure.evidence import VIEWS, evidence
from cvicube.analysis.structure.network import shipped
from cvicube.analysis.structure.table import MIN_POINTS, sampled_rows, table_of
from cvicube.analysis.structure.views import distinct_values
from cvicube.core.arrays import Floats
from cvicube.core.seeds import rng_for
from cvicube.geometry import Points

LEVEL = 0.05
_CERTAIN = 12.0  # the score of an answer that needs no weighing
_DOMINANT = 0.95
_CLOSE, _PASSES = 2.0, 3  # a score so close to the threshold is averaged over more null draws


@dataclass(frozen=True)
class Verdict:
    """Whether a data set holds more than one population."""

    score: float  # the log odds of clusters
    evidence: str  # what showed them, or that nothing did
    view: str | None = None  # the key in `VIEWS` that gave most of the evidence

    @property
    def reference(self) -> Floats:
        """The scores of simulated single populations."""
        return shipped().reference

    @property
    def pvalue(self) -> float:
        """The share of simulated single populations that score as high."""
        return p_value(self.score, self.reference, "greater")

    @property
    def clustered(self) -> bool:
        return self.pvalue <= LEVEL


def verdict(points: Points) -> Verdict:
    """Return the verdict on these points. It takes no seed, so that every tool gives the same one."""

    def judge() -> Verdict:
        found = _judge(table_of(points))
        return replace(found, evidence=found.evidence + _dominant_column(points)) if found.clustered else found

    return points.shared(verdict, judge)


def _judge(X: Floats) -> Verdict:
    if len(X) < MIN_POINTS or not X.size:
        return Verdict(-_CERTAIN, f"Clusters cannot be told from chance in fewer than {MIN_POINTS} points that vary.")
    if count := _few_patterns(X):
        return Verdict(_CERTAIN, f"The rows repeat {count} patterns, and no other mixture of their values occurs.")
    network, passes = shipped(), []
    threshold = np.quantile(network.reference, 1 - LEVEL)
    for number in range(_PASSES):
        parts = evidence(X, rng_for("structure", number))
        passes.append(np.concatenate(parts))
        score = float(network.score(np.array(passes)).mean())
        if abs(score - threshold) > _CLOSE / len(passes):
            break
    quiet = Verdict(score, "No view of the data shows more gaps or groups than one population often does.")
    if not quiet.clustered:
        return quiet
    view = _most_telling(parts)
    return Verdict(score, f"Most of the evidence is in {VIEWS[view]}.", view)


def _few_patterns(X: Floats) -> int:
    """Return the number of distinct rows if they are a few, each repeated, where independent features would give many."""
    if len({row.tobytes() for row in X}) >= 8:
        return 0
    patterns, counts = np.unique(X, axis=0, return_counts=True)
    if counts.min() < 3 or np.log2(distinct_values(patterns)).sum() < np.log2(len(patterns)) + 0.99:
        return 0
    chance = sum(np.prod((pattern == X).mean(axis=0)) for pattern in patterns) ** len(X)
    return len(patterns) if chance < 0.01 else 0


def _dominant_column(points: Points) -> str:
    if points.metric != "euclidean" or points.is_sparse or points.d < 3:
        return ""
    variances = points.X[sampled_rows(points.n)].var(axis=0)
    if (share := variances.max() / variances.sum()) < _DOMINANT:
        return ""
    name = points.features[variances.argmax()]
    column = repr(name) if isinstance(name, str) else variances.argmax() + 1
    return f" Unstandardised, column {column} has {share:.0%} of the variance, and so decides every distance."


def _most_telling(parts: list[Floats]) -> str:
    """Return the view whose numbers alone, among those of a usual single population, score highest."""
    network, found = shipped(), np.concatenate(parts)
    owners = np.arange(len(parts)).repeat([len(part) for part in parts])
    alone = np.where(owners == np.arange(len(VIEWS))[:, None], found, network.usual)
    return list(VIEWS)[int(network.score(alone).argmax())]
