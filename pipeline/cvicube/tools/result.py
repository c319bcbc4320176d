"""What every tool's result offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any

import pandas as pd

from cvicube import __version__
from cvicube.core.provenance import describe
from cvicube.report import plain
from cvicube.tools.contract import Request

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Result(ABC):
    """A tool's answer. A subclass gives `verdict`, `tables`, `facts` and `plot`, and `labels` if it clusters."""

    request: Request

    @property
    @abstractmethod
    def verdict(self) -> str:
        """The answer, in a few sentences."""

    @property
    def notes(self) -> list[str]:
        """What a person should know before using the answer."""
        return self.request.notes

    @abstractmethod
    def tables(self) -> dict[str, pd.DataFrame]:
        """Return, by title, the tables that are shown below the verdict."""

    @abstractmethod
    def facts(self) -> dict[str, Any]:
        """Return the tool's own part of `to_dict`, in which arrays and pandas objects are allowed."""

    @abstractmethod
    def plot(self, *, ax: "Axes | None" = None) -> "Axes | Figure":
        """Draw the answer, in the place of `ax` or on a new figure."""

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each point, by its id, with its label in the column `cluster`."""
        return pd.DataFrame({"cluster": self.labels}, self.request.points.ids)  # type: ignore[attr-defined]

    def to_dict(self) -> dict[str, Any]:
        """Return the result as JSON types, with the version, seed, options and steps that a methods section needs."""
        request = self.request
        record = {"tool": request.tool, "version": __version__, "seed": request.seed, "steps": request.steps}
        said = {"verdict": self.verdict, "notes": self.notes}
        return plain.json_types(said | self.facts() | record | {"options": describe(request.options)})

    def _attributes(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}

    def __repr__(self) -> str:
        verdict, *notes = map(plain.paragraph, [self.verdict, *self.notes])
        return "\n\n".join([verdict, *map(plain.aligned, self.tables().values()), *notes])

    def _repr_html_(self) -> str:
        tables = [plain.cells(table).to_html(index=False, border=0) for table in self.tables().values()]
        notes = [f"<p>{escape(note)}</p>" for note in self.notes]
        return "\n".join([f"<p><b>{escape(self.verdict)}</b></p>", *tables, *notes])
