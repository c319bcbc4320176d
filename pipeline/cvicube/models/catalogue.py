"""From what a user gives to a `Model`."""

import math
from typing import Any

import numpy as np

from cvicube.core import plugins
from cvicube.core.component import checked_params
from cvicube.core.names import look_up
from cvicube.core.provenance import is_built_in
from cvicube.models.base import Model
from cvicube.models.gaussian import arc, gaussians

_BUILT_IN = [
    Model("gaussians", gaussians),
    Model("arc", arc),
    # The paper gives no means or sizes for its six models. These were fitted to its tables.
    Model("model1", gaussians, {"d": 2, "means": [0.0, 20.0]}),
    Model("model2", gaussians, {"d": 10, "means": [0.0, 3.0]}),
    Model("model3", arc, {"d": 2, "radius": 30.0, "angle_sd": math.pi / 2}),
    Model("model4", arc, {"d": 10, "radius": 3.0}),
    Model("model5", gaussians, {"means": [[0.0, 0.0], [0.0, 30.0], [30.0, 0.0], [30.0, 30.0]]}),
    Model("model6", arc, {"d": 10, "radius": 10.0}),
    Model("process1", gaussians, {"means": [[0.0, 3.0], [3.0, 0.0]], "covariance": 2.0, "sizes": 50}),
    Model("process2", arc, {"radius": 3.0, "variance": 0.2, "sizes": 50}),
]
MODELS = {entry.name: entry for entry in _BUILT_IN}


def model(use: Any, name: str | None = None, **params: Any) -> Model:
    """Return a model from a name, a function `f(sigma2, rng) -> (X, classes)` or `file.py:name`.

    >>> model("gaussians", name="three", means=[0, 4, 8], d=5, sizes=[20, 50, 200])
    <Model three>
    """
    if isinstance(use, Model) and name is None and not params:
        return use
    base = _resolve(use)
    name, params = str(name or base.name), {**base.params, **params}
    made = Model(name, base.function, checked_params(name, base.function, 2, params))
    if is_built_in(made.function):
        try:
            made.draw(1.0, np.random.default_rng(0))  # parameters that do not suit each other show only in a draw
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
    return made


def _resolve(use: Any) -> Model:
    if plugins.is_reference(use):
        use = plugins.load(use)
    if isinstance(use, str):
        return look_up("model", use, MODELS)
    if isinstance(use, Model):
        return use
    if callable(use):
        return Model(getattr(use, "__name__", type(use).__name__), use)
    raise ValueError(f"{use!r} is not a model: give a name, or a function f(sigma2, rng) that returns (X, classes)")
