"""Labels of any type, as the numbers 0, 1, ... in order of first appearance."""

from typing import Any

import numpy as np
import pandas as pd

from cvicube.core.arrays import Ints
from cvicube.jit import kernel
from cvicube.jit.arrays import integers


def encode(labels: Any, n: int | None = None, what: str = "labels") -> Ints:
    values = labels if hasattr(labels, "shape") else np.array(list(labels), dtype=object)
    if values.ndim == 2 and values.shape[1] == 1:
        values = np.asarray(values)[:, 0]
    if values.ndim != 1:
        raise ValueError(f"{what} must hold one label a point, but its shape is {values.shape}")
    if n is not None and len(values) != n:
        raise ValueError(f"there are {len(values)} {what} for {n} points")
    if type(values) is np.ndarray and values.dtype.kind == "i":
        codes = np.array(values, np.int64)
        if _encode_small(codes):
            return codes
    codes = pd.factorize(values)[0].astype(np.int64, copy=False)
    if len(codes) and codes.min() < 0:
        row = int(codes.argmin())
        name = f" ({labels.index[row]})" if isinstance(labels, pd.Series) and labels.index[row] != row else ""
        raise ValueError(f"{what}: row {row + 1}{name} has no label")
    return codes


@kernel
def _encode_small(codes: Ints) -> bool:
    """The usual labels, from -1 to a few thousand, are renumbered in place with no hash table.

    Return False on meeting any other.
    """
    top = min(len(codes), 4_096)
    names, count = integers(top + 2), 0
    for i, value in enumerate(codes):
        if not -1 <= value <= top:
            return False
        if not names[value + 1]:
            count += 1
            names[value + 1] = count
        codes[i] = names[value + 1] - 1
    return True
