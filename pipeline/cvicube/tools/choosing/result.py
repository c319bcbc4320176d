"""The result of a sweep of k, and how it reads."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cvicube.algorithms import Algorithm
from cvicube.analysis.k_rules import EDGE, RISING, Pick
from cvicube.core.arrays import Ints
from cvicube.core.counts import whole_number
from cvicube.core.names import look_up
from cvicube.geometry import Splits
from cvicube.tools.choosing.rules import HEADLINE
from cvicube.tools.choosing.sweep import fit_at

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Choice:
    """Every index's curve over k and the k that it picks. `k` is the pick of the `headline` index."""

    headline: str
    picks: dict[str, Pick]
    rules: dict[str, str]  # how each index's curve is read
    curves: pd.DataFrame  # k by index
    standard_errors: pd.DataFrame  # of the gaps
    left_out: dict[str, str]  # with the reason
    notes: list[str]
    algorithm: Algorithm
    _labels: dict[int, Ints]
    _data: Splits

    @property
    def k(self) -> int | None:
        return self.picks[self.headline].k

    @property
    def by_index(self) -> dict[str, int | None]:
        """Each index's k; None if it has no answer, as when its curve has no knee."""
        return {name: pick.k for name, pick in self.picks.items()}

    @property
    def found(self) -> dict[int, int]:
        """How many clusters the algorithm found, by the k that it was asked for."""
        return {k: int(labels.max()) + 1 for k, labels in self._labels.items()}

    @property
    def labels(self) -> Ints:
        """Each row's cluster at the headline k."""
        if self.k is None:
            raise ValueError(f"{self.headline} picks no k ({self.picks[self.headline].remark}), so name one")
        return self.labels_at(self.k)

    def labels_at(self, k: int) -> Ints:
        """Return each row's cluster at any k, in the sweep or not."""
        k = whole_number("k", k, 1)
        return self._labels[k].copy() if k in self._labels else fit_at(self._data, self.algorithm, k).labels[0]

    @property
    def verdict(self) -> str:
        """The headline, with what a person should know before using it."""
        k, remark = self.picks[self.headline]
        if k is None:
            return f"No k, by {self.headline}: {remark}."
        if k == 1:
            said = f"k = 1, by {self.headline}: no clustering by {self.algorithm.name} stands out."
            return said + " There may yet be clusters that overlap, have shapes that it misses, or outnumber the range."
        said = f"k = {k}, by {self.headline} with {self.algorithm.name}. {describe_sizes(self.labels)}"
        if remark == EDGE:
            said += f" The best value is {EDGE}, so the answer may lie beyond it."
        if remark == RISING:
            said += f" The gap is {RISING}, so there may be finer clusters, or ones that are not round."
        if self.headline != HEADLINE and not self.curves[self.headline].notna().get(1, False):
            said += " This index cannot answer k = 1, so it does not show that there are clusters."
        return said

    @property
    def table(self) -> pd.DataFrame:
        """Each index's k, with its rule and any remark."""
        rows = {name: (pick.k, self.rules[name], pick.remark) for name, pick in self.picks.items()}
        table = pd.DataFrame.from_dict(rows, "index", columns=["k", "rule", "remark"])
        return table.astype({"k": "Int64"}).rename_axis("index")

    def to_dict(self) -> dict[str, Any]:
        """Return all but the labels as JSON types."""
        return {
            "k": self.k,
            "headline": self.headline,
            "verdict": self.verdict,
            "algorithm": self.algorithm.name,
            "by_index": self.by_index,
            "rules": self.rules,
            "remarks": {name: pick.remark for name, pick in self.picks.items() if pick.remark},
            "curves": _by_column(self.curves),
            "standard_errors": _by_column(self.standard_errors),
            "found": self.found,
            "left_out": self.left_out,
            "notes": self._all_notes(),
        }

    def plot(self, indices: Sequence[str] | str | None = None) -> "Figure":
        """Draw every index's curve, or those named, with its pick marked."""
        from cvicube.report.figures.choosing import curves

        names = [indices] if isinstance(indices, str) else indices or list(self.picks)
        names = [look_up("index", name, {known: known for known in self.picks}) for name in names]
        return curves(self.curves[names], self.standard_errors, self.picks, self.k)

    def _all_notes(self) -> list[str]:
        short = [f"k = {k} was asked and {found} found" for k, found in self.found.items() if found != k]
        by_reason: dict[str, list[str]] = {}
        for name, reason in self.left_out.items():
            by_reason.setdefault(reason, []).append(name)
        return [
            *self.notes,
            *(["; ".join(short) + "."] if short else []),
            *(f"Left out {', '.join(names)}: {reason}." for reason, names in by_reason.items()),
        ]

    def __repr__(self) -> str:
        width = max(map(len, [*self.picks, "index"]))
        rows = [("index", "k", "rule", ""), *((n, p.k or "-", self.rules[n], p.remark) for n, p in self.picks.items())]
        table = "\n".join(f"{name:<{width}} {k:>3}  {rule:<20}{remark}".rstrip() for name, k, rule, remark in rows)
        notes = "\n".join(textwrap.fill(note, 100) for note in self._all_notes())
        return "\n\n".join(filter(None, [textwrap.fill(self.verdict, 100), table, notes]))


def _by_column(table: pd.DataFrame) -> dict[Any, Any]:
    return table.astype(object).where(np.isfinite(table), None).to_dict()


def describe_sizes(labels: Ints) -> str:
    sizes = np.sort(np.bincount(labels))[::-1].tolist()
    listed = f"{', '.join(f'{size:,}' for size in sizes[:-1])} and {sizes[-1]:,}"
    said = f"The clusters hold {listed if 1 < len(sizes) <= 12 else f'from {sizes[-1]:,} to {sizes[0]:,}'} points."
    tiny = sizes[-1] < max(3, 0.02 * sizes[0]) and sizes[0] >= 10 * sizes[-1]
    return said + " The smallest is so small that it may be only outliers." * tiny
