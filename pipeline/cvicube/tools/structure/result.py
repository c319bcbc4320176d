"""The result of a test, and how it reads."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cvicube.analysis.significance import Tail, p_value
from cvicube.analysis.structure import LEVEL
from cvicube.core.arrays import Floats, Ints
from cvicube.tools.result import Result
from cvicube.tools.structure.hypotheses import HYPOTHESES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

POPULATION = "population"


@dataclass(frozen=True, eq=False, repr=False)
class NullTest(Result):
    """A statistic of the data, beside its values on draws from a null hypothesis.

    Attributes
    ----------
    pvalue : float
        (1 + the draws at least as extreme as the data) / (1 + the draws).
    null : str
        The hypothesis.
    statistic_name : str
        What was measured.
    statistic : float
        Its value on the data.
    draws : array
        Its values under the null. Under "population" they are the scores of simulated single populations.
    alternative : {"less", "greater", "two-sided"}
        The side on which the data counts as extreme.
    """

    null: str
    statistic_name: str
    statistic: float
    draws: Floats
    alternative: Tail
    clustering: str  # how the data and each draw were clustered; empty if they were not
    rows: Ints  # that were tested

    @property
    def pvalue(self) -> float:
        return p_value(self.statistic, self.draws, self.alternative)

    @property
    def verdict(self) -> str:
        """What the test did and did not show, at the 5% level."""
        hypothesis, p = HYPOTHESES[self.null], f"p = {self.pvalue:.3g}"
        if self.pvalue <= LEVEL:
            return f"The hypothesis that {hypothesis.holds} is rejected at the 5% level ({p}). {hypothesis.caveat}"
        return (
            f"The hypothesis that {hypothesis.holds} is not rejected at the 5% level ({p}). "
            "That does not show that it is true: this statistic may miss the structure, or the points may be too few."
        )

    @property
    def method(self) -> str:
        clustered = f" The data and each draw were clustered by {self.clustering}." if self.clustering else ""
        return (
            f"The hypothesis that {HYPOTHESES[self.null].holds} was tested by comparing {self.statistic_name} with "
            f"its values on {len(self.draws):,} draws from it.{clustered}"
        )

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each point, by its id, with whether it was among those `tested`."""
        ids = self.request.points.ids
        return pd.DataFrame({"tested": np.isin(np.arange(len(ids)), self.rows)}, ids)

    def tables(self) -> dict[str, pd.DataFrame]:
        low, middle, high = np.quantile(self.draws, [0.025, 0.5, 0.975])
        facts = {
            "clustering": self.clustering,
            "statistic": f"{self.statistic_name} = {self.statistic:.4g}",
            "null draws": f"{len(self.draws):,}, with median {middle:.4g} and 95% from {low:.4g} to {high:.4g}",
            "p-value": f"{self.pvalue:.3g} ({self.alternative})",
        }
        return {
            "The test": pd.Series(facts, name=self.null).loc[lambda fact: fact != ""].rename_axis("null").to_frame()
        }

    def facts(self) -> dict[str, Any]:
        names = "pvalue", "null", "statistic_name", "statistic", "draws", "alternative"
        return self._attributes(*names) | {"method": self.clustering}

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the null draws' histogram, with the data's statistic marked."""
        from cvicube.report.figures.structure import null_draws

        title = f"{self.null} null: p = {self.pvalue:.3g}"
        return null_draws(self.draws, self.statistic, self.statistic_name, title, ax)

    def __float__(self) -> float:
        return self.statistic


@dataclass(frozen=True, eq=False, repr=False)
class PopulationTest(NullTest):
    """The verdict on structure. Its `draws` are the scores of simulated single populations of many kinds."""

    evidence: str

    @property
    def verdict(self) -> str:
        """Whether there is more than one population, at the 5% level."""
        if self.pvalue <= LEVEL:
            return f"There is more than one population (p = {self.pvalue:.2g}). {self.evidence}"
        return (
            f"No clusters were found (p = {self.pvalue:.2g}). {self.evidence} "
            "Groups that overlap heavily, or have very few points, can be missed."
        )

    @property
    def method(self) -> str:
        return (
            "Gaps and groups in several views of the data were measured against matched null draws, and weighed into "
            f"one score by a trained network. The p-value is the share of {len(self.draws):,} simulated single "
            "populations, of many kinds and about this size, that scored as high."
        )

    def facts(self) -> dict[str, Any]:
        """The draws are the same for all data, so they are left out."""
        return self._attributes("pvalue", "null", "statistic_name", "statistic", "alternative", "evidence")
