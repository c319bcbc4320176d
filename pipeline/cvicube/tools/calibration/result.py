"""What `calibrate` returns, and how it reads."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from cvicube.algorithms.panel.extension import extend
from cvicube.analysis import mean_error, ranking
from cvicube.analysis.table import picked_rows, undefined
from cvicube.core.arrays import Ints
from cvicube.core.caching import cached
from cvicube.report import calibration as verdicts
from cvicube.report import plain
from cvicube.study import Study
from cvicube.tools.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_AS_GOOD = 0.01  # a difference in estimated error


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(Result):
    """What `calibrate` returns: indices ranked on models of one data set, and the clustering that it believes best.

    Attributes
    ----------
    ranking : DataFrame
        The indices, best first: mean regret over the weighted models, its 95% interval, and each one's own pick.
    best : str
        The first of them.
    pick : str
        The candidate that it picks on the data or, if another has a clearly lower estimated error, that one.
    labels : ndarray
        Each row's cluster in the pick.
    algorithms, errors : DataFrame
        Estimated error with its interval: each algorithm's at its best k, and every candidate's.
    models, by_model : DataFrame
        Each model's classes, resemblance to the data and weight; and each model's own ranking.
    study : Study
    cube : xarray.Dataset
        The study on the models, and its unweighted results.
    """

    candidates: xr.Dataset  # by index, on the data itself
    rows: Ints  # that were clustered
    study: Study
    cube: xr.Dataset
    models: pd.DataFrame  # where each one's classes came from, how much it resembles the data, and its weight

    @cached
    def picks(self) -> dict[str, str]:
        """The candidate that each index picks on the data."""
        return {name: self.study.algorithms[row].name for name, row in picked_rows(self.candidates).items()}

    @cached
    def labels(self) -> Ints:
        """Each row's cluster in the pick."""
        points, labels = self.request.points, self.candidates["labels"].sel(algorithm=self.pick).to_numpy()
        return extend(points, self.rows, labels)

    @property
    def left_out(self) -> dict[str, str]:
        """The indices that are undefined on the data, with the reason."""
        return undefined(self.candidates)

    @cached
    def ranking(self) -> pd.DataFrame:
        """The indices, best first: mean regret over the weighted models, its 95% interval, and the pick on the data."""
        table = _table(self._ranked, "regret")
        return table.assign(pick=table.index.map(self.picks))

    @cached
    def by_model(self) -> pd.DataFrame:
        """Each model's own ranking: regret and its interval, by model and index."""
        table = _table(ranking(self.cube, by="model"), "regret")
        return pd.concat(
            {name: table.loc[name].sort_values("regret", kind="stable") for name in self.models.index}, names=["model"]
        )

    @cached
    def errors(self) -> pd.DataFrame:
        """Each candidate's share of misplaced points on the weighted models, least first, with its 95% interval."""
        table = _table(mean_error(self._weighted, by="algorithm"), "error")
        table.insert(0, "algorithm", [one.family for one in self.study.algorithms])
        table.insert(1, "k", pd.array([one.k for one in self.study.algorithms], "Int64"))
        # A mean over only the draws that a candidate could fit would flatter it.
        incomplete = self.cube["error"].isnull().any(["model", "sigma2", "realization"]).to_numpy()
        table.loc[incomplete, ["error", "low", "high"]] = np.nan
        return table.rename_axis("candidate").sort_values("error", kind="stable")

    @property
    def algorithms(self) -> pd.DataFrame:
        """Each algorithm's estimated error at its best k, least first."""
        return self.errors.drop_duplicates("algorithm").set_index("algorithm")

    @property
    def best(self) -> str:
        """The index with the least regret."""
        return str(self.ranking.index[0])

    @property
    def pick(self) -> str:
        """The best index's pick on the data, unless another candidate has a clearly lower estimated error."""
        fitted = self.candidates.indexes["algorithm"][self.candidates["found_k"].to_numpy() > 1]
        errors, picked = self.errors["error"][self.errors.index.isin(fitted)].dropna(), self.picks.get(self.best)
        if errors.empty:
            return picked or str(fitted[0])
        return str(picked if errors.get(picked, np.inf) <= errors.iloc[0] + _AS_GOOD else errors.index[0])

    @property
    def models_agree(self) -> bool:
        return not verdicts.dissent(self.by_model, self.models, self.best)

    @property
    def resembles(self) -> bool:
        """Whether some model's draws are hard to tell from the data."""
        return bool(self.models["resemblance"].max() >= verdicts.ALIKE)

    @property
    def verdict(self) -> str:
        own, errors = self.picks.get(self.best), self.errors["error"]
        picked = f"On the data, the best index picks {own or 'nothing'}."
        if own != self.pick:
            against = f", against {errors[own]:.2f}" if own and errors.notna()[own] else ""
            picked += (
                f" The labels are those of {self.pick}, whose estimated error is {errors[self.pick]:.2f}{against}."
            )
        return f"{verdicts.on_indices(self._ranked)} {picked} {plain.describe_sizes(self.labels)}"

    @property
    def notes(self) -> list[str]:
        on_models = verdicts.on_models(self.by_model, self.models, self.best)
        on_candidates = verdicts.on_candidates(self.errors, self.pick)
        return [*super().notes, *on_models, *on_candidates, *plain.left_out(self.left_out)]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"Indices": self.ranking, "Algorithms": self.algorithms, "Models": self.models}

    def facts(self) -> dict[str, Any]:
        tables = self._attributes("ranking", "algorithms", "models", "by_model")
        return self._attributes("best", "pick", "models_agree", "resembles", "left_out", "labels") | tables

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the ranking, with intervals, against a pick at random."""
        from cvicube.report import figures

        return figures.ranking(self._ranked, ax)

    def write_report(self, path: str | Path) -> None:
        """Write the study's report, model by model, as one HTML file."""
        from cvicube.report.page import write_report

        command = f"cvicube calibrate FILE --seed {self.study.seed}  # and the other options that were given"
        weights = plain.in_words(f"{name} by {weight:.2f}" for name, weight in self.models["weight"].items())
        weighing = f"That answer weighs {weights}. Below, the models count alike, so the order may differ."
        cube = self.cube.assign_attrs(notes=[self.verdict, *self.notes, weighing], command=command)
        write_report(cube, path, question="regret")

    @cached
    def _weighted(self) -> xr.Dataset:
        """The cube, with each model's errors scaled so that plain means of errors and regrets become weighted ones."""
        weights = xr.DataArray(self.models["weight"].to_numpy() * len(self.models), dims="model")
        return self.cube.assign(error=self.cube["error"] * weights)

    @cached
    def _ranked(self) -> xr.Dataset:
        return ranking(self._weighted)


def _table(figures: xr.Dataset, name: str) -> pd.DataFrame:
    columns = ["value", "low", "high"]
    return figures[columns].to_dataframe(figures["value"].dims)[columns].rename(columns={"value": name})
