"""What `calibrate` returns, and how it reads."""

import json
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from cvicube.analysis import mean_error, ranking
from cvicube.core.arrays import Ints
from cvicube.core.caching import cached
from cvicube.study import Study
from cvicube.tools.calibration import verdicts

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def weighted(cube: xr.Dataset, weights: pd.Series) -> xr.Dataset:
    """Scale each model's errors so that plain means of errors, and of regrets, become weighted ones."""
    return cube.assign(error=cube["error"] * xr.DataArray(weights.to_numpy() * len(weights), dims="model"))


@dataclass(frozen=True, eq=False, repr=False)
class Calibration:
    """Indices ranked on models of one data set, and what the best of them picks on the data itself."""

    study: Study
    cube: xr.Dataset
    models: pd.DataFrame  # where each one's classes came from, how much it resembles the data, and its weight
    picks: dict[str, str]  # the candidate that each index picks on the data
    labels: Ints  # of the best index's pick, one a row
    ids: pd.Index
    left_out: dict[str, str]  # indices that are undefined on the data, with the reason
    _ranked: xr.Dataset
    _notes: list[str]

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
        table = _table(mean_error(weighted(self.cube, self.models["weight"]), by="algorithm"), "error")
        table.insert(0, "algorithm", [one.family for one in self.study.algorithms])
        table.insert(1, "k", pd.array([one.k for one in self.study.algorithms], "Int64"))
        # A mean over only the draws that a candidate could fit would flatter it.
        table.loc[
            self.cube["error"].isnull().any(["model", "sigma2", "realization"]).to_numpy(), ["error", "low", "high"]
        ] = np.nan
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
        """The candidate that the best index picks on the data."""
        return self.picks[self.best]

    @property
    def models_agree(self) -> bool:
        return not verdicts.dissent(self.by_model, self.models, self.best)

    @property
    def resembles(self) -> bool:
        """Whether some model's draws are hard to tell from the data."""
        return bool(self.models["resemblance"].max() >= verdicts.ALIKE)

    @property
    def verdict(self) -> str:
        return f"{verdicts.on_indices(self._ranked)} {verdicts.on_pick(self.pick, self.labels)}"

    @property
    def notes(self) -> list[str]:
        """What a person should know before trusting the ranking."""
        return [
            *self._notes,
            *verdicts.on_models(self.by_model, self.models, self.best),
            *verdicts.on_candidates(self.errors, self.pick),
            *verdicts.on_left_out(self.left_out),
        ]

    def to_frame(self) -> pd.DataFrame:
        """Return the labels as the column `cluster`, by the rows' ids."""
        return pd.DataFrame({"cluster": self.labels}, self.ids)

    def to_dict(self) -> dict[str, Any]:
        """Return all but the study and the cube as JSON types."""
        facts = {
            name: getattr(self, name) for name in ("best", "pick", "verdict", "notes", "models_agree", "resembles")
        }
        for name in ("ranking", "algorithms", "models", "by_model"):
            facts[name] = json.loads(getattr(self, name).reset_index().to_json(orient="records"))
        return facts | {"left_out": self.left_out, "labels": self.labels.tolist()}

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the ranking, with intervals, against a pick at random."""
        from cvicube.report import figures

        return figures.ranking(self._ranked, ax)

    def write_report(self, path: str | Path) -> None:
        """Write the study's report, model by model, as one HTML file."""
        from cvicube.report.page import write_report

        command = f"cvicube calibrate FILE --seed {self.study.seed}  # and the other options that were given"
        write_report(self.cube.assign_attrs(notes=[self.verdict, *self.notes], command=command), path)

    def __repr__(self) -> str:
        tables = (
            table.rename_axis(index=None, columns=table.index.name).to_string(float_format="{:.3f}".format, na_rep="-")
            for table in (self.ranking, self.algorithms, self.models)
        )
        verdict, *notes = (textwrap.fill(text, 100) for text in (self.verdict, *self.notes))
        return "\n\n".join([verdict, *notes, *tables])


def _table(figures: xr.Dataset, name: str) -> pd.DataFrame:
    order = figures["value"].dims
    return (
        figures[["value", "low", "high"]].to_dataframe(order)[["value", "low", "high"]].rename(columns={"value": name})
    )
