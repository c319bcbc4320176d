"""What every tool's result offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from cvicube import __version__
from cvicube.core.arrays import Ints
from cvicube.core.caching import cached
from cvicube.core.component import Component
from cvicube.core.provenance import describe
from cvicube.geometry import Points
from cvicube.report import plain
from cvicube.tools.contract import Request

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from cvicube.report.overview import Overview


@dataclass(frozen=True, eq=False, repr=False)
class Result(ABC):
    """What every tool returns. Print it, or show it in a notebook, for the verdict, its tables and the notes.

    A tool's own class gives `verdict`, `tables`, `facts` and `plot`, and `labels` if it clusters. For its report it may
    add to `figures`, `method` and `references`, and give its own `space`.

    Attributes
    ----------
    verdict : str
        The answer, in a few sentences.
    notes : list of str
        What a person should know before using it.
    """

    request: Request
    references: ClassVar[tuple[str, ...]] = ()

    @property
    @abstractmethod
    def verdict(self) -> str:
        """The answer, in a few sentences."""

    @property
    def notes(self) -> list[str]:
        """What a person should know before using the answer."""
        return self.request.notes

    @property
    def method(self) -> str:
        """The tool's own sentences in a methods paragraph."""
        return ""

    @abstractmethod
    def tables(self) -> dict[str, pd.DataFrame]:
        """Return, by title, the tables that are shown below the verdict."""

    @abstractmethod
    def facts(self) -> dict[str, Any]:
        """Return the tool's own part of `to_dict`, in which arrays and pandas objects are allowed."""

    @abstractmethod
    def plot(self, *, ax: "Axes | None" = None) -> "Axes | Figure":
        """Draw the answer, in the place of `ax` or on a new figure."""

    def figures(self) -> dict[str, Callable[["Axes"], object]]:
        """Return the report's figures by caption, each as a function that draws on the axes it is given."""
        summary = " ".join((type(self).plot.__doc__ or "").partition("\n\n")[0].split()).removeprefix("Draw ")
        own: dict[str, Callable[[Axes], object]] = {summary[:1].upper() + summary[1:]: lambda ax: self.plot(ax=ax)}
        picture, *evidence = self._overview.figures().items() if self._overview else own.items()
        return dict([picture, *own.items(), *evidence])

    def space(self, rows: Ints) -> tuple[Points, str]:
        """Return these rows where the clusters were made, and words for that place if it is not the data as given."""
        return self.request.points.subset(rows), ""

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each point, by its id, with its label in the column `cluster`."""
        return pd.DataFrame({"cluster": self.labels}, self.request.points.ids)  # type: ignore[attr-defined]

    def to_dict(self) -> dict[str, Any]:
        """Return the result as JSON types, with the version, seed, options and steps that a methods section needs."""
        request = self.request
        record = {"tool": request.tool, "version": __version__, "seed": request.seed, "steps": request.steps}
        said = {"verdict": self.verdict, "notes": self.notes}
        return plain.json_types(said | self.facts() | record | {"options": _described(request.options)})

    def write_report(self, path: str | Path) -> None:
        """Write one offline HTML page: the verdict and a picture, the evidence, the tables and a methods paragraph."""
        from cvicube.report import one_page
        from cvicube.report.overview import SILHOUETTES

        tables, references = self.tables(), list(self.references)
        if self._overview and self._overview.has_silhouettes:
            tables = {"Clusters": self._overview.table()} | tables
            references += [SILHOUETTES] * all("Rousseeuw" not in one for one in references)
        method = f"{self.request.describe_data()} {self.method}".strip()
        one_page.write(path, self.to_dict(), self.figures(), tables, method, sorted(references))

    def _attributes(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}

    @cached
    def _overview(self) -> "Overview | None":
        from cvicube.report.overview import Overview

        try:
            labels = self.labels  # type: ignore[attr-defined]
        except (AttributeError, ValueError):  # the tool does not cluster, or has no answer
            return None
        return Overview(labels, self.space, self.request.seed)

    def __repr__(self) -> str:
        verdict, *notes = map(plain.paragraph, [self.verdict, *self.notes])
        return "\n\n".join([verdict, *map(plain.aligned, self.tables().values()), *notes])

    def _repr_html_(self) -> str:
        tables = [plain.cells(table).to_html(index=False, border=0) for table in self.tables().values()]
        notes = [f"<p>{escape(note)}</p>" for note in self.notes]
        return "\n".join([f"<p><b>{escape(self.verdict)}</b></p>", *tables, *notes])


def _described(value: Any) -> Any:
    """Return an option as a person would quote it: an algorithm or index by its name and parameters."""
    if isinstance(value, Component):
        k = {"k": value.k} if getattr(value, "k", None) else {}  # type: ignore[attr-defined]
        return {"name": value.name} | k | Component.definition(value)
    if isinstance(value, dict):
        return {str(key): _described(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return list(map(_described, value)) if len(value) <= 100 else describe(np.asarray(value, object))
    return describe(value)
