"""Labelled data files as models. A file is read once, and its model holds the values and not the path."""

import glob
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cvicube.core.arrays import Floats, Ints
from cvicube.core.provenance import describe
from cvicube.core.status import Undefined
from cvicube.geometry import Points, encode
from cvicube.geometry.metrics import metric_named
from cvicube.models.base import NOISE, Model, Sample, without_noise
from cvicube.models.gaussian import Size, Variance

Names = str | list[str]


def labelled(
    path: Path,
    labels: str = "label",
    noise_label: str | int | None = None,
    ignore_class: str | int | None = None,
    partitions: Names | None = None,
    metric: str = "euclidean",
    size: Size | None = None,
    variance: Variance = 0.0,
    columns: Names | None = None,
    ignore: Names | None = None,
    transpose: bool = False,
    missing: str | None = None,
    log2: bool = False,
    top_variable: int | None = None,
    standardize: bool = False,
    sheet: str | None = None,
) -> "FileModel":
    """A labelled data file, whole unless `size` or `variance` is given. A `path` with * gives a model for each file.

    `labels` and each of `partitions` is a column, or a file beside the data; in either, {name} stands for the data
    file's name. Rows of `noise_label` are clustered and scored but are no class, and those of `ignore_class` are left
    out. The parameters from `columns` on are those of `read_table`.
    """
    options = {key: value for key, value in locals().items() if key in _READER_OPTIONS}
    from cvicube.files import read_table

    stem, metric = path.name.partition(".")[0], metric_named(metric)
    named = [partitions] if isinstance(partitions, str) else partitions or []
    requests = {request: _beside(path, request.replace("{name}", stem)) for request in [labels, *named]}
    table = read_table(path, labels=list(requests.values()), distances=metric == "precomputed", **options)
    truth = table.labels[requests[labels]]
    rows = np.flatnonzero(~_is_class(truth, ignore_class))
    if ignore_class is not None and len(rows) == len(truth):
        raise ValueError(f"{path}: no row is of the class {ignore_class!r}")
    points, truth = Points(table.data.to_numpy(), metric), truth.iloc[rows]
    if noise_label is None and truth.nunique() > 2:  # with two, -1 and 1 are classes
        noise_label = NOISE
    given = {_partition_name(request): table.labels[requests[request]].iloc[rows] for request in named}
    if len(given) < len(named):
        raise ValueError(f"partitions = {named}: two of them have the same name")
    whole = Sample(
        points if len(rows) == points.n else points.subset(rows),
        without_noise(encode(truth), _is_class(truth, noise_label)),
        {name: np.where(_is_class(found, NOISE), NOISE, encode(found)) for name, found in given.items()},
    )
    return FileModel(stem, Subsamples(whole), {"size": size, "variance": variance})


_READER_OPTIONS = ("columns", "ignore", "transpose", "missing", "log2", "top_variable", "standardize", "sheet")


@dataclass(frozen=True, eq=False, repr=False)
class FileModel(Model):
    function: "Subsamples"

    @property
    def is_fixed(self) -> bool:
        """Whether every realization is the same."""
        return self.params["size"] is None and not self.params["variance"]

    def draw(self, sigma2: float, rng: np.random.Generator) -> tuple[Floats, Ints]:
        points, classes, _ = self.sample(sigma2, rng)
        return points.values, classes

    def sample(self, sigma2: float, rng: np.random.Generator) -> Sample:
        return self.function(sigma2, rng, **self.params)

    def definition(self) -> dict[str, Any]:
        points, classes, partitions = self.function.whole
        content = {"X": points.values, "classes": classes}
        content |= {"metric": points.metric} if points.metric != "euclidean" else {}
        content |= {"partitions": partitions} if partitions else {}
        return {"use": describe(content), "params": describe(self.params)}


@dataclass(frozen=True, eq=False)
class Subsamples:
    """Rows of a labelled data set, drawn without replacement. Each class keeps its share, and at least one row."""

    whole: Sample

    def __call__(self, sigma2: float, rng: np.random.Generator, size: Size | None, variance: Variance) -> Sample:
        points, classes, partitions = self.whole
        if size is None:
            points = points.replace()  # what one realization caches must not outlive it
        else:
            rows = _stratified(encode(classes), size, rng)
            points, classes = points.subset(rows), classes[rows]
            partitions = {name: labels[rows] for name, labels in partitions.items()}
        if variance:
            try:
                spreads = np.sqrt(sigma2 * variance * self.whole.points.X.var(axis=0))
            except Undefined as reason:
                raise ValueError(f"variance = {variance} cannot add noise to this data: {reason}") from None
            points = points.replace(values=points.X + rng.normal(size=points.X.shape) * spreads, graph=None)
        return Sample(points, without_noise(encode(classes), classes == NOISE), partitions)


def matching(pattern: str | Path) -> dict[Path, str | None]:
    """Return the files that a path or a glob names. Those of a glob come with names that tell them apart."""
    pattern = Path(pattern).expanduser()
    if pattern.exists() or not glob.has_magic(str(pattern)):
        return {pattern: None}
    found = [Path(file) for file in sorted(glob.glob(str(pattern), recursive=True))]  # noqa: PTH207 (it is absolute)
    files = [file for file in found if file.is_file() and not file.name.startswith("~$")]  # not Excel's lock files
    if not files:
        raise ValueError(f"no file matches {pattern}")
    names = [file.name.partition(".")[0] for file in files]
    if len(set(names)) < len(files):
        folder = os.path.commonpath([file.parent for file in files])
        names = [file.relative_to(folder).as_posix() for file in files]
    return dict(zip(files, names, strict=True))


def _stratified(classes: Ints, size: int, rng: np.random.Generator) -> Ints:
    counts = np.bincount(classes)
    if not len(counts) <= size <= len(classes):
        raise ValueError(f"size = {size}: it must be from {len(counts)} (the classes) to {len(classes)} (the rows)")
    # The i-th row drawn from a class is due once a share i / count of all rows has been drawn.
    order = np.lexsort([rng.random(len(classes)), classes])
    due = np.concatenate([np.arange(count) / count for count in counts])
    return np.sort(order[np.argsort(due, kind="stable")[:size]])


def _beside(path: Path, request: str) -> str:
    return str(path.parent / request) if (path.parent / request.partition(":")[0]).is_file() else request


def _is_class(labels: pd.Series, label: str | int | None) -> Any:
    return (labels.astype(str).str.casefold() == str(label).casefold()).to_numpy() & (label is not None)


def _partition_name(request: str) -> str:
    """A partition is named by its column, or else by what its path has besides {name} and the file's type."""
    if ":" in request or not ("/" in request or "{name}" in request or request.endswith((".csv", ".tsv", ".txt"))):
        return request.rpartition(":")[2]
    path = Path(request.removesuffix(".gz"))
    parts = [path.stem.replace("{name}", "").strip("._- "), path.parent.name, path.suffix[1:]]
    return next((part for part in parts if part and "{name}" not in part), "given")
