"""What `advise` returns, and how it reads."""

import math
import textwrap
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from cvicube.analysis.ranker.spaces import space
from cvicube.core.arrays import Ints
from cvicube.geometry import Points

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TINY_SHARE, _TINY_SIZE, _DOMINANT_SHARE = 0.02, 3, 0.9


@dataclass(frozen=True, eq=False)
class Clustering:
    """A candidate: a label for every row, and the adjusted Rand index that it is expected to have with the truth."""

    name: str
    labels: Ints
    expected_ari: float
    interval: tuple[float, float]  # 80%
    space: str = "given"

    @classmethod
    def of_one_cluster(cls, n: int) -> Self:
        return cls("no clusters", np.zeros(n, np.int64), math.nan, (math.nan, math.nan))

    @property
    def sizes(self) -> list[int]:
        """The clusters' sizes, largest first."""
        return sorted(np.bincount(self.labels).tolist(), reverse=True)

    @property
    def k(self) -> int:
        return len(self.sizes)

    @property
    def title(self) -> str:
        return self.name if self.k == 1 else f"{self.name}, k = {self.k}"

    @property
    def lopsided(self) -> bool:
        """Whether one cluster holds nearly all the points, or one holds next to none."""
        sizes, n = self.sizes, len(self.labels)
        return self.k > 1 and (sizes[0] > _DOMINANT_SHARE * n or sizes[-1] < max(_TINY_SHARE * n, _TINY_SIZE))

    def to_dict(self) -> dict[str, Any]:
        expected = {"expected_ari": self.expected_ari, "interval": list(self.interval)}
        about = {"name": self.name, "k": self.k, "sizes": self.sizes, "lopsided": self.lopsided}
        return about | (expected if self.k > 1 else dict.fromkeys(expected))


@dataclass(frozen=True, eq=False, repr=False)
class Advice:
    """The recommended clustering, and what else a person should know before using it."""

    pick: Clustering
    runners_up: list[Clustering]  # the next best that differ from the pick and from each other
    no_clusters: float  # the ranker's probability that the data has none
    unfamiliar: bool  # whether the data is unlike anything in training
    ranking: pd.DataFrame  # every candidate, best first; those that found the same clustering share a rank
    notes: list[str]
    ids: pd.Index
    ranked: Points  # the rows that were ranked
    rows: Ints  # and where they are in the data

    @property
    def labels(self) -> Ints:
        """One label a row, in the order of the data. All are 0 if there is no evidence of clusters."""
        return self.pick.labels

    @property
    def k(self) -> int:
        return self.pick.k

    @property
    def has_clusters(self) -> bool:
        return self.k > 1

    @property
    def expected_ari(self) -> float:
        """The adjusted Rand index that the labels are expected to have with the true classes; NaN if no clusters."""
        return self.pick.expected_ari

    @property
    def interval(self) -> tuple[float, float]:
        """An 80% interval for that index."""
        return self.pick.interval

    @property
    def verdict(self) -> str:
        if not self.has_clusters:
            return "No evidence of clusters. There may still be some that are too faint, small or few to see."
        low, high = self.interval
        return (
            f"Recommended: {self.k} clusters, by {self.pick.name}. Expected agreement with the truth (adjusted Rand "
            f"index): {self.expected_ari:.2f}, with an 80% interval of {low:.2f} to {high:.2f}."
        )

    def to_frame(self) -> pd.DataFrame:
        """Return the labels as the column `cluster`, by the rows' ids."""
        return pd.DataFrame({"cluster": self.labels}, self.ids)

    def to_dict(self) -> dict[str, Any]:
        """Return the advice as JSON types."""
        return self.pick.to_dict() | {
            "has_clusters": self.has_clusters,
            "no_clusters": self.no_clusters,
            "unfamiliar": self.unfamiliar,
            "runners_up": [one.to_dict() for one in self.runners_up],
            "own": self._own().drop(columns="own").reset_index().to_dict("records"),
            "notes": self.notes,
            "labels": self.labels.tolist(),
        }

    def plot(self, figure: "Figure | None" = None) -> "Figure":
        """Draw the pick and the runners-up on the data, and the best expected agreement at each k."""
        from cvicube.report.figures.advice import Panel, advice

        def panel(one: Clustering) -> Panel:
            drawn = self.ranked if self.ranked.d <= 2 else space(self.ranked, one.space).points
            expected = "expected ARI {:.2f} ({:.2f} to {:.2f})".format(one.expected_ari, *one.interval)
            title = f"{one.title}\n{expected}" if one.k > 1 else "no evidence of clusters"
            return Panel(title, drawn.X[:, :2], one.labels[self.rows], projected=drawn is not self.ranked)

        best_by_k = self.ranking.drop_duplicates("k").set_index("k").sort_index()
        return advice([panel(one) for one in (self.pick, *self.runners_up)], best_by_k, self.k, figure)

    def _own(self) -> pd.DataFrame:
        return self.ranking[self.ranking["own"]].drop_duplicates("name")

    def __repr__(self) -> str:
        rows = [("", "candidate", "k", "ARI", "80% interval", "sizes")]
        for one in [self.pick] * self.has_clusters + self.runners_up:
            role = "pick" if one is self.pick else "runner-up"
            sizes = textwrap.shorten(" ".join(map(str, one.sizes)), 40, placeholder=" ...")
            rows.append(
                (
                    role,
                    one.name,
                    *_figures(one.k, one.expected_ari, *one.interval),
                    sizes + " (lopsided)" * one.lopsided,
                )
            )
        for rank, row in self._own().iterrows():
            rows.append((f"yours, rank {rank}", row["name"], *_figures(*row[["k", "expected_ari", "low", "high"]]), ""))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        return "\n\n".join(
            [textwrap.fill(self.verdict, 100), table, *(textwrap.fill(note, 100) for note in self.notes)]
        )


def _figures(k: int, expected: float, low: float, high: float) -> tuple[str, str, str]:
    return str(k), f"{expected:.2f}", f"{low:.2f} to {high:.2f}"
