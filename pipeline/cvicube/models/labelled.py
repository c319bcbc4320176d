"""Labelled data files as models. A file is read once, and its model holds the values and not the path."""

import glob
import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cvicube.core.arrays import Ints
from cvicube.core.provenance import describe
from cvicube.core.status import Undefined
from cvicube.geometry import encode
from cvicube.geometry.checks import checked_points
from cvicube.geometry.metrics import metric_named
from cvicube.models.base import NOISE, Model, Sample, without_noise
from cvicube.models.gaussian import Size, Variance

Names = str | list[str]

_OWN = {"path", "labels", "noise_label", "ignore_class", "partitions", "metric", "size", "variance", "use_matrix"}


def labelled(
    path: Path,
    labels: str = "label",
    noise_label: str | int | None = None,
    ignore_class: str | int | None = None,
    partitions: Names | None = None,
    metric: str = "euclidean",
    size: Size | None = None,
    variance: Variance = 0.0,
    use_matrix: str | None = None,
    columns: Names | None = None,
    ignore: Names | None = None,
    categories: Names | None = None,
    ordered: dict[str, list[str]] | None = None,
    transpose: bool = False,
    missing: str | None = None,
    normalize: bool = False,
    log2: bool = False,
    top_variable: int | None = None,
    standardize: bool = False,
    pca: int | None = None,
    id_column: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    name: str | None = None,
) -> "FileModel":
    """A labelled data file, whole unless `size` or `variance` is given. A `path` with * gives a model for each file.

    `labels` and each of `partitions` is a column, or a file beside the data; in either, {name} stands for the data
    file's name. Rows of `noise_label` are clustered and scored but are no class, and those of `ignore_class` are left
    out. `use_matrix` is the `use` of `read_table`, and the parameters after it are that function's too.
    """
    options = {key: value for key, value in locals().items() if key not in {*_OWN, "name"}}
    from cvicube.files import read_table

    stem, metric = name or path.name.partition(".")[0], metric_named(metric)
    request = _beside(path, labels.replace("{name}", stem))
    requests = _partition_requests(path, stem, [partitions] if isinstance(partitions, str) else partitions or [])
    table = read_table(path, labels=request, labelings=list(requests), metric=metric, use=use_matrix, **options)
    try:
        points = checked_points(table.values, metric, graph=table.graph)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    rows = np.flatnonzero(~_is_class(table.labels[request], ignore_class))
    truth = table.labels[request].iloc[rows]
    if len(rows) < 2:
        raise ValueError(f"{path}: a model needs at least 2 rows, and there are {len(rows)}")
    if noise_label is None and truth.nunique() > 2:  # with two, -1 and 1 are classes
        noise_label = NOISE
    if (is_noise := _is_class(truth, noise_label)).all():
        raise ValueError(f"{path}: every row is noise, so there are no classes")
    given = {_partition_name(key, requests): found.iloc[rows] for key, found in table.labelings.items()}
    if len(given) < len(table.labelings):
        raise ValueError(f"partitions = {partitions}: two of them have the same name")
    whole = Sample(
        points if len(rows) == points.n else points.subset(rows),
        without_noise(encode(truth), is_noise),
        {name: np.where(_is_class(found, NOISE), NOISE, encode(found)) for name, found in given.items()},
    )
    return FileModel(stem, Subsamples(whole), {"size": size, "variance": variance}, ignored=points.n - len(rows))


def labelled_files(path: Path, **options: Any) -> dict[str | None, "FileModel"]:
    """Return the model of a file or, by names that tell them apart, of each file that a glob matches."""
    stems = _matching(path)
    files = {name: labelled(file, **options, name=stems[file]) for file, name in _told_apart(stems).items()}
    if options.get("ignore_class") is not None and not any(file.ignored for file in files.values()):
        raise ValueError(f"{path}: no row is of the class {options['ignore_class']!r}")
    samples = [file.function.whole for file in files.values()]
    # A collection may mark noise by a number that these files do not use. A word that none has is a slip.
    if isinstance(options.get("noise_label"), str) and not any(NOISE in sample.classes for sample in samples):
        raise ValueError(f"{path}: no row has the label {options['noise_label']!r}")
    if options.get("partitions") and not any(sample.partitions for sample in samples):
        raise ValueError(f"{path}: no file matches partitions = {options['partitions']!r}")
    return files


@dataclass(frozen=True, eq=False, repr=False)
class FileModel(Model):
    function: "Subsamples"
    ignored: int = 0  # rows

    @property
    def is_fixed(self) -> bool:
        """Whether every realization is the same."""
        return self.params["size"] is None and not self.params["variance"]

    def sample(self, sigma2: float, rng: np.random.Generator) -> Sample:
        return self.function(sigma2, rng, **self.params)

    def definition(self) -> dict[str, Any]:
        points, classes, partitions = self.function.whole
        content = {"X": points.values, "classes": classes}
        content |= {"metric": points.metric} if points.metric != "euclidean" else {}
        content |= {"types": list(map(_type_of, points.values.dtypes))} if points.metric == "gower" else {}
        content |= {"graph": points.graph} if points.graph is not None else {}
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


def _matching(pattern: str | Path) -> dict[Path, str | None]:
    """Return the file of a path, or those of a glob, each with its name less the ending that the glob gives."""
    pattern = Path(pattern).expanduser()
    if pattern.exists() or not glob.has_magic(str(pattern)):
        return {pattern: None}
    found = [Path(file) for file in sorted(glob.glob(str(pattern), recursive=True))]  # noqa: PTH207 (it is absolute)
    files = [file for file in found if file.is_file() and not file.name.startswith("~$")]  # not Excel's lock files
    if not files:
        raise ValueError(f"no file matches {pattern}")
    ending = re.search(r"\.[^*?\[\]]*$", pattern.name)
    return {file: file.name[: -len(ending[0])] if ending else file.name.partition(".")[0] for file in files}


def _told_apart(stems: dict[Path, str | None]) -> dict[Path, str | None]:
    """Name by their paths the files that share a name. The others keep theirs, which a store knows them by."""
    names = dict(stems)
    for stem in [stem for stem, count in Counter(stems.values()).items() if count > 1]:
        files = [file for file in stems if stems[file] == stem]
        folder = os.path.commonpath([file.parent for file in files])
        names |= {file: file.relative_to(folder).as_posix() for file in files}
    return names


def _stratified(classes: Ints, size: int, rng: np.random.Generator) -> Ints:
    counts = np.bincount(classes)
    if not len(counts) <= size <= len(classes):
        raise ValueError(f"size = {size}: it must be from {len(counts)} (the classes) to {len(classes)} (the rows)")
    # The i-th row drawn from a class is due once a share i / count of all rows has been drawn.
    order = np.lexsort([rng.random(len(classes)), classes])
    due = np.concatenate([np.arange(count) / count for count in counts])
    return np.sort(order[np.argsort(due, kind="stable")[:size]])


def _type_of(dtype: Any) -> Any:
    return dtype.categories.tolist() if getattr(dtype, "ordered", False) else dtype.kind


def _beside(path: Path, request: str) -> str:
    return str(path.parent / request) if (path.parent / request.partition(":")[0]).is_file() else request


def _is_class(labels: pd.Series, label: str | int | None) -> Any:
    return (labels.astype(str).str.casefold() == str(label).casefold()).to_numpy() & (label is not None)


def _partition_requests(path: Path, stem: str, patterns: list[str]) -> dict[str, str]:
    """Return what to ask of the reader, each with its name: a column's, or what a path has besides {name} and its type.

    A path with * stands for each file that it matches, under what the * matched.
    """
    requests: dict[str, str] = {}
    for pattern in patterns:
        request = pattern.replace("{name}", stem)
        if "*" in request:
            parts = str(path.parent / request).split("*")
            for file in sorted(glob.glob("*".join(map(glob.escape, parts)))):  # noqa: PTH207 (it may be absolute)
                matched = re.fullmatch("(.*)".join(map(re.escape, parts)), file)
                requests |= {file: "_".join(matched.groups())} if matched and Path(file) != path else {}
        elif not Path(found := _beside(path, request)).is_file():
            requests[found] = pattern.rpartition(":")[2]
        else:
            typed = Path(pattern.removesuffix(".gz"))
            parts = [typed.stem.replace("{name}", "").strip("._- "), typed.parent.name, typed.suffix[1:]]
            requests[found] = next((part for part in parts if part and "{name}" not in part), "given")
    return requests


def _partition_name(key: str, requests: dict[str, str]) -> str:
    """The reader names the labelings of a file that holds several by their columns, or as FILE:COLUMN."""
    file, _, column = key.rpartition(":")
    return requests.get(key) or (f"{requests[file]}_{column}" if file in requests else key)
