"""The result of a test, and how it reads."""

import textwrap
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from cvicube.analysis.significance import Tail, p_value
from cvicube.core.arrays import Floats
from cvicube.tools.structure.hypotheses import HYPOTHESES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LEVEL = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class NullTest:
    """A statistic of the data, beside its values on draws from a null hypothesis."""

    null: str
    statistic_name: str
    statistic: float
    draws: Floats
    alternative: Tail
    method: str  # how the data and each draw were clustered; empty if they were not
    notes: list[str]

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

    def to_dict(self) -> dict[str, Any]:
        """Return the result as JSON types."""
        return {"pvalue": self.pvalue, "verdict": self.verdict} | vars(self) | {"draws": self.draws.tolist()}

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the null draws' histogram, with the data's statistic marked."""
        from cvicube.report.figures.structure import null_draws

        title = f"{self.null} null: p = {self.pvalue:.3g}"
        return null_draws(self.draws, self.statistic, self.statistic_name, title, ax)

    def __float__(self) -> float:
        return self.statistic

    def __repr__(self) -> str:
        low, middle, high = np.quantile(self.draws, [0.025, 0.5, 0.975])
        facts = {
            "null": self.null,
            "clustering": self.method,
            "statistic": f"{self.statistic_name} = {self.statistic:.4g}",
            "null draws": f"{len(self.draws):,}, with median {middle:.4g} and 95% from {low:.4g} to {high:.4g}",
            "p-value": f"{self.pvalue:.3g} ({self.alternative})",
        }
        lines = [f"{name:<12}{fact}" for name, fact in facts.items() if fact]
        return "\n".join([*lines, "", *(textwrap.fill(text, 100) for text in [self.verdict, *self.notes])])
