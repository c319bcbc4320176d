"""The result of `choose_k` when no algorithm is named: the answer of `advise`, with the indices beside it."""

from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd

from cvicube.analysis.k_rules import Curve, Pick
from cvicube.core.arrays import Ints
from cvicube.core.counts import whole_number
from cvicube.geometry import Points
from cvicube.report import plain
from cvicube.tools.advice import Advice, advise
from cvicube.tools.choosing.result import ADVISE, Choice


@dataclass(frozen=True, eq=False, repr=False)
class AdvisedChoice(Choice):
    """A `Choice` whose headline and labels are those of `advice`. The other indices judge one classical algorithm."""

    advice: Advice
    references: ClassVar[tuple[str, ...]] = Advice.references

    @staticmethod
    def led(advice: Advice, curves: dict[str, Curve]) -> dict[str, Curve]:
        """Return the curves, led by the expected ARI of the best candidate at each k."""
        ranker = Curve(advice.best_by_k["expected_ari"], "ranker", Pick(advice.k), tuple(advice.undecided))
        return {ADVISE: ranker} | curves

    @property
    def labels(self) -> Ints:
        return self.advice.labels

    def labels_at(self, k: int) -> Ints:
        """Return each row's cluster in the best candidate with k clusters."""
        is_ranked = whole_number("k", k, 1) in (1, *self.advice.ranking["k"])
        return (self.advice if is_ranked else advise(self.request.points, k)).labels_at(k)

    @property
    def verdict(self) -> str:
        advice = self.advice
        if not advice.has_clusters:
            return f"k = 1. {advice.verdict}"
        sizes = plain.describe_sizes(self.labels)
        return f"k = {self.k}, by advise with {advice.pick.name}. {advice.assessment} {sizes}"

    @property
    def notes(self) -> list[str]:
        said = [note for note in self.advice.notes if note not in self.verdict]
        return list(dict.fromkeys([*said, *(super().notes if self._has_named_indices else self.request.notes)]))

    @property
    def method(self) -> str:
        return self.advice.method

    def space(self, rows: Ints) -> tuple[Points, str]:
        return self.advice.space(rows)

    def facts(self) -> dict[str, Any]:
        about = {"candidate": self.advice.pick.name, "expected_ari": self.advice.expected_ari}
        return super().facts() | about

    def _by_k(self) -> pd.DataFrame:
        """Only the best few k, and those that several indices pick."""
        best, votes = self.advice.best_by_k, self._votes()
        leading, popular = best["score"].nlargest(3).index, votes.index[votes["indices"] > 2]
        shown = sorted({self.advice.k, *self.undecided, *leading, *popular})
        table = best[["name", "expected_ari"]].set_axis(["best candidate", plain.EXPECTED_ARI], axis=1).reindex(shown)
        table[f"indices that pick it for {self.algorithm.name}"] = votes["indices"].reindex(shown, fill_value=0)
        return table.assign(**{"": ["picked" * (k == self.k) for k in shown]})

    def _headline_curve(self) -> pd.DataFrame:
        best = self.advice.best_by_k[["expected_ari", "low", "high"]]
        best = best.rename(columns={"expected_ari": plain.EXPECTED_ARI})
        return best.rename_axis(columns="80% interval")
