"""The result of a sweep of k, and how it reads."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from cvicube.algorithms import Algorithm
from cvicube.analysis.k_rules import EDGE, RISING, Curve, Pick
from cvicube.analysis.table import fit_whole
from cvicube.core.arrays import Ints
from cvicube.core.counts import whole_number
from cvicube.core.names import one_of
from cvicube.report import plain
from cvicube.tools.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

ADVISE = "advise"  # the headline that is the ranker's pick


@dataclass(frozen=True, eq=False, repr=False)
class Choice(Result):
    """What `choose_k` returns: one answer, and every index's curve over k with the k that it picks.

    Attributes
    ----------
    k : int or None
        The pick of the `headline`. It is None only if a named headline picks nothing, as when it has no knee.
    labels : ndarray
        Each row's cluster at that k. `labels_at` gives them at another.
    undecided : list of int
        The k that are about as good as the pick, if there are several.
    by_index : dict
        Each index's k.
    table : DataFrame
        The same, with each one's rule and any remark.
    curves, standard_errors : DataFrame
        The values, k by index.
    found : dict
        How many clusters the algorithm found, by the k that it was asked for.
    left_out : dict
        The indices that do not apply, with the reason.
    candidates : xarray.Dataset
        The table behind all this, with each score's status and each k's labels.
    """

    candidates: xr.Dataset  # k by index, with the labels
    algorithm: Algorithm
    headline: str
    readings: dict[str, Curve]
    left_out: dict[str, str]  # with the reason

    @property
    def picks(self) -> dict[str, Pick]:
        return {name: curve.pick for name, curve in self.readings.items()}

    @property
    def k(self) -> int | None:
        return self.picks[self.headline].k

    @property
    def undecided(self) -> list[int]:
        return list(self.readings[self.headline].undecided)

    @property
    def by_index(self) -> dict[str, int | None]:
        """Each index's k; None if it has no answer, as when its curve has no knee."""
        return {name: pick.k for name, pick in self.picks.items()}

    @property
    def table(self) -> pd.DataFrame:
        """Each index's k, with its rule and any remark."""
        rows = [(pick.k, rule, pick.remark) for _, rule, pick, _ in self.readings.values()]
        return pd.DataFrame(rows, pd.Index(self.readings, name="index"), ["k", "rule", "remark"]).astype({"k": "Int64"})

    @property
    def curves(self) -> pd.DataFrame:
        return pd.DataFrame({name: curve.values for name, curve in self.readings.items()}, self.candidates.indexes["k"])

    @property
    def standard_errors(self) -> pd.DataFrame:
        """Those of the gaps, by k."""
        return pd.DataFrame(self.candidates["standard_error"].to_pandas()).dropna(axis=1)

    @property
    def found(self) -> dict[int, int]:
        """How many clusters the algorithm found, by the k that it was asked for."""
        return self.candidates["found_k"].to_series().to_dict()

    @property
    def labels(self) -> Ints:
        """Each row's cluster at the headline k."""
        if self.k is None:
            raise ValueError(f"{self.headline} picks no k ({self.picks[self.headline].remark}), so name one")
        return self.labels_at(self.k)

    def labels_at(self, k: int) -> Ints:
        """Return each row's cluster at any k, in the sweep or not."""
        if whole_number("k", k, 1) in self.candidates.indexes["k"]:
            return self.candidates["labels"].sel(k=k).to_numpy().copy()
        return fit_whole(self.request.data(), replace(self.algorithm, k=int(k))).labels[0]

    @property
    def verdict(self) -> str:
        k, remark = self.picks[self.headline]
        if k is None:
            return f"No k, by {self.headline}: {remark}."
        if k == 1:
            said = f"{self._answer}, by {self.headline}: no clustering by {self.algorithm.name} stands out."
            return said + " There may yet be clusters that overlap, have shapes that it misses, or outnumber the range."
        said = f"{self._answer}, by {self.headline} with {self.algorithm.name}. {plain.describe_sizes(self.labels)}"
        if remark == EDGE:
            said += f" The best value is {EDGE}, so the answer may lie beyond it."
        if remark == RISING:
            said += f" The gap is {RISING}, so there may be finer clusters, or ones that are not round."
        if self.headline != "gap_flat" and not self.curves[self.headline].notna().get(1, False):
            said += " This index cannot answer k = 1, so it does not show that there are clusters."
        return said

    @property
    def notes(self) -> list[str]:
        warnings = [(k, note) for k, note in self.candidates["note"].to_pandas().items() if note]
        short = [f"k = {k} was asked and {found} found" for k, found in self.found.items() if found != k]
        own = [f"{self.algorithm.name} at k = {k}: {note}." for k, note in warnings[:1]]
        return [*super().notes, *own, *["; ".join(short) + "."] * bool(short), *plain.left_out(self.left_out)]

    def to_frame(self, k: int | None = None) -> pd.DataFrame:
        """Return each row's `cluster`, by its id, at the headline k or at another."""
        return pd.DataFrame({"cluster": self.labels if k is None else self.labels_at(k)}, self.request.points.ids)

    @property
    def method(self) -> str:
        ks, rule = self.candidates.indexes["k"], self.readings[self.headline].rule
        return (
            f"They were clustered by {self.algorithm.name} with k from {ks[0]} to {ks[-1]}, and k was chosen by "
            f"{self.headline} ({rule})."
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"Each index's k": self.table} if self._has_named_indices else {"The numbers of clusters": self._by_k()}

    def facts(self) -> dict[str, Any]:
        table = self.table
        return self._attributes("k", "undecided", "headline", "by_index", "found", "left_out") | {
            "algorithm": self.algorithm.name,
            "rules": table["rule"],
            "remarks": table["remark"][table["remark"] != ""],
            "curves": self.curves.to_dict(),
            "standard_errors": self.standard_errors.to_dict(),
        }

    def plot(self, indices: Iterable[str] | str | None = None, *, ax: "Axes | None" = None) -> "Figure":
        """Draw the evidence for each k, with the answer marked.

        That is the headline's curve and how many other indices pick each k, or else a panel for each of `indices` or
        of those that `choose_k` was given. `plot(choice.by_index)` draws them all.
        """
        from cvicube.report.figures import choosing

        if indices is None and not self._has_named_indices:
            votes, title = self._votes()["indices"], f"{self._answer.partition('.')[0]}, by {self.headline}"
            return choosing.answer(self._headline_curve(), votes, self.k, self.undecided, title, ax)
        given = [indices] if isinstance(indices, str) else indices or self.readings
        names = [one_of("index", name, self.readings) for name in given]
        return choosing.curves(self.curves[names], self.standard_errors, self.picks, self.k, ax)

    @property
    def _has_named_indices(self) -> bool:
        return self.request.options["indices"] is not None

    @property
    def _answer(self) -> str:
        if ks := self.undecided:
            return f"Undecided: k = {plain.in_words(ks, 'or')}. The labels are those of k = {self.k}"
        return f"k = {self.k}" if self.k else "No k"

    def _votes(self) -> pd.DataFrame:
        """Return how many of the other indices pick each k, and which."""
        picks = self.table["k"].drop(self.headline).dropna().astype(int)
        names = {k: list(picks.index[picks == k]) for k in sorted(set(picks))}
        rows = [(len(its), textwrap.shorten(", ".join(its), 80, placeholder=" ...")) for its in names.values()]
        return pd.DataFrame(rows, pd.Index(names, int, name="k"), ["indices", "which pick it"]).astype({"indices": int})

    def _by_k(self) -> pd.DataFrame:
        return self._votes()

    def _headline_curve(self) -> pd.DataFrame:
        """Return the headline's values by k, and the `low` and `high` ends of their error bars."""
        values, errors = self.curves[self.headline], self.standard_errors.get(self.headline, np.nan)
        return (
            values.to_frame()
            .assign(low=values - errors, high=values + errors)
            .rename_axis(columns="one standard error")
        )
