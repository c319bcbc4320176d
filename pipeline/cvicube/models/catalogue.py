"""From what a user gives to a `Model`."""

import inspect
import math
from dataclasses import replace
from typing import Any

import numpy as np

from cvicube.core import plugins
from cvicube.core.component import checked_params
from cvicube.core.names import look_up
from cvicube.core.provenance import is_built_in
from cvicube.geometry.metrics import metric_named
from cvicube.models.base import Model
from cvicube.models.blobs import gaussian_blobs
from cvicube.models.families import FAMILIES
from cvicube.models.gaussian import arc, gaussians
from cvicube.models.labelled import FileModel, labelled, labelled_files
from cvicube.models.shapes import moons, rings

_BLOBS = [[-8.95, -5.46], [-4.59, 0.09], [1.94, 0.51]]
_SHEARED = [[-3.18, 1.0], [-2.79, 2.82], [0.96, -0.76]]
_BUILT_IN = [
    Model("gaussians", gaussians),
    Model("arc", arc),
    Model(
        "blobs", gaussian_blobs, {"k": 3, "d": 2, "n": 200, "overlap": 0.01, "imbalance": 1, "spread": 1, "noise": 0}
    ),
    # The paper gives no means or sizes for its six models. These were fitted to its tables.
    Model("model1", gaussians, {"d": 2, "means": [0.0, 20.0]}),
    Model("model2", gaussians, {"d": 10, "means": [0.0, 3.0]}),
    Model("model3", arc, {"d": 2, "radius": 30.0, "angle_sd": math.pi / 2}),
    Model("model4", arc, {"d": 10, "radius": 3.0}),
    Model("model5", gaussians, {"means": [[0.0, 0.0], [0.0, 30.0], [30.0, 0.0], [30.0, 30.0]]}),
    Model("model6", arc, {"d": 10, "radius": 10.0}),
    Model("process1", gaussians, {"means": [[0.0, 3.0], [3.0, 0.0]], "covariance": 2.0, "sizes": 50}),
    Model("process2", arc, {"radius": 3.0, "variance": 0.2, "sizes": 50}),
    Model("moons", moons),
    Model("rings", rings),
    # The blobs of scikit-learn's comparison of clustering algorithms: sheared, of unequal spread, and of unequal size.
    Model("anisotropic", gaussians, {"means": _SHEARED, "covariance": [[0.52, -0.68], [-0.68, 1.0]]}),
    Model("unequal_variances", gaussians, {"means": _BLOBS, "covariances": [1.0, 6.25, 0.25]}),
    Model("unequal_sizes", gaussians, {"means": _BLOBS, "sizes": [250, 50, 10]}),
    # Each realization of these has its own size, features, classes and difficulty.
    *(Model(f"varied_{name}", family.function) for name, family in FAMILIES.items()),
]
MODELS = {entry.name: entry for entry in _BUILT_IN}
FROM_FILE = Model("labelled", labelled)  # its function reads the file, and returns the model that draws


def model(use: Any, name: str | None = None, **params: Any) -> Model:
    """Return a model: a way to draw points and their classes.

    Parameters
    ----------
    use : str, Model or callable
        A built-in model's name, `file.py:name`, or a function `f(sigma2, rng)` that returns `(X, classes)`, where
        the class -1 is noise. `model("labelled", path="iris.csv", labels="species")` gives a data file.
    name : str, optional
        Its name in a study, which also seeds its draws.
    **params
        The model's own parameters, which `cvicube list models` shows, and the `metric` that its points are under.
        `X` may be sparse; under "precomputed" it holds distances, and under "gower" it may be a mixed DataFrame.

    Returns
    -------
    Model

    Examples
    --------
    >>> model("gaussians", name="three", means=[0, 4, 8], d=5, sizes=[20, 50, 200])
    <Model three>
    """
    first, *others = models(use, name, **params)
    if others:
        entry = '{"use": "labelled", "path": ...}'
        raise ValueError(f"{params['path']} matches {len(others) + 1} files; give a study the entry {entry}")
    return first


def models(use: Any, name: str | None = None, **params: Any) -> list[Model]:
    """Return one model, or one for each file that the `path` of `labelled` matches."""
    if isinstance(use, Model) and name is None and not params:
        return [use]
    base = _resolve(use)
    if base is not FROM_FILE:
        return [_configured(base, name, params)]
    files = labelled_files(**checked_params(name or base.name, labelled, 0, params))
    return [_configured(file, "_".join(filter(None, [name, own])), {}) for own, file in files.items()]


def _configured(base: Model, name: str | None, params: dict[str, Any]) -> Model:
    name = str(name or base.name)
    if "metric" in params and not _has_own_metric(base):
        base = replace(base, metric=metric_named((params := dict(params)).pop("metric")))
    made = replace(base, name=name, params=checked_params(name, base.function, 2, {**base.params, **params}))
    if is_built_in(made.function):
        try:
            made.sample(1.0, np.random.default_rng(0))  # parameters that do not suit each other show only in a draw
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
    return made


def _has_own_metric(base: Model) -> bool:
    """A plug-in's parameter of that name is its own. A file's metric is given when it is read."""
    parameters = inspect.signature(base.function).parameters.values()
    return isinstance(base, FileModel) or any(one.name == "metric" or one.kind is one.VAR_KEYWORD for one in parameters)


def _resolve(use: Any) -> Model:
    if plugins.is_reference(use):
        use = plugins.load(use)
    if isinstance(use, str):
        return look_up("model", use, MODELS | {FROM_FILE.name: FROM_FILE})
    if isinstance(use, Model):
        return use
    if callable(use):
        return Model(getattr(use, "__name__", type(use).__name__), use)
    raise ValueError(f"{use!r} is not a model: give a name, or a function f(sigma2, rng) that returns (X, classes)")
