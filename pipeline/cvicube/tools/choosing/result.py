"""The result of a sweep of k, and how it reads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pandas as pd
import xarray as xr

from cvicube.algorithms import Algorithm
from cvicube.analysis.k_rules import EDGE, RISING, Curve, Pick
from cvicube.analysis.table import fit_whole
from cvicube.core.arrays import Ints
from cvicube.core.component import as_list
from cvicube.core.counts import whole_number
from cvicube.core.names import one_of
from cvicube.report import plain
from cvicube.tools.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Choice(Result):
    """Every index's curve over k and the k that it picks. `k` is the pick of the `headline` index."""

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
    def by_index(self) -> dict[str, int | None]:
        """Each index's k; None if it has no answer, as when its curve has no knee."""
        return {name: pick.k for name, pick in self.picks.items()}

    @property
    def table(self) -> pd.DataFrame:
        """Each index's k, with its rule and any remark."""
        rows = [(pick.k, rule, pick.remark) for _, rule, pick in self.readings.values()]
        return pd.DataFrame(rows, pd.Index(self.readings, name="index"), ["k", "rule", "remark"]).astype({"k": "Int64"})

    @property
    def curves(self) -> pd.DataFrame:
        return pd.DataFrame({name: curve.values for name, curve in self.readings.items()}, self.candidates.indexes["k"])

    @property
    def standard_errors(self) -> pd.DataFrame:
        """Those of the gaps, by k."""
        return self.candidates["standard_error"].to_pandas().T.dropna(axis=1)

    @property
    def found(self) -> dict[int, int]:
        """How many clusters the algorithm found, by the k that it was asked for."""
        return self.candidates["found_k"].to_pandas().to_dict()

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
            said = f"k = 1, by {self.headline}: no clustering by {self.algorithm.name} stands out."
            return said + " There may yet be clusters that overlap, have shapes that it misses, or outnumber the range."
        said = f"k = {k}, by {self.headline} with {self.algorithm.name}. {plain.describe_sizes(self.labels)}"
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

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"Each index's k": self.table}

    def facts(self) -> dict[str, Any]:
        table = self.table
        return self._attributes("k", "headline", "by_index", "found", "left_out") | {
            "algorithm": self.algorithm.name,
            "rules": table["rule"],
            "remarks": table["remark"][table["remark"] != ""],
            "curves": self.curves.to_dict(),
            "standard_errors": self.standard_errors.to_dict(),
        }

    def plot(self, indices: Sequence[str] | str | None = None, *, ax: "Axes | None" = None) -> "Figure":
        """Draw every index's curve, or those named, with its pick marked."""
        from cvicube.report.figures.choosing import curves

        names = [one_of("index", name, self.readings) for name in as_list(indices or list(self.readings))]
        return curves(self.curves[names], self.standard_errors, self.picks, self.k, ax)
