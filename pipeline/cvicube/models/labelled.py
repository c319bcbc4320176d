"""A labelled data file as a model. It is read once, and the model holds its values and not its path."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cvicube.core.arrays import Floats, Ints
from cvicube.geometry import encode
from cvicube.models.base import Model
from cvicube.models.gaussian import Size, Variance

_SHARE, _MOST_POINTS = 0.8, 1_000


def labelled(
    path: Path,
    labels: str = "label",
    size: Size | None = None,
    variance: Variance = 0.01,
    ignore_class: str | int | None = None,
    columns: str | list[str] | None = None,
    transpose: bool = False,
    missing: str | None = None,
    log2: bool = False,
    top_variable: int | None = None,
    standardize: bool = False,
) -> Model:
    """Subsamples of a labelled data file, with noise whose base variance is a share of each feature's own.

    `labels` is a column, or a file beside the data. `size` is by default 80% of the rows, and at most 1,000. The rows
    of `ignore_class`, such as noise, are left out. The other parameters are those of `read_table`.
    """
    from cvicube.files import read_table

    request = str(path.parent / labels) if (path.parent / labels.partition(":")[0]).is_file() else labels
    table = read_table(
        path,
        labels=request,
        columns=columns,
        transpose=transpose,
        missing=missing,
        log2=log2,
        top_variable=top_variable,
        standardize=standardize,
    )
    kept = (table.labels[request].astype(str) != str(ignore_class)).to_numpy() | (ignore_class is None)
    if ignore_class is not None and kept.all():
        raise ValueError(f"{path}: no row is of the class {ignore_class!r}")
    draws = Subsamples(np.ascontiguousarray(table.data.to_numpy()[kept]), encode(table.labels[request][kept]))
    size = size or min(round(_SHARE * len(draws.X)), _MOST_POINTS)
    return Model(path.name.partition(".")[0], draws, {"size": size, "variance": variance})


@dataclass(frozen=True, eq=False)
class Subsamples:
    """Rows of a labelled data set, drawn without replacement. Each class keeps its share, and at least one row."""

    X: Floats
    classes: Ints

    def __call__(self, sigma2: float, rng: np.random.Generator, size: Size, variance: Variance) -> tuple[Floats, Ints]:
        counts = np.bincount(self.classes)
        if not len(counts) <= size <= len(self.X):
            raise ValueError(f"size = {size}: it must be from {len(counts)} (the classes) to {len(self.X)} (the rows)")
        # The i-th row drawn from a class is due once a share i / count of all rows has been drawn.
        order = np.lexsort([rng.random(len(self.X)), self.classes])
        due = np.concatenate([np.arange(count) / count for count in counts])
        rows = np.sort(order[np.argsort(due, kind="stable")[:size]])
        noise = rng.normal(size=(size, self.X.shape[1])) * np.sqrt(sigma2 * variance * self.X.var(axis=0))
        return self.X[rows] + noise, self.classes[rows]
