"""From the evidence to a p-value."""

from dataclasses import dataclass, field, replace

import numpy as np

from cvicube.analysis.significance import p_value
from cvicube.analysis.structure.evidence import VIEWS, evidence
from cvicube.analysis.structure.network import Ensemble, shipped
from cvicube.analysis.structure.table import MIN_POINTS, table_of
from cvicube.analysis.structure.views import distinct_values
from cvicube.core.arrays import Floats
from cvicube.core.seeds import rng_for
from cvicube.geometry import Points

LEVEL = 0.05
_CERTAIN = 30.0  # the score of an answer that needs no weighing
_CLOSE, _PASSES = 2.0, 4  # a score so close to the threshold is averaged over more null draws


@dataclass(frozen=True, eq=False)
class Verdict:
    """Whether a data set holds more than one population."""

    score: float  # the log odds of clusters
    reference: Floats = field(repr=False)  # the scores of simulated single populations of many kinds, about as large
    evidence: str = "No view of the data shows more gaps or groups than one population often does."
    view: str | None = None  # the key in `VIEWS` that gave most of the evidence

    @property
    def pvalue(self) -> float:
        """The share of those single populations that score as high."""
        return p_value(self.score, self.reference, "greater")

    @property
    def clustered(self) -> bool:
        return self.pvalue <= LEVEL

    @property
    def margin(self) -> float:
        """The score less the threshold, which is above 0 when there are clusters."""
        return self.score - float(np.sort(self.reference)[-int(LEVEL * (len(self.reference) + 1))])


def verdict(points: Points) -> Verdict:
    """Return the verdict on these points. It takes no seed, so that every tool gives the same one."""
    return points.shared(verdict, lambda: _judge(table_of(points)))


def _judge(X: Floats) -> Verdict:
    ensemble, passes = shipped(), []
    reference = ensemble.reference_for(len(X))
    if len(X) < MIN_POINTS or not X.size:
        reason = f"Clusters cannot be told from chance in fewer than {MIN_POINTS} points that vary."
        return Verdict(-_CERTAIN, reference, reason)
    if count := _few_patterns(X):
        reason = f"The rows repeat {count} patterns, and no other mixture of their values occurs."
        return Verdict(_CERTAIN, reference, reason)
    for number in range(_PASSES):
        parts = evidence(X, rng_for("structure", number))
        passes.append(np.concatenate(parts))
        found = Verdict(float(ensemble.score(np.array(passes)).mean()), reference)
        if abs(found.margin) > _CLOSE / len(passes):
            break
    if not found.clustered:
        return found
    view = _most_telling(ensemble, parts)
    return replace(found, evidence=f"Most of the evidence is in {VIEWS[view]}.", view=view)


def _few_patterns(X: Floats) -> int:
    """Return the number of distinct rows if a few are each repeated, where independent features would give many."""
    if len({row.tobytes() for row in X}) >= 8:
        return 0
    patterns, counts = np.unique(X, axis=0, return_counts=True)
    if counts.min() < 3 or np.log2(distinct_values(patterns)).sum() < np.log2(len(patterns)) + 0.99:
        return 0
    chance = sum(np.prod((pattern == X).mean(axis=0)) for pattern in patterns) ** len(X)
    return len(patterns) if chance < 0.01 else 0


def _most_telling(ensemble: Ensemble, parts: list[Floats]) -> str:
    """Return the view whose numbers alone, among those of a usual single population, score highest."""
    owners = np.arange(len(parts)).repeat([len(part) for part in parts])
    scores = ensemble.score(np.where(owners == np.arange(len(VIEWS))[:, None], np.concatenate(parts), ensemble.usual))
    # A view that does not apply repeats an earlier one, to which its score belongs.
    first = [next(v for v, other in enumerate(parts) if np.array_equal(part, other)) for part in parts]
    return list(VIEWS)[first[int(scores.argmax())]]
