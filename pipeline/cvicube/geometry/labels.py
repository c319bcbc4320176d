"""Labels of any type, as the numbers 0, 1, ... in order of first appearance."""

from typing import Any

import numpy as np
import pandas as pd

from cvicube.core.arrays import Ints


def encode(labels: Any, n: int | None = None, what: str = "labels") -> Ints:
    values = labels if hasattr(labels, "shape") else np.array(list(labels), dtype=object)
    if values.ndim == 2 and values.shape[1] == 1:
        values = np.asarray(values)[:, 0]
    if values.ndim != 1:
        raise ValueError(f"{what} must hold one label a point, but its shape is {values.shape}")
    if n is not None and len(values) != n:
        raise ValueError(f"there are {len(values)} {what} for {n} points")
    codes = pd.factorize(values)[0].astype(np.int64, copy=False)
    if len(codes) and codes.min() < 0:
        row = int(codes.argmin())
        name = f" ({labels.index[row]})" if isinstance(labels, pd.Series) and labels.index[row] != row else ""
        raise ValueError(f"{what}: row {row + 1}{name} has no label")
    return codes
